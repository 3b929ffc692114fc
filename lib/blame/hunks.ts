/** Has Git compare many pairs of files in one go, and follows lines from one version to the next. */
import { decode } from "../bytes.ts";
import type { Objects } from "../checkpoints/objects.ts";
import { joinLines } from "../checkpoints/plumbing.ts";

/** A name that no file of a checkout has. */
const OWN_NAME = "relaykit-blame-6c1f0d52";

/** At index `start` of the older version, the lines `removed` gave way to the lines `added`. */
export interface Hunk {
  readonly start: number;
  readonly removed: string[];
  readonly added: string[];
}

/** Two versions of a file. */
export interface Pair {
  /** `undefined` stands for no file. */
  readonly blobs: readonly [older: string | undefined, newer: string | undefined];
  /** Trees that both have the file, at the path that is being compared. */
  readonly trees?: readonly [older: string, newer: string];
}

/** The hunks of each pair, in order. A change of line ends alone is none. */
export async function hunksOf(
  objects: Objects,
  pairs: readonly Pair[],
  path: string = OWN_NAME,
): Promise<Hunk[][]> {
  // Git reads pairs only of trees, so a blob that is in none gets one of its own.
  const loose = [...new Set(pairs.flatMap(({ blobs, trees }) => trees ? [] : blobs))];
  const input = joinLines(loose.map((id) => id ? `100644 blob ${id}\t${OWN_NAME}\n` : ""));
  const made = input ? await objects.git.lines(["mktree", "--batch", "--missing"], { input }) : [];
  const own = new Map(loose.map((id, at) => [id, made[at]]));
  const lines = pairs.map(({ blobs, trees }) =>
    (trees ?? blobs.map((id) => own.get(id))).join(" ")
  );

  const paths = ["--", `:(literal)${path}`, OWN_NAME];
  const all = await compare(objects, lines, paths);
  // Overlooking carriage returns is several times slower, so it is done only where there are some.
  const hasReturn = ({ removed, added }: Hunk): boolean =>
    [...removed, ...added].some((text) => text.endsWith("\r"));
  const again = [...all.keys()].filter((at) => all[at].some(hasReturn));
  const second = await compare(objects, again.map((at) => lines[at]), [
    "--ignore-cr-at-eol",
    ...paths,
  ]);
  for (const [index, at] of again.entries()) all[at] = second[index];
  return all;
}

async function compare(
  { git }: Objects,
  treePairs: readonly string[],
  args: readonly string[],
): Promise<Hunk[][]> {
  if (treePairs.length === 0) return [];
  const output = await git.bytes(["diff-tree", "--stdin", "--patch", "-U0", "--text", ...args], {
    input: joinLines(treePairs),
  });
  const all: Hunk[][] = [];
  let hunk: Hunk | undefined;
  for (const line of decode(output).split("\n")) {
    if (line[0] === "+") hunk?.added.push(line.slice(1));
    else if (line[0] === "-") hunk?.removed.push(line.slice(1));
    else if (line[0] === "@") {
      const [, start, count] = /^@@ -(\d+)(?:,(\d+))?/.exec(line)!;
      // A hunk that removes nothing names the line before it.
      hunk = { start: count === "0" ? +start : +start - 1, removed: [], added: [] };
      all.at(-1)!.push(hunk);
    } else if (/^[0-9a-f]{40,} [0-9a-f]{40,}$/.test(line)) {
      all.push([]);
      hunk = undefined;
    }
  }
  return all;
}

/**
 * Carries one value for each line over to the newer version. The list may be shorter than the file,
 * or have holes: those lines have no value.
 */
export function carry<Value>(
  older: readonly (Value | undefined)[],
  hunks: readonly Hunk[],
  valueOfAdded: (text: string) => Value | undefined,
): (Value | undefined)[] {
  const parts = [];
  let at = 0;
  for (const { start, removed, added } of hunks) {
    const kept = older.slice(at, start);
    kept.length = start - at;
    parts.push(kept, added.map(valueOfAdded));
    at = start + removed.length;
  }
  parts.push(older.slice(at));
  // `flat` would drop the holes, and is far slower.
  let newer: (Value | undefined)[] = [];
  while (parts.length > 0) newer = newer.concat(...parts.splice(0, 10_000));
  return newer;
}

/** The blob that each of `names`, such as `TREE:PATH`, stands for. */
export async function blobsNamed(
  objects: Objects,
  names: readonly string[],
): Promise<(string | undefined)[]> {
  if (names.length === 0) return [];
  const check = ["cat-file", "--buffer", "--batch-check=%(objectname) %(objecttype)"];
  // Git reads one name from each line, so it cannot be asked for a path with a line break.
  const input = joinLines(names.map((name) => name.includes("\n") ? "none" : name));
  const lines = await objects.git.lines(check, { input });
  return lines.map((line) => /^([0-9a-f]+) blob$/.exec(line)?.[1]);
}
