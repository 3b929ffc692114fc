/**
 * What would exist nowhere else if a worktree went. A removal takes three things: the directory,
 * the worktree's own Git directory, and the branch that relaykit made up. This goes through each,
 * and trusts neither the index nor the ignore rules to say what is there.
 */
import { Failure } from "../failure.ts";
import { exists } from "../files.ts";
import { firstFew } from "../first_few.ts";
import { askGit, fieldsOf, git, tryGit } from "../git/git.ts";
import { commitOf, repositoryOf } from "../git/worktree.ts";
import { join } from "../path.ts";
import { findInnerRepositories, hasOwnCommits, hasWorktrees } from "./inner_repositories.ts";
import { commitsOutside, isRewrittenInto, lastingRefs } from "./merged.ts";
import { BRANCH_PREFIX, isWithin, readTask, realPath, type Task } from "./task.ts";

/** How many names a reason quotes. */
const NAMED = 3;

/** While one of these is in a Git directory, it holds a part of the work. */
const PAUSED: Readonly<Record<string, string>> = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase or 'git am'",
  MERGE_HEAD: "merge",
  MERGE_AUTOSTASH: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
  sequencer: "cherry-pick or revert",
  BISECT_START: "bisection",
};

/** Each names the commit of the changes that a paused operation has put aside. No ref does. */
const AUTOSTASHES = ["rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"];

/** A worktree, as its removal needs to know it. */
export interface Survey {
  readonly task: Task;
  /** Its own Git directory. */
  readonly gitDir: string;
  /** What would exist nowhere else, each as a phrase such as "uncommitted changes (a.txt)". */
  readonly losses: string[];
  /** The commit of the branch that would be deleted. */
  readonly tip?: string;
  /** The newest of the commits that no lasting ref has, such as those from before an amend. */
  readonly unreferenced: string[];
  /** Its top and those of its submodules: the checkouts whose committed files are safe. */
  readonly checkouts: string[];
  readonly hasIgnoredFiles: boolean;
}

/** Looks at the worktree at `path`, changing nothing. The work may also have landed on `landedOn`. */
export async function survey(path: string, landedOn?: string): Promise<Survey> {
  const gitDir = await ownGitDir(path);
  // The repository may have been moved since the task began, and the worktree repaired.
  const repository = await repositoryOf(path);
  const task = { ...readTask(path) ?? await inferTask(path, repository), repository };
  const inner = await surveyInner(path, gitDir, task.repository);
  const commits = await surveyCommits(path, gitDir, task, landedOn);
  const ignored = ["ls-files", "--others", "--ignored", "--exclude-standard", "--directory"];
  return {
    ...commits,
    task,
    gitDir,
    losses: [...await uncommitted(path), ...inner.losses, ...commits.losses],
    checkouts: [path, ...inner.submodules],
    hasIgnoredFiles: await git(path, [...ignored, "--no-empty-directory"]) !== "",
  };
}

/** Throws unless `path` and a Git directory each name the other, as in a linked worktree. */
export async function ownGitDir(path: string): Promise<string> {
  // Without this file, Git would answer for whatever repository holds the data directory.
  if (!exists(join(path, ".git"))) throw new Failure("it is not a Git worktree");
  const gitDir = await askGit(path, ["rev-parse", "--absolute-git-dir"]);
  if (gitDir && isWithin(path, gitDir)) throw new Failure("it has become a repository of its own");
  if (gitDir && worktreeNamedBy(gitDir) === realPath(path)) return gitDir;
  throw new Failure(
    `its repository is gone or has moved; if it has moved, run 'git worktree repair ${path}' there`,
  );
}

function worktreeNamedBy(gitDir: string): string | undefined {
  if (!exists(join(gitDir, "gitdir"))) return undefined;
  const link = Deno.readTextFileSync(join(gitDir, "gitdir")).trimEnd();
  return realPath(join(link.startsWith("/") ? "/" : gitDir, link, ".."));
}

