import { findSession } from "../lib/store/record.ts";
import { stopSession } from "../lib/store/stop.ts";
import { describeEnding } from "../lib/wire/messages.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { note, printJson } from "./print.ts";

export default defineCommand({
  operands: ["SESSION"],
  details: "Processes get SIGHUP and SIGTERM, and SIGKILL after 2 s. Returns when they are gone.",
  flags: { ...JSON_FLAG, ...SSH_FLAG },
  examples: ["relaykit stop work"],
  async run({ operands: [name], flags, dataDir }): Promise<number> {
    if (flags.ssh) return (await import("./over_ssh.ts")).runOverSsh("stop", flags, [name]);
    const outcome = await stopSession(findSession(dataDir, name).dir);
    if (flags.json) printJson({ name, ...outcome });
    else if (outcome) note(`${name} ${describeEnding(outcome)}`);
    return 0;
  },
});
