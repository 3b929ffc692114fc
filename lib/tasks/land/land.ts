/**
 * Brings the work in a worktree to its target branch, or to a pull request: commit, merge the
 * target in, check, and only then move the target. A failure takes back what was done.
 */
import { lockDirectory } from "../../directory_lock.ts";
import { Failure, hasCode } from "../../failure.ts";
import { askGit, fieldsOf, git } from "../../git/git.ts";
import { commitOf, repositoryOf } from "../../git/worktree.ts";
import { join } from "../../path.ts";
import type { Landed, LandingPlan, LandOptions } from "../../protocol/task_types.ts";
import { ownGitDir } from "../losses.ts";
import { runShellCommand } from "../shell_command.ts";
import { readTask } from "../task.ts";
import { commitWork } from "./commit_work.ts";
import { AgentsProblem, change, type Landing, tryChange } from "./context.ts";
import { mergeBase, resultOf, undoMerge } from "./integrate.ts";
import { chooseRemote, openPullRequest } from "./pull_request.ts";
import { dropNote, noteStep, readNote, recover, writeNote } from "./recovery.ts";
import { advance, chooseTarget, isAncestor, tipOf } from "./target.ts";
import {
  refuseCommitsLeftBehind,
  refuseConflictMarkers,
  refuseEditsLeftOut,
  refuseLoneSubmoduleCommits,
} from "./whole_work.ts";

/** How often to start over because someone has moved the target meanwhile. */
const MAX_TRIES = 3;
const QUOTED_OUTPUT = 200;

export interface LandRequest extends LandOptions, Pick<Landing, "subject" | "refuseIfBusy"> {
  /** The body of a pull request. */
  readonly description: string;
}

export type LandedWork = Pick<Landed, "into" | "commit" | "isNew" | "pullRequest">;

export async function landWorktree(worktree: string, request: LandRequest): Promise<LandedWork> {
  const { onProgress, signal } = request;
  using inUse = await lockDirectory(worktree, { shared: true, signal });
  if (!inUse) throw new Failure(`its worktree ${worktree} has been removed`);
  const gitDir = await ownGitDir(worktree);
  // Any directory would do that all landings in the repository share, and nothing else locks.
  using _turn = await lockDirectory(join(await repositoryOf(worktree), "refs"), {
    signal,
    waiting: () => onProgress?.("Waiting for another landing in this repository.\n"),
  });
  await request.refuseIfBusy();
  const killed = readNote(gitDir);
  if (killed) await recover(worktree, killed);

  const target = await chooseTarget(worktree, request.into);
  const branch = await askGit(worktree, ["symbolic-ref", "--quiet", "HEAD"]);
  if (branch === target.ref) {
    throw new Failure(`it works on ${target.name} itself; name another branch with --into`);
  }
  const check = request.check ?? await usualCheck(worktree);
  const landing = { ...request, check, worktree, gitDir, target, branch };
  if (request.pr) await chooseRemote(landing);

  const advanced = killed?.advancing;
  if (advanced && await isAncestor(worktree, advanced.result, killed.target)) {
    await settleBranch(landing, advanced.head, advanced.result);
  }
  writeNote(gitDir, { startedAt: Date.now(), branch, target: target.ref });
  try {
    return await commitAndLand(landing, request.description);
  } finally {
    dropNote(gitDir);
  }
}

export async function planLanding(
  worktree: string,
  into?: string,
): Promise<Omit<LandingPlan, "subject">> {
  const target = await chooseTarget(worktree, into);
  const sides = `${await tipOf(worktree, target)}...HEAD`;
  const counts = await git(worktree, ["rev-list", "--count", "--left-right", sides]);
  const [behind, ahead] = counts.split("\t").map(Number);
  const status = ["status", "--porcelain", "--untracked-files=all"];
  const uncommitted = fieldsOf(await git(worktree, status, { GIT_OPTIONAL_LOCKS: "0" })).length;
  return { into: target.name, uncommitted, ahead, behind, check: await usualCheck(worktree) };
}

function usualCheck(worktree: string): Promise<string | undefined> {
  return askGit(worktree, ["config", "relaykit.check"]);
}

