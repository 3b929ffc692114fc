/** The first step of a landing: what is uncommitted becomes a commit, in a way that can be undone. */
import { Failure } from "../../failure.ts";
import { exists } from "../../files.ts";
import { checkoutOf } from "../../git/branch.ts";
import { askGit, fieldsOf, git } from "../../git/git.ts";
import { commitOf, rememberCommits, repositoryOf, snapshotIndex } from "../../git/worktree.ts";
import { join } from "../../path.ts";
import { includedFiles } from "../included_files.ts";
import { pausedOperation, some } from "../losses.ts";
import { readTask } from "../task.ts";
import { AgentsProblem, change, commitWith, type Landing } from "./context.ts";

/** Commits all that Git does not ignore. Gives a function that takes that commit back. */
export async function commitWork(landing: Landing): Promise<() => Promise<void>> {
  const { worktree, gitDir } = landing;
  await finishMerge(landing);
  const status = ["status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all"];
  const entries = fieldsOf(await git(worktree, [...status, "--ignore-submodules=none"]), "\0");
  if (entries.length === 0) return () => Promise.resolve();
  await refuseWhatWouldMislead(worktree, entries);
  // A version that was staged and then changed again is about to be written over.
  if (entries.some((entry) => /^1 [^.][^.] /.test(entry))) {
    const origin = "staged before a landing";
    const staged = await snapshotIndex(worktree, "HEAD", origin);
    await rememberCommits(await repositoryOf(worktree), [staged], origin);
  }

  const before = await git(worktree, ["rev-parse", "HEAD"]);
  const index = Deno.readFileSync(join(gitDir, "index"));
  const restoreIndex = (): void => {
    Deno.writeFileSync(join(gitDir, "relaykit-index"), index);
    // Git trusts the dates in an index that is newer than they are, and this one is not.
    Deno.utimeSync(join(gitDir, "relaykit-index"), indexTime, indexTime);
    Deno.renameSync(join(gitDir, "relaykit-index"), join(gitDir, "index"));
  };
  const indexTime = Deno.statSync(join(gitDir, "index")).mtime!;
  try {
    // Otherwise Git refuses what was made outside a sparse checkout. It deletes no absent file.
    await change(worktree, ["-c", "core.sparseCheckout=false", "add", "--all"]);
    if (await askGit(worktree, ["diff-index", "--cached", "--quiet", "HEAD"]) === undefined) {
      landing.onProgress?.("Committing what is uncommitted.\n");
      await commitWith(landing, ["commit", "--quiet", "-m", landing.message ?? landing.subject]);
    }
  } catch (error) {
    restoreIndex();
    throw error;
  }
  const made = await commitOf(worktree, "HEAD");
  return async (): Promise<void> => {
    if (await commitOf(worktree, "HEAD") !== made) return;
    await change(worktree, ["reset", "--quiet", "--soft", before]);
    restoreIndex();
  };
}

/** A merge whose conflicts are resolved only lacks its commit. Nothing else may be half done. */
async function finishMerge(landing: Landing): Promise<void> {
  const { worktree } = landing;
  const paused = await pausedOperation(worktree);
  const conflicts = await conflictsIn(worktree);
  if (paused === "merge" && conflicts.length === 0) {
    await commitWith(landing, ["commit", "--quiet", "--no-edit", "--cleanup=strip"]);
  } else if (paused || conflicts.length > 0) {
    const state = paused ? `a ${paused} in progress` : "unresolved conflicts";
    const files = conflicts.length > 0 ? ` (${some(conflicts)})` : "";
    throw new AgentsProblem(
      `its worktree has ${state}${files}`,
      "conflict",
      `Your worktree has ${state}. Bring that to an end, and commit the result.`,
    );
  }
}

export async function conflictsIn(worktree: string): Promise<string[]> {
  return fieldsOf(await git(worktree, ["diff", "--name-only", "-z", "--diff-filter=U"]), "\0");
}

/** Refuses what `git add` would leave out without a word, and what it must never put in. */
async function refuseWhatWouldMislead(worktree: string, entries: string[]): Promise<void> {
  const untracked = entries.filter((entry) => entry.startsWith("? ")).map((it) => it.slice(2));
  const inner = [
    ...untracked.filter((path) => path.endsWith("/")),
    ...entries.flatMap((entry) => /^1 .. S.(?:M.|.U)(?: \w+){5} (.*)/s.exec(entry)?.[1] ?? []),
  ];
  if (inner.length > 0) {
    throw new AgentsProblem(
      `a commit would leave out the files in ${some(inner)}, which is a repository of its own`,
      "inner-repository",
      `Git cannot commit the files in ${some(inner)}, which is a repository of its own. ` +
        "Commit them there if it is a submodule. Otherwise make them ordinary files, or ignore them.",
    );
  }
  const from = readTask(worktree)?.from;
  const top = from && exists(from) && checkoutOf(from);
  const copied = new Set(top && untracked.length > 0 ? await includedFiles(top) : []);
  const exposed = untracked.filter((path) => copied.has(path));
  if (exposed.length === 0) return;
  throw new Failure(
    `${some(exposed)} came by .worktreeinclude, and Git does not ignore that in the worktree; ` +
      "add it to .gitignore there, or 'git add' it if it is meant to be committed",
  );
}
