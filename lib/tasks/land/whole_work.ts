/** Refuses a landing whose commit is not the work that the worktree shows, and a check would see. */
import { exists } from "../../files.ts";
import { askGit, fieldsOf, git } from "../../git/git.ts";
import { commitOf } from "../../git/worktree.ts";
import { join } from "../../path.ts";
import { editedFiles, some } from "../losses.ts";
import { commitsOutside, isRewrittenInto } from "../merged.ts";
import { readTask } from "../task.ts";
import { AgentsProblem, type Landing } from "./context.ts";
import { checkoutWith } from "./target.ts";

/** A hook may have changed a file after it was staged, or Git may have been told not to look at it. */
export async function refuseEditsLeftOut({ worktree, force }: Landing): Promise<void> {
  const edited = force ? [] : await editedFiles(worktree);
  if (edited.length === 0) return;
  throw new AgentsProblem(
    `the commit leaves out changes to ${some(edited)}, made by a hook or hidden from Git; land ` +
      "again to take a hook's along, or with --force to leave them out",
    "left-out",
    `A commit leaves out your changes to ${some(edited)}. Clear any skip-worktree or ` +
      "assume-unchanged flag on them, and commit them.",
  );
}

/** An agent that has left its branch may have left commits there, which `HEAD` does not have. */
export async function refuseCommitsLeftBehind(landing: Landing, base: string): Promise<void> {
  const { worktree, branch, force } = landing;
  const own = readTask(worktree)?.ownBranch;
  if (force || !own || branch === `refs/heads/${own}`) return;
  const tip = await commitOf(worktree, `refs/heads/${own}`);
  const landed = [base, await git(worktree, ["rev-parse", "HEAD"])];
  if (!tip || (await commitsOutside(worktree, [tip], landed)).length === 0) return;
  if (await isRewrittenInto(worktree, tip, landed)) return;
  throw new AgentsProblem(
    `its worktree has left the branch ${own}, whose commits would not land; merge that there, or ` +
      "use --force to leave them out",
    "left-out",
    `You have left the branch ${own}, which has commits of yours. Merge it if they are wanted.`,
  );
}

/** Git commits a conflict that was only marked as resolved, or that came into a fork as text. */
export async function refuseConflictMarkers(landing: Landing, base: string): Promise<void> {
  const { worktree, force } = landing;
  if (force) return;
  const [opening, closing] = ["^<{7} ", "^>{7} "];
  const pickaxe = ["diff-tree", "-r", "-z", "-M", "--name-only", "--pickaxe-regex", `-S${opening}`];
  const suspects = fieldsOf(await git(worktree, [...pickaxe, base, "HEAD"]), "\0");
  if (suspects.length === 0) return;
  const search = ["grep", "-lzIE", "--all-match", "-e", opening, "-e", closing, "HEAD"];
  const found = fieldsOf(await askGit(worktree, search) ?? "", "\0");
  const marked = suspects.filter((path) => found.includes(`HEAD:${path}`));
  if (marked.length === 0) return;
  throw new AgentsProblem(
    `it leaves conflict markers in ${some(marked)}; resolve them, or use --force if they are meant`,
    "conflict",
    `There are conflict markers in ${some(marked)}. Resolve those conflicts, and commit that.`,
  );
}

/** Nobody could check out a target that names a commit which only the worktree's submodule has. */
export async function refuseLoneSubmoduleCommits(landing: Landing, base: string): Promise<void> {
  const { worktree, target, force } = landing;
  if (force) return;
  const checkout = await checkoutWith(worktree, target.ref);
  const raw = ["diff-tree", "-r", "-z", "--no-abbrev", "--ignore-submodules=none", base, "HEAD"];
  const links = (await git(worktree, raw)).matchAll(/:\d+ 160000 \w+ (\w+) \w+\0([^\0]*)/g);
  for (const [, commit, path] of links) {
    const isOutside = async (
      top: string | undefined,
      refs: string,
    ): Promise<boolean | undefined> => {
      if (!top || !exists(join(top, path, ".git"))) return undefined;
      const own = await askGit(join(top, path), ["rev-list", "-1", commit, "--not", refs]);
      return own === undefined ? undefined : fieldsOf(own).length > 0;
    };
    if (!await isOutside(worktree, "--remotes")) continue;
    if (await isOutside(checkout, "--all") === false) continue;
    throw new AgentsProblem(
      `${target.name} would name a commit of the submodule ${path} that only this worktree has; ` +
        "push that first, or use --force",
      "left-out",
      `Push your commit ${commit.slice(0, 7)} of the submodule ${path} to a branch of its remote.`,
    );
  }
}
