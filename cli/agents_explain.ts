import { Failure } from "../lib/failure.ts";
import { connectSession, GREETING_TIMEOUT_MS } from "../lib/client/connect.ts";
import { Inbox } from "../lib/store/inbox.ts";
import { isHostAlive } from "../lib/store/lock.ts";
import { findSession } from "../lib/store/record.ts";
import { within } from "../lib/wait.ts";
import { AgentEvent } from "../lib/protocol/agent_messages.ts";
import type { Channel } from "../lib/wire/channel.ts";
import { readFromHost } from "../lib/wire/client.ts";
import { defineCommand, JSON_FLAG } from "./command.ts";
import { print, printJson, table } from "./print.ts";

async function askForFacts(channel: Channel): Promise<Record<string, string> | undefined> {
  channel.send({ type: "agent", request: { type: "explain" } });
  for (let message; (message = await readFromHost(channel));) {
    const event = message.type === "agent" ? AgentEvent.safeParse(message.event).data : undefined;
    if (event?.type === "explanation") return event.facts;
  }
  return undefined;
}

export default defineCommand({
  operands: ["SESSION"],
  details:
    "Shows what the screen was taken for, where the evidence comes from, and what the next\n" +
    "prompt waits for.",
  flags: JSON_FLAG,
  examples: ["relaykit agents explain work"],
  async run({ operands: [name], flags: { json }, dataDir }): Promise<number> {
    const { dir, record } = findSession(dataDir, name);
    if (!record.agent) {
      throw new Failure(`"${name}" has no agent; serve it with --agent or --prompt-pattern`);
    }
    if (!isHostAlive(dir)) {
      throw new Failure(`"${name}" is not running; 'relaykit screen' shows its last screen`);
    }
    const { channel } = await connectSession(dir, { mode: "view" });
    const facts = await within(GREETING_TIMEOUT_MS, askForFacts(channel))
      .finally(() => channel.close());
    if (!facts) throw new Failure(`the host of "${name}" does not answer; try again`);
    using inbox = Inbox.existing(dir);
    if (inbox?.summary().hold) {
      facts.inbox = "on hold, so its messages wait whatever the agent does";
    }
    if (json) printJson(facts);
    else print(table(Object.entries(facts)));
    return 0;
  },
});