async function inferTask(path: string, repository: string): Promise<Task> {
  const branch = await git(path, ["branch", "--show-current"]);
  return {
    from: repository.replace(/\/\.git$/, ""),
    repository,
    ownBranch: branch.startsWith(BRANCH_PREFIX) ? branch : undefined,
  };
}

/** The operation that the checkout `top` is in the middle of, such as "rebase". */
export async function pausedOperation(top: string): Promise<string | undefined> {
  const gitDir = await git(top, ["rev-parse", "--absolute-git-dir"]);
  return Object.entries(PAUSED).find(([file]) => exists(join(gitDir, file)))?.[1];
}

/** What the checkout `top` has, in its files or its index, that its commit does not. */
async function uncommitted(top: string): Promise<string[]> {
  const status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"];
  const shown = await git(top, [...status, "--ignore-submodules=dirty"], {
    GIT_OPTIONAL_LOCKS: "0",
  });
  const changed = fieldsOf(shown, "\0").map((entry) => entry.slice("XY ".length));
  const hidden = (await editedFiles(top)).filter((path) => !changed.includes(path));
  const paused = await pausedOperation(top);
  return [
    paused && `a ${paused} in progress`,
    changed.length > 0 && `uncommitted changes (${some(changed)})`,
    hidden.length > 0 && `changes that Git was told not to look at (${some(hidden)})`,
  ].filter((loss) => typeof loss === "string");
}

/** The committed files that differ, by a fresh index, which has no flags and trusts no file's date. */
export async function editedFiles(top: string): Promise<string[]> {
  if (!await commitOf(top, "HEAD")) return [];
  const scratch = await Deno.makeTempDir({ prefix: "relaykit-" });
  try {
    const env = { GIT_INDEX_FILE: join(scratch, "index") };
    const plain = ["sparseCheckout", "ignoreStat", "splitIndex"]
      .flatMap((setting) => ["-c", `core.${setting}=false`]).concat("-c", "core.fsmonitor=");
    await git(top, [...plain, "read-tree", "HEAD"], env);
    await tryGit(top, [...plain, "update-index", "-q", "--refresh"], { env });
    // A file that is missing, as in a sparse checkout, holds nothing.
    const differing = ["diff-files", "--name-only", "-z", "--diff-filter=d", "--ignore-submodules"];
    return fieldsOf(await git(top, [...plain, ...differing], env), "\0");
  } finally {
    await Deno.remove(scratch, { recursive: true });
  }
}

async function surveyInner(
  path: string,
  gitDir: string,
  repository: string,
): Promise<{ losses: string[]; submodules: string[] }> {
  const { checkouts, gitDirs } = findInnerRepositories(path);
  const nameOf = (inner: string): string => inner.slice(path.length + 1).replace(/\/\.git$/, "");
  const losses = [], submodules = [];
  for (const checkout of checkouts) {
    const own = await askGit(checkout, ["rev-parse", "--absolute-git-dir"]);
    if (!own || !(isWithin(path, own) || isWithin(join(gitDir, "modules"), own))) {
      losses.push(`another worktree inside it (${nameOf(checkout)})`);
      continue;
    }
    losses.push(...(await uncommitted(checkout)).map((loss) => `${loss} in ${nameOf(checkout)}`));
    if (!isWithin(path, own)) submodules.push(checkout);
  }
  for (const top of [path, ...submodules]) {
    for (const empty of await submodulesOf(top)) {
      const isFilled = !checkouts.includes(empty) && exists(empty) &&
        [...Deno.readDirSync(empty)][0];
      if (isFilled) losses.push(`files in ${nameOf(empty)}, a submodule that is not checked out`);
    }
  }

  const doomed = [path, gitDir];
  for (const inner of gitDirs) {
    const isCommitted = await git(path, ["ls-files", "--", `:(literal)${inner}/HEAD`]).catch(() =>
      ""
    );
    if (!isCommitted && (hasWorktrees(inner) || await hasOwnCommits(inner, doomed))) {
      losses.push(`a repository with commits of its own (${nameOf(inner)})`);
    }
  }
  // These outlast their checkouts, as after `git submodule deinit`.
  const modules = join(gitDir, "modules");
  for (const module of exists(modules) ? findInnerRepositories(modules).gitDirs : []) {
    const name = module.slice(modules.length + 1);
    const twin = join(repository, "modules", name);
    if (hasWorktrees(module) || await hasOwnCommits(module, doomed, twin)) {
      losses.push(`the only copy of commits of the submodule ${name}`);
    }
  }
  return { losses, submodules };
}

