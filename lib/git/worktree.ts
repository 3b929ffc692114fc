/** Git worktrees, each on a branch of its own, for agents that must not share a checkout. */
import { lockDirectory } from "../directory_lock.ts";
import { Failure } from "../failure.ts";
import { exists } from "../files.ts";
import { basename, join, resolve } from "../path.ts";
import { askGit, causeOf, git, type GitOptions, type GitResult, tryGit } from "./git.ts";

/** Its reflog takes over the commits that only a removed or reset worktree knew of. */
export const REMOVED_REF = "refs/relaykit-removed";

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
  /** What a failing `post-checkout` hook had to say. */
  warning?: string;
}

/** Makes the worktree, unless `path` already holds one. */
export async function addWorktree(spec: WorktreeSpec): Promise<Worktree> {
  const { from, path, branch, mayRetry } = spec;
  const isLeftOver = mayRetry && await git(from, ["branch", "--points-at=HEAD", "--list", branch]);
  return await checkOut(from, path, [isLeftOver ? "-B" : "-b", branch], "HEAD");
}

/** Runs `git worktree add OPTIONS... PATH START`, unless `path` already holds a worktree. */
export async function checkOut(
  from: string,
  path: string,
  options: readonly string[],
  start: string,
): Promise<Worktree> {
  using _turn = await lockWorktreeList(await repositoryOf(from));
  let warning: string | undefined;
  if (!exists(join(path, ".git"))) {
    const added = await tryGit(from, ["worktree", "add", "--quiet", ...options, "--", path, start]);
    // Git takes a worktree away again after any failure but that of the hook, which runs last.
    if (!exists(join(path, ".git"))) throw new Failure(`cannot make a worktree: ${causeOf(added)}`);
    if (!added.ok) warning = `the post-checkout hook failed in ${path}: ${causeOf(added)}`;
  }
  const cwd = resolve(path, await git(from, ["rev-parse", "--show-prefix"]));
  Deno.mkdirSync(cwd, { recursive: true }); // `from` may hold no tracked file.
  return { cwd, head: await git(path, ["rev-parse", "HEAD"]), warning };
}

/** Git fails if it reads the list of worktrees while one is half made, so changes take turns. */
export function lockWorktreeList(repository: string): Promise<Disposable | undefined> {
  return lockDirectory(repository);
}

/** The Git directory that all worktrees of the repository at `cwd` share. */
export async function repositoryOf(cwd: string): Promise<string> {
  const dir = await git(cwd, ["rev-parse", "--git-common-dir"]);
  return Deno.realPathSync(resolve(Deno.realPathSync(cwd), dir));
}

/** The commit that `revision` names, if it names one. */
export function commitOf(cwd: string, revision: string): Promise<string | undefined> {
  return askGit(cwd, ["rev-parse", "--verify", "-q", "--end-of-options", `${revision}^{commit}`]);
}

/** Runs a quick `git` of relaykit's own, which neither a hook nor a signal may stop half-way. */
export function keepBooks(repository: string, args: readonly string[]): Promise<GitResult> {
  return tryGit(repository, ["-c", "core.hooksPath=/dev/null", ...args], { detached: true });
}

/** Puts `commits` in the reflog of {@link REMOVED_REF}, where Git keeps them as it keeps any. */
export async function rememberCommits(
  repository: string,
  commits: readonly string[],
  origin: string,
): Promise<void> {
  if (commits.length === 0) return;
  using _turn = await lockWorktreeList(repository);
  // Only relaykit writes this ref, and in turns, so such a file is left from a crash.
  await Deno.remove(join(repository, `${REMOVED_REF}.lock`)).catch(() => {});
  const point = async (at: string, message: string): Promise<void> => {
    const update = ["update-ref", "--create-reflog", "-m", message, REMOVED_REF, at];
    const result = await keepBooks(repository, update);
    if (!result.ok) throw new Failure(`cannot write ${REMOVED_REF}: ${causeOf(result)}`);
  };
  for (const commit of commits) await point(commit, origin);
  // The ref itself must hold none of them, or they would show in `git log --all` and never expire.
  const resting = await commitOf(repository, "HEAD");
  if (resting) await point(resting, "HEAD");
}

/** Makes a commit of the index of `checkout`, on no branch, and with no hook or signature. */
export async function snapshotIndex(
  checkout: string,
  parent: string | undefined,
  message: string,
  env: GitOptions["env"] = {},
): Promise<string> {
  const identity = ["-c", "user.name=relaykit", "-c", "user.email=relaykit@localhost"];
  const tree = await git(checkout, ["write-tree"], env);
  const parents = parent ? ["-p", parent] : [];
  return await git(checkout, [...identity, "commit-tree", ...parents, "-m", message, tree]);
}

/** The same if anything is staged, less the files with conflicts, which no commit can hold. */
export async function snapshotStaged(checkout: string): Promise<string | undefined> {
  const staged = ["diff", "--cached", "--name-only", "-z"];
  if (!await git(checkout, [...staged, "--diff-filter=u"])) return undefined;
  const gitDir = await git(checkout, ["rev-parse", "--absolute-git-dir"]);
  const env = { GIT_INDEX_FILE: join(gitDir, "relaykit-staged") };
  await Deno.copyFile(join(gitDir, "index"), env.GIT_INDEX_FILE);
  const conflicted = await tryGit(checkout, [...staged, "--diff-filter=U"]);
  await git(checkout, ["update-index", "--force-remove", "-z", "--stdin"], env, conflicted.bytes);
  const message = `what was staged in the worktree ${basename(checkout)}`;
  return await snapshotIndex(checkout, await commitOf(checkout, "HEAD"), message, env);
}

/**
 * Takes the worktree and its `branch` back to `commit`. Ignored files stay. What it held before
 * becomes a commit in the reflog of {@link REMOVED_REF}.
 */
export async function resetWorktree(path: string, branch: string, commit: string): Promise<void> {
  const origin = `the worktree ${basename(path)}, before it was reset`;
  const staged = await snapshotStaged(path) ?? "HEAD";
  // This passes over a nested repository without a commit. `clean` leaves every nested one alone.
  await tryGit(path, ["add", "--all", "--ignore-errors"]);
  await rememberCommits(
    await repositoryOf(path),
    [await snapshotIndex(path, staged, origin)],
    origin,
  );
  // The agent may have gone to someone else's branch, which must stay where it is.
  await git(path, ["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  await git(path, ["reset", "--quiet", "--hard", commit, "--"]);
  await git(path, ["clean", "--quiet", "--force", "-d"]);
}
