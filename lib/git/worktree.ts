/** Git worktrees, each on a branch of its own, for agents that must not share a checkout. */
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { git } from "./git.ts";

/** Which worktree to make. */
export interface WorktreeSpec {
  /** A directory of the checkout from whose current commit the branch starts. */
  from: string;
  /** Where the worktree goes. */
  path: string;
  /** A branch that does not exist yet. */
  branch: string;
  /** Also take that branch if it is at the current commit, as an interrupted try leaves it. */
  mayRetry?: boolean;
}

/** A worktree that exists. */
export interface Worktree {
  /** The directory in it that corresponds to `from`. */
  cwd: string;
  /** The commit that it is at. */
  head: string;
}

/** Git fails if it reads the list of worktrees while another is half made, so they take turns. */
let lastAddition: Promise<unknown> = Promise.resolve();

/** Makes the worktree, unless `path` already holds one. */
export function addWorktree(spec: WorktreeSpec): Promise<Worktree> {
  const addition = lastAddition.then(() => addNow(spec));
  lastAddition = addition.catch(() => {});
  return addition;
}

async function addNow({ from, path, branch, mayRetry }: WorktreeSpec): Promise<Worktree> {
  const prefix = await git(from, ["rev-parse", "--show-prefix"]);
  if (!existsSync(join(path, ".git"))) {
    const isLeftOver = mayRetry &&
      await git(from, ["branch", "--points-at=HEAD", "--list", branch]);
    await git(from, [
      "worktree",
      "add",
      "--quiet",
      isLeftOver ? "-B" : "-b",
      branch,
      "--",
      path,
      "HEAD",
    ]);
  }
  const cwd = resolve(path, prefix);
  Deno.mkdirSync(cwd, { recursive: true }); // `from` may hold no tracked file.
  return { cwd, head: await git(path, ["rev-parse", "HEAD"]) };
}

/** Throws away all that was done in the worktree since `commit`. Ignored files stay. */
export async function resetWorktree(path: string, commit: string): Promise<void> {
  await git(path, ["reset", "--quiet", "--hard", commit, "--"]);
  await git(path, ["clean", "--quiet", "--force", "-d"]);
}

/** What removing the worktree and its branch would lose, if anything. */
export async function unsavedWork(path: string): Promise<string | undefined> {
  if (await git(path, ["status", "--porcelain", "--untracked-files=normal"])) {
    return "uncommitted changes";
  }
  const branch = await git(path, ["branch", "--show-current"]);
  const elsewhere = [`--exclude=${branch}`, "--branches", "--remotes", "--tags"];
  const unmerged = await git(path, ["rev-list", "--max-count=1", "HEAD", "--not", ...elsewhere]);
  return unmerged ? "commits that no other branch has" : undefined;
}

/** Removes the worktree, whatever it holds, and `branch` too if it is still the one checked out. */
export async function removeWorktree(path: string, branch?: string): Promise<void> {
  const current = await git(path, ["branch", "--show-current"]);
  const repository = resolve(path, await git(path, ["rev-parse", "--git-common-dir"]));
  await git(repository, ["worktree", "remove", "--force", "--", path]);
  if (current === branch) await git(repository, ["branch", "--quiet", "-D", "--", branch]);
}