async function submodulesOf(top: string): Promise<string[]> {
  return fieldsOf(await git(top, ["ls-files", "--stage", "-z"]), "\0")
    .filter((entry) => entry.startsWith("160000 "))
    .map((entry) => join(top, entry.slice(entry.indexOf("\t") + 1)));
}

async function surveyCommits(
  path: string,
  gitDir: string,
  { repository, ownBranch, base }: Task,
  landedOn: string | undefined,
): Promise<Pick<Survey, "losses" | "tip" | "unreferenced">> {
  const branchRef = ownBranch && `refs/heads/${ownBranch}`;
  const current = await askGit(path, ["symbolic-ref", "--quiet", "HEAD"]);
  // A branch that the agent made itself is not deleted, whatever its name.
  const lasting = await lastingRefs(repository, [base, landedOn, current], branchRef);
  const tip = branchRef && await commitOf(repository, branchRef);
  const head = await commitOf(path, "HEAD");
  const ownRefs = ["refs/worktree", "refs/bisect", "refs/rewritten"];
  const marked = await git(path, ["for-each-ref", "--format=%(objectname)", ...ownRefs]);
  const tips = new Set([tip, head, ...fieldsOf(marked)].filter((each) => each !== undefined));

  const losses = [];
  for (const each of tips) {
    const own = await commitsOutside(repository, [each], lasting);
    if (own.length === 0 || await isRewrittenInto(repository, each, lasting)) continue;
    const holder = each === tip
      ? ownBranch
      : each === head
      ? "a detached HEAD"
      : "a ref of its own";
    const count = own.length === 1 ? "1 commit" : `${own.length} commits`;
    losses.push(`${count} that no other branch has (${each.slice(0, 7)}, on ${holder})`);
  }

  const logged = [...tips];
  for (const ref of [head && "HEAD", tip && branchRef]) {
    if (ref) logged.push(...fieldsOf(await git(path, ["rev-list", "--walk-reflogs", ref, "--"])));
  }
  if (exists(join(gitDir, "ORIG_HEAD"))) logged.push(await commitOf(path, "ORIG_HEAD") ?? "HEAD");
  for (const file of AUTOSTASHES.map((name) => join(gitDir, name)).filter(exists)) {
    logged.push(await commitOf(path, Deno.readTextFileSync(file).trim()) ?? "HEAD");
  }
  return { losses, tip, unreferenced: await newestUnreferenced(repository, logged, lasting) };
}

/** Of the commits that `tips` have and `lasting` refs do not, those that hold all the others. */
async function newestUnreferenced(
  repository: string,
  tips: string[],
  lasting: string[],
): Promise<string[]> {
  const lines = await commitsOutside(repository, tips, lasting, ["--format=%T %H %P"]);
  const orphans = lines.filter((line) => !line.startsWith("commit ")).map((line) => {
    const [tree, commit, ...parents] = fieldsOf(line, " ");
    return { tree, commit, parents };
  });
  const held = new Set(orphans.flatMap(({ parents }) => parents));
  const newest = [];
  for (const { tree, commit, parents } of orphans.filter(({ commit }) => !held.has(commit))) {
    // A landing makes its merge a second time, with the parents the other way round.
    const twin = `${tree} ${parents.toReversed().join(" ")}`;
    const later = parents.length === 2 &&
      await commitsOutside(repository, lasting, parents, ["--merges", "--format=%T %P"]);
    if (!later || !later.includes(twin)) newest.push(commit);
  }
  return newest;
}

/** The first few of `names`, and how many more there are. */
export function some(names: readonly string[]): string {
  return firstFew(names, NAMED);
}
