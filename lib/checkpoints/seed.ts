/**
 * Starts an index from the user's, which spares reading and copying every tracked file. Only entries
 * whose object holds the very bytes of the file are kept. The scanner reads the other files.
 */
import { concat } from "../bytes.ts";
import { join } from "../path.ts";
import { MARKER_MODE } from "./left_out.ts";
import { splitRecords } from "./names.ts";
import { type Objects, sizesOf } from "./objects.ts";
import { copyIndex, type Repository } from "./repository.ts";

/** An object that an index names, and that so far only the user's repository has. */
export interface Borrowed {
  readonly id: string;
  readonly size: number;
}

/** With `--debug`, what Git knows of a file comes after its name, and so starts the next record. */
const ENTRY = /^(?: {2}.*\n)*(\S) (\d+) (\w+) \d\t([^]*)$/;
const SIZE = /^ {2}size: (\d+)/m;
/** These may change a file's bytes and keep its size. */
const CONVERTING = ["filter", "working-tree-encoding"];

/** Makes the file `index`, unless the user has none. It keeps no file over `maxBytes`. */
export async function seedIndex(
  repository: Repository,
  objects: Objects,
  index: string,
  maxBytes: number,
): Promise<Borrowed[]> {
  const draft = `${index}.tmp`;
  if (!await copyIndex(join(repository.gitDir, "index"), draft)) return [];
  const git = repository.git.with({ GIT_INDEX_FILE: draft });
  // Written again, the copy stands alone: it is neither split nor sparse.
  const plain = ["--no-split-index", "--no-untracked-cache", "--no-fsmonitor", "--index-version=4"];
  await git.bytes(["update-index", ...plain, "--force-write-index"], {
    settings: { "index.sparse": "false" },
  });
  const unconverted = `:(exclude,attr:${CONVERTING.map((name) => `!${name}`).join(" ")})`;
  const [listing, converted] = await Promise.all([
    git.bytes(["ls-files", "-z", "-v", "--stage", "--debug"]),
    git.records(["ls-files", "-z", "--", unconverted]),
  ]);
  const records = splitRecords(concat([listing, new Uint8Array(1)]));
  const entries = records.slice(0, -1).map((record, at) => {
    const [, tag, mode, id, path] = ENTRY.exec(record)!;
    // Any other tag is a conflict, or a file that Git is told not to look at.
    const isPlain = tag === "H" && mode !== MARKER_MODE;
    return { path, id, isPlain, size: Number(SIZE.exec(records[at + 1])?.[1]) };
  });
  const candidates = entries.filter(({ isPlain, size }) => isPlain && size <= maxBytes);
  const sizes = await sizesOf(git, candidates.map(({ id }) => id));
  const suspect = new Set(converted);
  // A conversion of line ends, or of `$Id$`, shows as a difference in size.
  const kept = new Set(candidates.filter(({ path, size }, at) => {
    return size === sizes[at] && !suspect.has(path);
  }));
  const dropped = entries.filter((entry) => !kept.has(entry));
  await objects.setEntries(draft, dropped.map(({ path }) => [path, undefined]));
  await Deno.rename(draft, index);
  return [...kept];
}
