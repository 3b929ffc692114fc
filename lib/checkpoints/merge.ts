/** Makes changes to a tree that has moved on since they were first made, by a three-way merge. */
import type { Import } from "../protocol/checkpoint.ts";
import { type Change, changesBetween, entriesOf, isMarker, isSame } from "./changes.ts";
import { parentsOf } from "./names.ts";
import type { Entry, Scratch } from "./objects.ts";

const LINK_MODE = "120000";

export interface Merged {
  /** What to do to the tree. */
  readonly edits: Change[];
  /** The paths at which the tree has a change of its own that cannot be combined. */
  readonly conflicts: string[];
}

/** With `preferTree`, lines that conflict stay as the tree has them, and the rest is merged. */
export async function mergeInto(
  scratch: Scratch,
  tree: string,
  changes: readonly Change[],
  preferTree = false,
): Promise<Merged> {
  const entries = await entriesOf(scratch.git, tree);
  const edits: Change[] = [];
  const conflicts = [];
  for (const change of changes) {
    const { path } = change;
    const present = entries.get(path);
    const merged = await mergeEntry(scratch, present, change, preferTree);
    if (merged === "conflict") conflicts.push(path);
    else if (!isSame(merged, present)) edits.push({ path, before: present, after: merged });
  }
  const blocked = new Set(blockedAmong(edits, entries));
  return {
    edits: edits.filter(({ path }) => !blocked.has(path)),
    conflicts: [...conflicts, ...blocked],
  };
}

/** `tree` as it would be had these commits come in, and nothing else happened. */
export async function withImports(
  scratch: Scratch,
  tree: string,
  imports: readonly Import[],
): Promise<string> {
  for (const { from, to } of imports) {
    const changes = await changesBetween(scratch.git, from, to);
    const { edits } = await mergeInto(scratch, tree, changes, true);
    tree = await scratch.treeOf(edits.map(({ path, after }) => [path, after]), tree);
  }
  return tree;
}

async function mergeEntry(
  scratch: Scratch,
  present: Entry | undefined,
  { before, after }: Change,
  preferTree: boolean,
): Promise<Entry | undefined | "conflict"> {
  if (isSame(present, before) || isSame(present, after)) return after;
  if (!present || !before || !after) return "conflict";
  const sides = [present, before, after];
  if (sides.some((side) => isMarker(side) || side.mode === LINK_MODE)) return "conflict";
  const mode = present.mode === before.mode ? after.mode : present.mode;
  if (present.id === before.id) return { mode, id: after.id };
  if (after.id === before.id || after.id === present.id) return { mode, id: present.id };

  const files = ["present", "before", "after"].map((name) => scratch.path(name));
  try {
    await Promise.all(sides.map(async ({ id }, at) => {
      await Deno.writeFile(files[at], await scratch.read(id));
    }));
    const merge = ["merge-file", "--stdout", ...preferTree ? ["--ours"] : [], ...files];
    return { mode, id: await scratch.write(await scratch.git.bytes(merge)) };
  } catch {
    return "conflict"; // Its exit status counts the conflicts, or says that a file is binary.
  }
}

/** The new files of `edits` that would lie under a file, or in the place of a directory. */
function blockedAmong(edits: readonly Change[], entries: ReadonlyMap<string, Entry>): string[] {
  const added = edits.filter(({ before }) => !before).map(({ path }) => path);
  if (added.length === 0) return [];
  const staying = new Set(entries.keys());
  for (const { path, after } of edits) if (!after) staying.delete(path);
  const directories = new Set(staying.values().flatMap(parentsOf));
  return added.filter((path) =>
    directories.has(path) || parentsOf(path).some((parent) => staying.has(parent))
  );
}
