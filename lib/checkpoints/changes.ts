/** The difference between two trees, as a list of paths. */
import { MARKER_MODE, type Reason, reasonOf } from "./left_out.ts";
import { parentsOf } from "./names.ts";
import type { Entry, Objects } from "./objects.ts";
import type { Git } from "./plumbing.ts";

/** What is at a path before and after. Nothing is there if it is `undefined`. */
export interface Change {
  readonly path: string;
  readonly before?: Entry;
  readonly after?: Entry;
}

/** Something that changed, and whose contents are not recorded. */
export interface LeftOut {
  readonly path: string;
  readonly reason: Reason;
}

export function isSame(one: Entry | undefined, other: Entry | undefined): boolean {
  return one?.id === other?.id && one?.mode === other?.mode;
}

export function isMarker(entry: Entry | undefined): entry is Entry & { mode: typeof MARKER_MODE } {
  return entry?.mode === MARKER_MODE;
}

/** Reads `--raw -z` without renames, where each change is two records. */
export function parseChanges(records: readonly string[]): Change[] {
  const entry = (mode: string, id: string): Entry | undefined =>
    mode === "000000" ? undefined : { mode, id };
  const changes = [];
  for (let at = 0; at < records.length; at += 2) {
    const [oldMode, newMode, oldId, newId] = records[at].slice(1).split(" ");
    const path = records[at + 1];
    changes.push({ path, before: entry(oldMode, oldId), after: entry(newMode, newId) });
  }
  return changes;
}

/** What differs between two trees or commits, among Git's `pathspecs` if any are given. */
export async function changesBetween(
  git: Git,
  before: string,
  after: string,
  pathspecs: readonly string[] = [],
): Promise<Change[]> {
  if (before === after) return [];
  const compare = ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none"];
  return parseChanges(await git.records([...compare, before, after, "--", ...pathspecs]));
}

/** The ids of the contents on either side of `changes`. */
export function contentsOf(changes: readonly Change[]): string[] {
  const entries = changes.flatMap(({ before, after }) => [before, after]);
  return [...new Set(entries.flatMap((entry) => entry && !isMarker(entry) ? [entry.id] : []))];
}

/** Parts `changes` into those whose contents `objects` has, and those that can only be named. */
export async function separateLeftOut(
  objects: Objects,
  changes: readonly Change[],
): Promise<{ recorded: Change[]; leftOut: LeftOut[] }> {
  const lost = new Set(await objects.missing(contentsOf(changes)));
  const markers = changes.flatMap(({ path, before, after }) =>
    [before, after].filter(isMarker).map(({ id }) => ({ path, reason: reasonOf(id) }))
  );
  const nested = new Set(
    markers.filter(({ reason }) => reason === "repository").map(({ path }) => path),
  );
  const recorded = [];
  const leftOut: LeftOut[] = [];
  for (const change of changes) {
    const { path, before, after } = change;
    const marker = [after, before].find(isMarker);
    // `git init` in a directory takes its files out of sight, and deletes none of them.
    if (nested.size > 0 && parentsOf(path).some((parent) => nested.has(parent))) continue;
    if (marker) {
      const reason = reasonOf(marker.id);
      if (after || reason !== "ignored") leftOut.push({ path, reason });
    } else if (lost.has(before?.id ?? "") || lost.has(after?.id ?? "")) {
      leftOut.push({ path, reason: "lost" });
    } else recorded.push(change);
  }
  return { recorded, leftOut };
}

/** Two trees that hold nothing but the two sides of `changes`. */
export function treesOf(objects: Objects, changes: readonly Change[]): Promise<[string, string]> {
  return Promise.all([
    objects.treeOf(changes.map(({ path, before }) => [path, before])),
    objects.treeOf(changes.map(({ path, after }) => [path, after])),
  ]);
}

/** Every entry of a tree, by its path. */
export async function entriesOf(git: Git, tree: string): Promise<Map<string, Entry>> {
  const records = await git.records(["ls-tree", "-r", "-z", "--full-tree", tree]);
  return new Map(records.map((record) => {
    const tab = record.indexOf("\t");
    const [mode, , id] = record.slice(0, tab).split(" ");
    return [record.slice(tab + 1), { mode, id }];
  }));
}
