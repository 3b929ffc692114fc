/** Makes the worktree for a session. Worktrees lie beside the sessions, and outlast their hosts. */
import { rmSync } from "node:fs";
import { lockDirectory } from "../directory_lock.ts";
import { Failure } from "../failure.ts";
import { exists } from "../files.ts";
import { checkoutOf } from "../git/branch.ts";
import { askGit, git, tryGit } from "../git/git.ts";
import { checkOut, commitOf, lockWorktreeList, repositoryOf } from "../git/worktree.ts";
import { basename, join } from "../path.ts";
import { makePrivateDir } from "../store/layout.ts";
import { discard } from "../store/stored.ts";
import { type BranchChoice, chooseBase, chooseBranch, hasRef } from "./branch_choice.ts";
import { copyIncludedFiles } from "./included_files.ts";
import { BRANCH_PREFIX, taskFile, worktreesRoot, writeTask } from "./task.ts";

export interface WorktreeRequest {
  /** The session that is to work in it. */
  readonly session: string;
  /** A directory of the checkout that it is made from. */
  readonly from: string;
  /** By default, a new branch that is named after the session. */
  readonly branch?: string;
  /** What a new branch starts from, and the work is to land on. By default, `HEAD`. */
  readonly base?: string;
  /** By default, `git config relaykit.setup`, which no clone brings along. */
  readonly setup?: string;
  /** Where a new branch starts, if not at its base. */
  readonly commit?: string;
}

export interface NewWorktree {
  readonly path: string;
  /** The directory in it that corresponds to `from`. */
  readonly cwd: string;
  readonly warnings: readonly string[];
}

/**
 * Makes a worktree and calls `start`, which puts a session in it. Until that has returned, no
 * clean-up can take the worktree. If anything fails, nothing is left behind.
 */
export async function withNewWorktree<Started>(
  dataDir: string,
  request: WorktreeRequest,
  start: (worktree: NewWorktree) => Promise<Started>,
): Promise<Started> {
  const { session, from } = request;
  const top = checkoutOf(from);
  if (!top || !exists(from)) {
    throw new Failure(`a worktree needs a Git repository, and ${from} is in none`);
  }
  const repository = await repositoryOf(from);
  const { base, commit: baseCommit } = await chooseBase(from, request.base);
  const given = request.branch === undefined ? undefined : await chooseBranch(from, request.branch);

  const { path, lock } = await claimDirectory(dataDir, session, from);
  using _lock = lock;
  const branch: BranchChoice = given ?? { kind: "new", name: BRANCH_PREFIX + basename(path) };
  const startAt = branch.kind === "tracking" ? branch.upstream : request.commit ?? baseCommit;
  try {
    const setup = (request.setup ?? await askGit(from, ["config", "relaykit.setup"])) || undefined;
    const ownBranch = given ? undefined : branch.name;
    writeTask(path, { from, repository, session, ownBranch, base, setup });
    const tracking = branch.kind === "tracking" ? "--track" : "--no-track";
    const { cwd, warning } = branch.kind === "existing"
      ? await checkOut(from, path, [], branch.name)
      : await checkOut(from, path, [tracking, "-b", branch.name], startAt);
    const warnings = [...warning ? [warning] : [], ...await copyIncludedFiles(top, path)];
    return await start({ path, cwd, warnings });
  } catch (error) {
    await takeBack(repository, path, branch, startAt).catch(() => {});
    throw error;
  }
}

/** Makes and locks a directory whose name no worktree has, nor any branch of relaykit's. */
async function claimDirectory(
  dataDir: string,
  session: string,
  from: string,
): Promise<{ path: string; lock: Disposable }> {
  makePrivateDir(worktreesRoot(dataDir));
  const stem = session.replaceAll(/[./]/g, "-");
  for (let number = 1;; number++) {
    const label = number === 1 ? stem : `${stem}-${number}`;
    const path = join(worktreesRoot(dataDir), label);
    if (exists(taskFile(path)) || await hasRef(from, `refs/heads/${BRANCH_PREFIX}${label}`)) {
      continue;
    }
    try {
      Deno.mkdirSync(path);
    } catch (error) {
      if (error instanceof Deno.errors.AlreadyExists) continue;
      throw error;
    }
    const lock = await lockDirectory(path, { shared: true });
    if (lock) return { path, lock };
  }
}

/** No agent has run in the worktree, so it holds only what the checkout and its hooks put there. */
async function takeBack(
  repository: string,
  path: string,
  branch: BranchChoice,
  startAt: string,
): Promise<void> {
  using _turn = await lockWorktreeList(repository);
  rmSync(path, { recursive: true, force: true });
  await tryGit(repository, ["worktree", "remove", "--", path]);
  discard(taskFile(path));
  if (branch.kind === "existing") return;
  const tip = await commitOf(repository, `refs/heads/${branch.name}`);
  if (tip === await commitOf(repository, startAt)) {
    await git(repository, ["branch", "--quiet", "-D", "--", branch.name]);
  }
}
