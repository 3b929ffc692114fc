import { prune } from "../lib/client/prune.ts";
import { durationMs } from "../lib/duration.ts";
import { Failure, messageOf } from "../lib/failure.ts";
import { printable } from "../lib/terminal/printable.ts";
import { defineCommand, JSON_FLAG } from "./command.ts";
import { print, printJson, warn } from "./print.ts";

export default defineCommand({
  details:
    "Removes their history, and their worktrees unless these hold uncommitted or unmerged\n" +
    "work. Keeps a session that was only interrupted, since it may be restarted, and one whose\n" +
    "inbox holds messages. Flow runs have 'flows prune'.",
  flags: {
    "older-than": { value: "AGE", help: "Only those that have been still for, say, 12h or 30d" },
    all: { help: "Also those, damaged ones, an editor's closed ones, and caches" },
    ...JSON_FLAG,
  },
  examples: ["relaykit prune", "relaykit prune --older-than 30d"],
  async run({ flags, dataDir }): Promise<number> {
    const age = flags["older-than"] ?? "0s";
    const olderThanMs = durationMs(age);
    if (olderThanMs === undefined) {
      throw new Failure(`--older-than takes a time such as 12h or 30d, not "${age}"`, "usage");
    }
    const { removed, worktrees, caches } = await prune(dataDir, {
      all: flags.all,
      olderThanMs,
      kept: (name, cause) => warn(`kept "${name}": ${messageOf(cause)}`),
    });
    if (flags.json) printJson({ removed, worktrees: worktrees.length > 0 ? worktrees : undefined });
    else {for (const name of [...removed, ...worktrees, ...caches]) {
        print(printable(`removed ${name}`));
      }}
    return 0;
  },
});