async function commitAndLand(landing: Landing, description: string): Promise<LandedWork> {
  const { worktree, target } = landing;
  const uncommit = await commitWork(landing);
  let base: string;
  try {
    await refuseEditsLeftOut(landing);
    for (let tries = 1;; tries++) {
      base = await tipOf(worktree, target);
      try {
        const landed = await landOn(landing, base);
        if (!landing.pr || !landed.isNew) return landed;
        break;
      } catch (error) {
        const hasMoved = hasCode(error, "base-blocked") && await tipOf(worktree, target) !== base;
        if (!hasMoved) throw error;
        if (tries === MAX_TRIES) throw new Failure(`${target.name} keeps moving; try again`);
        landing.onProgress?.(`${target.name} has moved meanwhile. Starting over.\n`);
      }
    }
  } catch (error) {
    await uncommit();
    throw error;
  }
  const pullRequest = await openPullRequest(landing, base, description);
  const commit = await git(worktree, ["rev-parse", "HEAD"]);
  return { into: target.name, commit, isNew: true, pullRequest };
}

/** Lands on the target as it is at `base`. For a pull request, it only finds out that it could. */
async function landOn(landing: Landing, base: string): Promise<LandedWork> {
  const { worktree, gitDir, target, pr } = landing;
  const work = await git(worktree, ["rev-parse", "HEAD"]);
  const nothingNew = { into: target.name, commit: base, isNew: false };
  await refuseCommitsLeftBehind(landing, base);
  if (await isAncestor(worktree, work, base)) return nothingNew;
  await mergeBase(landing, work, base);
  const merged = await git(worktree, ["rev-parse", "HEAD"]);
  let isLanded = false;
  try {
    const result = pr ? merged : await resultOf(landing, { work, base, merged });
    if (result === base) return nothingNew;
    await refuseConflictMarkers(landing, base);
    await refuseLoneSubmoduleCommits(landing, base);
    if (landing.squash) await refuseEditsLeftOut(landing);
    if (landing.check) await runCheck(landing, landing.check);
    await landing.refuseIfBusy();
    if (await commitOf(worktree, "HEAD") !== merged) {
      throw new Failure("its branch got a commit during the landing; try again");
    }
    landing.signal?.throwIfAborted();
    if (!pr) {
      noteStep(gitDir, { advancing: { head: merged, result } });
      await advance(worktree, target, result, tryChange);
      isLanded = true;
      await settleBranch(landing, merged, result);
    }
    return { into: target.name, commit: result, isNew: true };
  } finally {
    if (!isLanded) await undoMerge(landing, work, merged);
  }
}

/** Moves the branch from `head` to what has landed. A user's own branch is not squashed. */
async function settleBranch(landing: Landing, head: string, result: string): Promise<void> {
  const { worktree, branch, squash } = landing;
  const isOurs = !branch || branch === `refs/heads/${readTask(worktree)?.ownBranch}`;
  if ((isOurs || !squash) && await commitOf(worktree, "HEAD") === head) {
    await change(worktree, ["reset", "--quiet", "--soft", result]);
  }
}

async function runCheck(landing: Landing, check: string): Promise<void> {
  const { worktree, target, onProgress, signal } = landing;
  onProgress?.(`Checking the result: ${check}\n`);
  const finished = new AbortController();
  let tail = "";
  const failure = await runShellCommand(check, {
    cwd: worktree,
    signal: AbortSignal.any([finished.signal, ...signal ? [signal] : []]),
    output(text): void {
      tail = (tail + text).slice(-QUOTED_OUTPUT);
      onProgress?.(text);
    },
  }).finally(() => finished.abort());
  signal?.throwIfAborted();
  if (!failure) return;
  const lastLine = tail.trim().split(/[\r\n]/).at(-1);
  throw new AgentsProblem(
    `the check ${failure}${lastLine ? ` (${lastLine})` : ""}`,
    "check-failed",
    `With ${target.name} merged in, the check \`${check}\` fails at the top of your worktree. ` +
      `Commit your work, merge ${target.name} into your branch, and make it pass.`,
  );
}
