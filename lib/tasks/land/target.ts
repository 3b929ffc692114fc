/** The branch on which work lands, and the one step that moves it. */
import { Failure } from "../../failure.ts";
import { exists } from "../../files.ts";
import { causeOf, fieldsOf, git, type GitResult } from "../../git/git.ts";
import { commitOf } from "../../git/worktree.ts";
import { chooseBranch } from "../branch_choice.ts";
import { baseOf, shortRef } from "../task.ts";

export interface Target {
  /** A local branch, such as `main`. */
  readonly name: string;
  readonly ref: string;
  /** The remote's branch that stands for it until it exists here. */
  readonly upstream?: string;
}

export async function chooseTarget(worktree: string, into: string | undefined): Promise<Target> {
  const base = into ?? await baseOf(worktree);
  if (into === undefined && !base?.startsWith("refs/")) {
    throw new Failure("it started from no branch; name the one to land on with --into", "usage");
  }
  const choice = await chooseBranch(worktree, base!);
  if (choice.kind === "new") {
    throw new Failure(`there is no branch ${shortRef(base!)}; name the one to land on with --into`);
  }
  const upstream = choice.kind === "tracking" ? choice.upstream : undefined;
  return { name: choice.name, ref: `refs/heads/${choice.name}`, upstream };
}

export async function tipOf(worktree: string, { name, ref, upstream }: Target): Promise<string> {
  const tip = await commitOf(worktree, ref) ?? (upstream && await commitOf(worktree, upstream));
  if (!tip) throw new Failure(`the branch ${name} is gone; name the one to land on with --into`);
  return tip;
}

/** The checkout that has the branch `ref`, if one does. */
export async function checkoutWith(worktree: string, ref: string): Promise<string | undefined> {
  const entries = (await git(worktree, ["worktree", "list", "--porcelain"])).split("\n\n");
  const entry = entries.map((text) => text.split("\n")).find((it) => it.includes(`branch ${ref}`));
  const path = entry?.[0].slice("worktree ".length);
  return path && exists(path) ? path : undefined;
}

/**
 * Moves the target forward to `commit`, and the files of a checkout that has it. Git refuses to
 * move it any other way, or over a change in that checkout, be it to an ignored file.
 */
export async function advance(
  worktree: string,
  target: Target,
  commit: string,
  run: (cwd: string, args: string[]) => Promise<GitResult>,
): Promise<void> {
  const { name, ref, upstream } = target;
  if (upstream && !await commitOf(worktree, ref)) {
    await git(worktree, ["branch", "--quiet", "--track", name, upstream]);
  }
  const checkout = await checkoutWith(worktree, ref);
  // The user's `mergeOptions` could turn this into a squash, or into a merge that nobody checked.
  const merge = ["-c", `branch.${name}.mergeOptions=`, "merge", "--quiet", "--ff-only"];
  const fetch = ["fetch", "--no-write-fetch-head", "--no-recurse-submodules", "--no-tags"];
  const hadFiles = checkout && await hasOnlyFilesOf(checkout, commit);
  const result = checkout
    ? await run(checkout, [...merge, "--no-autostash", "--no-overwrite-ignore", commit])
    : await run(worktree, [...fetch, "--no-auto-gc", ".", `${commit}:${ref}`]);
  if (await isAncestor(worktree, commit, ref)) return;
  // Git changes the files first, and leaves them so if a hook or a lock then keeps the branch back.
  if (checkout && !hadFiles && await hasOnlyFilesOf(checkout, commit)) {
    await run(checkout, ["read-tree", "-m", "-u", commit, "HEAD"]);
  }

  const inTheWay = result.stderr.match(/(?<=^\t).*/gm);
  // A checkout that is in the middle of a rebase holds its branch without being on it.
  const holder = checkout ? undefined : /checked out at '(.*)'/.exec(result.stderr)?.[1];
  throw new Failure(
    holder
      ? `${name} is being rebased or bisected in ${holder}; finish that first`
      : inTheWay
      ? `${checkout} has changes of its own to ${inTheWay.join(", ")}; commit or stash them ` +
        "there, or move away any that Git ignores"
      : `${name} could not be moved: ${causeOf(result)}`,
    "failed",
    "base-blocked",
  );
}

/** Whether the index of `checkout` has all that `commit` changes, although its `HEAD` has not. */
async function hasOnlyFilesOf(checkout: string, commit: string): Promise<boolean> {
  const paths = async (...compare: string[]): Promise<Set<string>> =>
    new Set(fieldsOf(await git(checkout, [...compare, "-z", "--name-only", commit, "--"]), "\0"));
  const changed = await paths("diff-tree", "-r", "HEAD");
  return changed.isDisjointFrom(await paths("diff-index", "--cached"));
}

export async function isAncestor(cwd: string, earlier: string, later: string): Promise<boolean> {
  return await git(cwd, ["rev-list", "--max-count=1", earlier, `^${later}`, "--"]) === "";
}
