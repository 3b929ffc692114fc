/** Records committed files as a checkout would have them: with its line ends and filters applied. */
import { isMarker } from "./changes.ts";
import { MAX_FILE_BYTES } from "./left_out.ts";
import { joinRecords } from "./names.ts";
import { type Entries, type Objects, Scratch, sizesOf } from "./objects.ts";
import type { Repository } from "./repository.ts";

/** A tree of those among the repository's `entries` that a checkpoint would hold. */
export async function treeAsCheckedOut(
  repository: Repository,
  objects: Objects,
  entries: Entries,
): Promise<string> {
  const files = Array.from(entries).filter(([, entry]) => entry && !isMarker(entry));
  const sizes = await sizesOf(repository.git, files.map(([, entry]) => entry!.id));
  const kept = files.filter((_, at) => (sizes[at] ?? Infinity) <= MAX_FILE_BYTES);
  using scratch = new Scratch(repository.format);
  const [committed, raw, dir] = ["committed", "raw", "files"].map((name) => scratch.path(name));
  Deno.mkdirSync(dir);
  await scratch.setEntries(committed, kept);
  await repository.git.with({ GIT_INDEX_FILE: committed })
    .bytes(["checkout-index", "--all", `--prefix=${dir}/`]);
  await objects.withIndex(raw, dir).bytes(["update-index", "--add", "-z", "--stdin"], {
    input: joinRecords(kept.map(([path]) => path)),
  });
  return await objects.writeTree(raw);
}
