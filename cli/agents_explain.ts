import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { print, printJson, table } from "./print.ts";
import { sessionsFor } from "./sessions.ts";

export default defineCommand({
  operands: ["SESSION"],
  details:
    "Shows what the screen was taken for, where the evidence comes from, and what the next\n" +
    "prompt waits for.",
  flags: { ...JSON_FLAG, ...SSH_FLAG },
  examples: ["relaykit agents explain work"],
  async run(invocation): Promise<number> {
    const { operands: [name], flags: { json } } = invocation;
    await using sessions = await sessionsFor(invocation);
    const facts = await (await sessions.open(name)).explain();
    if (json) printJson(facts);
    else print(table(Object.entries(facts)));
    return 0;
  },
});
