/** The patch between two checkpoints. */
import type { Checkpoint, Import } from "../protocol/checkpoint.ts";
import type { DiffOptions, Patch } from "../protocol/diff.ts";
import { treesOf } from "./changes.ts";
import { readPatch } from "./patch.ts";
import type { Place } from "./recorder.ts";
import { taken, View } from "./view.ts";
import { describeLeftOut } from "./wording.ts";

/** A patch, with whatever it does not show. */
export interface Comparison extends Patch {
  /** Things that changed, and whose contents are not recorded. */
  readonly leftOut: readonly string[];
  /** Why it may show more or less than was done. */
  readonly notes: readonly string[];
}

export interface CompareOptions extends Pick<DiffOptions, "paths" | "form"> {
  /** Other people's commits, which the patch leaves out. */
  readonly imports?: readonly Import[];
}

/** `after` may be the top directory of a checkout, to compare with its files as they are now. */
export async function compareCheckpoints(
  owner: Omit<Place, "top">,
  before: Checkpoint,
  after: Checkpoint | string,
  { imports = [], paths, form = "readable" }: CompareOptions = {},
): Promise<Comparison> {
  const isNow = typeof after === "string";
  using view = new View(owner, (isNow ? [before] : [before, after]).map(taken));
  const end = isNow ? await view.now(after) : taken(after);
  const all = isNow ? [...imports, ...end.imports ?? []] : imports;
  const work = await view.workBetween(taken(before), end, all, paths);
  const notes = describeLeftOut(work.leftOut, "left out");
  const commits = Math.abs(work.importedCommits);
  if (commits > 0) {
    const how = work.importedCommits > 0 ? "came in from elsewhere" : "had come in, and left again";
    notes.push(
      `the changes of ${commits} commit${commits > 1 ? "s" : ""} that ${how} are left out`,
    );
  }
  const patch = work.recorded.length === 0
    ? { files: [], patch: "" }
    : await readPatch(view.git, ["diff-tree", ...await treesOf(view, work.recorded)], form);
  return { ...patch, leftOut: work.leftOut.map(({ path }) => path.toWellFormed()), notes };
}

/** The paths that a turn changed, those whose contents are left out too. A rename has two. */
export async function changedPaths(
  owner: Omit<Place, "top">,
  before: Checkpoint,
  after: Checkpoint,
): Promise<string[]> {
  const paths = [];
  for (const stretch of [...before.earlier ?? [], { before, after }]) {
    const [from, to] = [taken(stretch.before), taken(stretch.after)];
    if (from.tree === to.tree) continue;
    using view = new View(owner, [from, to]);
    const { recorded, leftOut } = await view.workBetween(from, to);
    for (const { path } of [...recorded, ...leftOut]) paths.push(path.toWellFormed());
  }
  return paths;
}
