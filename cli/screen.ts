import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { printJson, write } from "./print.ts";
import { sessionsFor } from "./sessions.ts";

export default defineCommand({
  operands: ["SESSION"],
  details: "A session that has ended shows its last screen.",
  flags: {
    scrollback: { help: "Print the history too" },
    ansi: { help: "Keep the colours" },
    ...JSON_FLAG,
    ...SSH_FLAG,
  },
  examples: ["relaykit screen work", "relaykit screen work --scrollback | grep error"],
  async run(invocation): Promise<number> {
    const { operands: [name], flags } = invocation;
    await using sessions = await sessionsFor(invocation);
    const { scrollback, ansi } = flags;
    const lines = await (await sessions.open(name)).screen({ scrollback, ansi });
    if (flags.json) printJson({ lines });
    else write(lines.map((line) => `${line}\n`).join(""));
    return 0;
  },
});
