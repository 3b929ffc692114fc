import { printable } from "../lib/terminal/printable.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { note, print, printJson } from "./print.ts";
import {
  DRY_RUN_FLAG,
  olderThanFlag,
  removalLines,
  warnOfKept,
  worktreeFields,
} from "./pruning.ts";
import { sessionsFor } from "./sessions.ts";

export default defineCommand({
  operands: ["[SESSION...]"],
  details:
    "Removes their history and their worktrees. A worktree stays, with its session, if it is in\n" +
    "use or has work that exists nowhere else. Ignored files wait in a trash for 14 days.\n" +
    "A session also stays if it was only interrupted, or has undelivered messages.\n" +
    "Exits 1 if a SESSION stays. Flow runs have 'flows prune'.",
  flags: {
    "older-than": { value: "AGE", help: "Only those that have been still for, say, 12h or 30d" },
    all: { help: "Also interrupted, damaged and closed ones, those with messages, and caches" },
    ...DRY_RUN_FLAG,
    force: { help: "Remove each SESSION with its unsaved work, and list what that was" },
    ...JSON_FLAG,
    ...SSH_FLAG,
  },
  examples: [
    "relaykit prune --dry-run",
    "relaykit prune --older-than 30d",
    "relaykit prune dead-end --force",
  ],
  async run(invocation): Promise<number> {
    const { operands, flags: { all, force, json, "dry-run": dryRun, ...flags } } = invocation;
    const names = operands.length > 0 ? operands : undefined;
    const olderThanMs = olderThanFlag(flags["older-than"]);
    await using sessions = await sessionsFor(invocation);
    const pruned = await sessions.prune({ names, all, olderThanMs, dryRun, force });
    const { removed, worktrees, kept, emptied } = pruned;
    kept.forEach(warnOfKept);
    if (json) printJson({ removed, ...worktreeFields(worktrees, kept) });
    else {
      for (const name of [...removed, ...emptied]) {
        print(printable(`${dryRun ? "would remove" : "removed"} ${name}`));
      }
      worktrees.flatMap((worktree) => removalLines(worktree, dryRun)).forEach(print);
      if ([removed, worktrees, kept, emptied].flat().length === 0) note("Nothing to remove.");
    }
    return names && kept.length > 0 ? 1 : 0;
  },
});
