import { Failure, messageOf } from "../../lib/failure.ts";
import { pruneRun } from "../../lib/flows/prune.ts";
import { durationMs } from "../../lib/duration.ts";
import { listRuns, noSuchRun } from "../../lib/flows/journal/stored_run.ts";
import { defineCommand, JSON_FLAG } from "../command.ts";
import { print, printJson, warn } from "../print.ts";
import { unlessRefused } from "./refusal.ts";

export default defineCommand({
  operands: ["[RUN]"],
  details:
    "Removes their journals, outputs, recordings and worktrees. Keeps a run that has a live\n" +
    "process, or a worktree with uncommitted or unmerged work.",
  flags: {
    "older-than": { value: "AGE", help: "Only runs that have been still for, say, 12h or 30d" },
    all: { help: "Also interrupted and parked runs, and damaged ones" },
    ...JSON_FLAG,
  },
  examples: ["relaykit flows prune --older-than 30d", "relaykit flows prune demo"],
  run: ({ operands: [named], flags, dataDir }) =>
    unlessRefused(async () => {
      const age = flags["older-than"] ?? "0s";
      const olderThanMs = durationMs(age);
      if (olderThanMs === undefined) {
        throw new Failure(`--older-than takes a time such as 12h or 30d, not "${age}"`, "usage");
      }
      const all = listRuns(dataDir);
      if (named !== undefined && !all.includes(named)) throw noSuchRun(dataDir, named);
      const removed: string[] = [];
      for (const id of named === undefined ? all : [named]) {
        try {
          if (await pruneRun(dataDir, id, { olderThanMs, all: flags.all })) removed.push(id);
          else if (named) warn(`kept "${id}": it is too recent, is running, or needs --all`);
        } catch (error) {
          warn(`kept "${id}": ${messageOf(error).replace(/^REFUSED \S+ /, "")}`);
        }
      }
      if (flags.json) printJson({ removed });
      else for (const id of removed) print(`removed ${id}`);
      return named !== undefined && removed.length === 0 ? 1 : 0;
    }),
});
