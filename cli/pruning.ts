/** What `prune`, `flows prune` and `land` say about the worktrees that they remove or keep. */
import { durationMs } from "../lib/duration.ts";
import { Failure } from "../lib/failure.ts";
import type { Kept, RemovedWorktree } from "../lib/protocol/task_types.ts";
import { printable } from "../lib/terminal/printable.ts";
import { warn } from "./print.ts";

export const DRY_RUN_FLAG = {
  "dry-run": { help: "Say what would go and what would stay, and change nothing" },
} as const;

export function olderThanFlag(age = "0s"): number {
  const ms = durationMs(age);
  if (ms !== undefined) return ms;
  throw new Failure(`--older-than takes a time such as 12h or 30d, not "${age}"`, "usage");
}

export function removalLines(worktree: RemovedWorktree, dryRun = false): string[] {
  const { path, destroyed, trash, commits } = worktree;
  const hashes = commits.map((commit) => commit.slice(0, 7)).join(" ");
  // Unless work was destroyed, they are from before an amend, a rebase or a landing that failed.
  const which = destroyed.length > 0 ? "commits that no branch has" : "its superseded commits";
  const are = dryRun ? "would be" : "are";
  return [
    `${dryRun ? "would remove" : "removed"} ${path}`,
    ...destroyed.map((loss) => `  with ${loss}`),
    ...trash ? [`  its files that no commit has ${are} in ${trash} for 14 days`] : [],
    ...hashes ? [`  ${which} ${are} in 'git reflog relaykit-removed': ${hashes}`] : [],
  ].map(printable);
}

export function warnOfKept({ name, worktree, reason }: Kept): void {
  const sake = worktree && worktree !== name ? `, with its worktree ${worktree}` : "";
  warn(`kept "${name}"${sake}: ${reason}`);
}

/** What `--json` says of worktrees. A list that would be empty is left out. */
export function worktreeFields(removed: readonly RemovedWorktree[], kept: readonly Kept[]): object {
  const fields = {
    worktrees: removed.map(({ path }) => path),
    details: removed,
    keptWorktrees: kept.filter(({ worktree }) => worktree),
  };
  return Object.fromEntries(Object.entries(fields).filter(([, list]) => list.length > 0));
}
