import { Failure, messageOf } from "../../lib/failure.ts";
import { listRuns, noSuchRun } from "../../lib/flows/journal/stored_run.ts";
import { pruneRun, tidyAfterRuns } from "../../lib/flows/prune.ts";
import type { Kept, RemovedWorktree } from "../../lib/protocol/task_types.ts";
import { defineCommand, JSON_FLAG } from "../command.ts";
import { note, print, printJson } from "../print.ts";
import {
  DRY_RUN_FLAG,
  olderThanFlag,
  removalLines,
  warnOfKept,
  worktreeFields,
} from "../pruning.ts";
import { unlessRefused } from "./refusal.ts";

export default defineCommand({
  operands: ["[RUN...]"],
  details:
    "Removes their journals, outputs, recordings and worktrees. Keeps a run that has a live\n" +
    "process, or a worktree that is in use or has work that exists nowhere else. Ignored files\n" +
    "wait in a trash for 14 days. Exits 1 if a RUN stays.",
  flags: {
    "older-than": { value: "AGE", help: "Only runs that have been still for, say, 12h or 30d" },
    all: { help: "Also interrupted, cancelled and parked runs, and damaged ones" },
    ...DRY_RUN_FLAG,
    force: { help: "Remove each RUN with its unsaved work, and list what that was" },
    ...JSON_FLAG,
  },
  examples: ["relaykit flows prune --older-than 30d", "relaykit flows prune demo"],
  run: ({ operands: named, flags, dataDir }) =>
    unlessRefused(async () => {
      const { all, force, json, "dry-run": dryRun } = flags;
      const options = { olderThanMs: olderThanFlag(flags["older-than"]), all, force, dryRun };
      if (force && named.length === 0) {
        throw new Failure("--force destroys work, so it needs the names of the runs", "usage");
      }
      const runs = listRuns(dataDir);
      const unknown = named.find((id) => !runs.includes(id));
      if (unknown !== undefined) throw noSuchRun(dataDir, unknown);

      const removed: string[] = [], details: RemovedWorktree[] = [], kept: Kept[] = [];
      for (const id of named.length > 0 ? new Set(named) : runs) {
        try {
          const run = await pruneRun(dataDir, id, options);
          details.push(...run.worktrees);
          kept.push(...run.kept);
          if (run.isRemoved) removed.push(id);
          else if (named.length > 0 && run.kept.length === 0) {
            kept.push({ name: id, reason: "it is too recent, is running, or needs --all" });
          }
        } catch (error) {
          kept.push({ name: id, reason: messageOf(error).replace(/^REFUSED \S+ /, "") });
        }
      }
      kept.forEach(warnOfKept);
      if (json) printJson({ removed, ...worktreeFields(details, kept) });
      else {
        for (const id of removed) print(`${dryRun ? "would remove" : "removed"} ${id}`);
        // A worktree that left nothing behind is no news.
        details.map((worktree) => removalLines(worktree, dryRun))
          .filter((lines) => lines.length > 1).flat().forEach(print);
        if (removed.length + kept.length === 0) note("Nothing to remove.");
      }
      if (!dryRun) await tidyAfterRuns(dataDir);
      return named.length > 0 && kept.length > 0 ? 1 : 0;
    }),
});
