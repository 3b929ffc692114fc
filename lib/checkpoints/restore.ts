/** Gives a new worktree the files of a checkpoint, for a fork or for a flow that runs again. */
import { exists } from "../files.ts";
import { Failure } from "../failure.ts";
import { askGit } from "../git/git.ts";
import type { Checkpoint } from "../protocol/checkpoint.ts";
import { type Change, changesBetween, isMarker, separateLeftOut } from "./changes.ts";
import { markerOfUnchanged } from "./left_out.ts";
import { describeLeftOut, nameSome } from "./wording.ts";
import type { Place } from "./recorder.ts";
import { readingGit } from "./repository.ts";
import { taken, View } from "./view.ts";
import { obstructed, writeFiles } from "./write_files.ts";

/**
 * Makes the files of the checkout `place.top` those of `checkpoint`, which the session in
 * `place.sessionDir` took. Whatever it had is overwritten, so give it a new worktree: at
 * `checkpoint.head`, or at any commit if that one is gone. Its index and `HEAD` stay, so what was
 * uncommitted is so again. Gives a sentence for each kind of thing that could not be restored.
 */
export async function restoreCheckpoint(place: Place, checkpoint: Checkpoint): Promise<string[]> {
  const wanted = taken(checkpoint);
  using view = new View(place, [wanted]);
  const now = await view.now(place.top);
  const changes = await changesBetween(view.git, now.tree, wanted.tree);
  const { recorded, leftOut } = await separateLeftOut(
    view,
    await realChanges(place.top, wanted.top, changes),
  );
  const blocked = await obstructed(view, place.top, recorded);
  if (blocked.length > 0) {
    throw new Failure(`ignored files in ${place.top} are in the way of ${nameSome(blocked)}`);
  }
  await writeFiles(view, place.top, recorded);
  return describeLeftOut(leftOut, "not restored");
}

/**
 * Leaves out what is only not checked out: a submodule with no changes, in the new worktree `top`,
 * and a file that `source` lacks by being sparse. To delete that here would be work, and would land.
 */
async function realChanges(
  top: string,
  source: string | undefined,
  changes: readonly Change[],
): Promise<Change[]> {
  const deletes = source !== undefined && exists(source) && changes.some(({ after }) => !after);
  const listing = deletes
    ? await readingGit(source).records(["ls-files", "-zt"]).catch(() => [])
    : [];
  const skipped = new Set(listing.filter((entry) => entry.startsWith("S ")));
  const real = [];
  for (const change of changes) {
    const { path, after } = change;
    if (!after && skipped.has(`S ${path}`)) continue;
    const commit = isMarker(after) && await askGit(top, ["rev-parse", "--verify", `HEAD:${path}`]);
    if (!commit || after.id !== await markerOfUnchanged(commit)) real.push(change);
  }
  return real;
}
