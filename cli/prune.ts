import { messageOf } from "../lib/failure.ts";
import { sessionNames } from "../lib/client/listing.ts";
import { pruneSession } from "../lib/client/prune.ts";
import { defineCommand, JSON_FLAG } from "./command.ts";
import { print, printJson, warn } from "./print.ts";

export default defineCommand({
  details: "Keeps a session that was only interrupted, since it may be restarted, and one whose\n" +
    "inbox holds messages. Flow runs and an editor's closed sessions are never touched.",
  flags: { all: { help: "Clear those too, and damaged ones: all but the running" }, ...JSON_FLAG },
  examples: ["relaykit prune"],
  async run({ flags, dataDir }): Promise<number> {
    const removed: string[] = [];
    for (const name of sessionNames(dataDir)) {
      try {
        if (await pruneSession(dataDir, name, flags.all)) removed.push(name);
      } catch (error) {
        warn(`kept "${name}": ${messageOf(error)}`);
      }
    }
    if (flags.json) printJson({ removed });
    else for (const name of removed) print(`removed ${name}`);
    return 0;
  },
});
