/** Brings the target into the worktree, and makes the commit that the target is to be moved to. */
import { lstatSync } from "node:fs";
import { Failure } from "../../failure.ts";
import { exists } from "../../files.ts";
import { askGit, fieldsOf, git } from "../../git/git.ts";
import { commitOf } from "../../git/worktree.ts";
import { join } from "../../path.ts";
import { some } from "../losses.ts";
import { shortRef } from "../task.ts";
import { conflictsIn } from "./commit_work.ts";
import {
  AgentsProblem,
  change,
  commitWith,
  followSubmodules,
  type Landing,
  refusedCommit,
  tryChange,
} from "./context.ts";
import { noteStep, returnHead } from "./recovery.ts";
import { isAncestor } from "./target.ts";

/** Merges `base`, the target's tip, into the worktree's commit `work`. A failure changes nothing. */
export async function mergeBase(landing: Landing, work: string, base: string): Promise<void> {
  const { worktree, gitDir, branch, target: { name } } = landing;
  if (await isAncestor(worktree, base, work)) return;
  await refuseToOverwriteIgnored(landing, base);
  landing.onProgress?.(`Merging ${name} into it.\n`);
  noteStep(gitDir, { merging: work });
  const result = await tryChange(worktree, [
    ...branch ? ["-c", `branch.${shortRef(branch)}.mergeOptions=`] : [],
    ...[
      "merge",
      "--quiet",
      "--no-ff",
      "--no-edit",
      "--no-autostash",
      "--no-log",
      "--no-rerere-autoupdate",
    ],
    ...["-m", mergeMessage(landing), base],
  ]);
  if (result.ok) {
    const failure = await followSubmodules(worktree);
    if (!failure) return noteStep(gitDir, {});
    await undoMerge(landing, work, await git(worktree, ["rev-parse", "HEAD"]));
    throw new Failure(`its submodules could not follow ${name}: ${failure}`);
  }
  const conflicts = await conflictsIn(worktree);
  await change(worktree, ["reset", "--quiet", "--merge"]);
  noteStep(gitDir, {});
  if (conflicts.length === 0) {
    landing.onProgress?.(`${result.stderr}\n`);
    throw refusedCommit(result);
  }
  throw new AgentsProblem(
    `it conflicts with ${name} in ${some(conflicts)}`,
    "conflict",
    `Commit your work, merge ${name} into your branch, resolve the conflicts, and commit that.`,
  );
}

function mergeMessage({ branch, target }: Landing): string {
  return `Merge ${branch ? `branch '${shortRef(branch)}'` : "a task"} into ${target.name}`;
}

/** A merge writes over an ignored file without a word, such as a `.env` that the target now has. */
async function refuseToOverwriteIgnored(
  { worktree, target }: Landing,
  base: string,
): Promise<void> {
  const added = ["diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", "HEAD", base];
  const inTheWay = fieldsOf(await git(worktree, added), "\0").filter((path) =>
    exists(join(worktree, path)) && !lstatSync(join(worktree, path)).isDirectory()
  );
  if (inTheWay.length === 0) return;
  // What the task itself has stopped tracking is no news from the target, and is left alone.
  const news = ["diff", "-z", "--name-only", "--no-renames", `HEAD...${base}`];
  const changed = new Set(fieldsOf(await git(worktree, news), "\0"));
  const lost = inTheWay.filter((path) => changed.has(path));
  if (lost.length === 0) return;
  throw new Failure(
    `${target.name} has ${some(lost)}, which would replace an ignored file in ${worktree}; ` +
      "move that away",
  );
}

/** Takes back the merge that led from `work` to `merged`. Changes that were made since stay. */
export async function undoMerge(landing: Landing, work: string, merged: string): Promise<void> {
  const { worktree } = landing;
  if (merged === work) return;
  noteStep(landing.gitDir, { merging: work });
  const isUndone = await commitOf(worktree, "HEAD") === merged &&
    (await tryChange(worktree, ["reset", "--quiet", "--keep", work])).ok;
  if (isUndone) await followSubmodules(worktree);
  else landing.onProgress?.("The worktree has changed since the merge, which therefore stays.\n");
  noteStep(landing.gitDir, {});
}

/** A commit on top of `base` with the files of `merged`. It is `base` if there is nothing to add. */
export async function resultOf(
  landing: Landing,
  { work, base, merged }: { work: string; base: string; merged: string },
): Promise<string> {
  const { worktree } = landing;
  if (landing.squash) return await squash(landing, base, merged);
  const own = await git(worktree, ["rev-list", "--first-parent", merged, `^${base}`]);
  if (await commitOf(worktree, `${fieldsOf(own).at(-1)}^`) === base) return merged;
  // With the target as its first parent, `git log --first-parent` there still tells its own story.
  const signs = await askGit(worktree, ["config", "--type=bool", "commit.gpgSign"]) === "true";
  const message = merged === work
    ? mergeMessage(landing)
    : await git(worktree, ["log", "-1", "--no-show-signature", "--format=%B", merged]);
  return await change(worktree, [
    ...["commit-tree", ...signs ? ["-S"] : [], "-p", base, "-p", work],
    ...["-m", message, `${merged}^{tree}`],
  ]);
}

/** The commit is made on a detached `HEAD`, so that hooks run and yet the branch keeps its history. */
async function squash(landing: Landing, base: string, merged: string): Promise<string> {
  const { worktree, gitDir, branch } = landing;
  if (await askGit(worktree, ["diff-tree", "--quiet", base, merged]) !== undefined) return base;
  const history = ["log", "--reverse", "--no-merges", "--no-show-signature", `${base}..${merged}`];
  const subjects = fieldsOf(await git(worktree, [...history, "--format=* %s"]));
  const message = landing.message ??
    (subjects.length === 1
      ? await git(worktree, [...history, "--format=%B"])
      : `${landing.subject}\n\n${subjects.join("\n")}`);
  noteStep(gitDir, { squashing: { from: merged, onto: base } });
  await change(worktree, ["update-ref", "--no-deref", "HEAD", base]);
  try {
    await commitWith(landing, ["commit", "--quiet", "-m", message]);
    return await git(worktree, ["rev-parse", "HEAD"]);
  } finally {
    await returnHead(worktree, branch, merged);
    noteStep(gitDir, {});
  }
}
