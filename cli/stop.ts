import { describeEnding } from "../lib/protocol/session_info.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { note, printJson } from "./print.ts";
import { sessionsFor } from "./sessions.ts";

export default defineCommand({
  operands: ["SESSION"],
  details: "Processes get SIGHUP and SIGTERM, and SIGKILL after 2 s. Returns when they are gone.",
  flags: { ...JSON_FLAG, ...SSH_FLAG },
  examples: ["relaykit stop work"],
  async run(invocation): Promise<number> {
    const { operands: [name], flags } = invocation;
    if (flags.ssh) return (await import("./over_ssh.ts")).runOverSsh("stop", flags, [name]);
    await using sessions = await sessionsFor(invocation);
    const outcome = await (await sessions.open(name)).stop();
    if (flags.json) printJson({ name, ...outcome });
    else note(`${name} ${describeEnding(outcome)}`);
    return 0;
  },
});
