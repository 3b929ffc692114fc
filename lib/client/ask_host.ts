/** What only a live host can do, each asked on a connection of its own. */
import { encode } from "../bytes.ts";
import { Failure } from "../failure.ts";
import { AgentEvent, type AgentRequest } from "../protocol/agent_messages.ts";
import type { Actor } from "../protocol/events.ts";
import { readConnectionFile } from "../store/connection_file.ts";
import { sessionFile } from "../store/layout.ts";
import { hostHasLeft, isHostAlive } from "../store/lock.ts";
import { readOutcome } from "../store/outcome.ts";
import { within } from "../wait.ts";
import type { Channel } from "../wire/channel.ts";
import { greet, readFromHost, sendInput } from "../wire/client.ts";
import type { Hello } from "../wire/client_messages.ts";
import { connectSession, reachPeer } from "./connect.ts";
import type { Place } from "./read_info.ts";

/** A host that has said nothing for this long is frozen. */
const SILENCE_MS = 10_000;

type Answer = Extract<AgentRequest, { type: "answer" }>;

async function connect(
  { dir, name, id }: Place,
  mode: "view" | "passthrough",
  wants: Pick<Hello, "agent" | "answersOnly"> = {},
): Promise<Channel> {
  if (!isHostAlive(dir)) {
    throw new Failure(`"${name}" is not running; 'relaykit screen' shows its last screen`);
  }
  return (await connectSession(dir, { mode, ...wants, session: id })).channel;
}

/** The agent's next event, or `pong` once the host has dealt with all that was sent before. */
async function nextFrom(channel: Channel, { name }: Place): Promise<AgentEvent | "pong"> {
  for (let message; (message = await within(SILENCE_MS, readFromHost(channel)));) {
    if (message.type === "pong" && message.id !== undefined) return "pong";
    const event = message.type === "agent" && AgentEvent.safeParse(message.event).data;
    if (event) return event;
  }
  throw new Failure(`the host of "${name}" did not answer; see 'relaykit ls', and try again`);
}

/** Resolves once the host has carried out what was sent, and throws if it refused. */
async function confirm(channel: Channel, place: Place): Promise<AgentEvent[]> {
  channel.send({ type: "ping", id: 1 });
  const events = [];
  for (let event; (event = await nextFrom(channel, place)) !== "pong";) {
    if (event.type === "rejected") throw new Failure(event.message);
    events.push(event);
  }
  return events;
}

/** Resolves once this very answer has been typed. */
export async function sendAnswer(place: Place, answer: Answer, from: Actor): Promise<void> {
  using channel = await connect(place, "passthrough", { agent: true, answersOnly: true });
  channel.send({ type: "agent", request: answer, from });
  const seen = await confirm(channel, place);
  for (;;) {
    const event = seen.shift() ?? await nextFrom(channel, place);
    if (event === "pong" || event.type !== "resolved" || event.request !== answer.request) continue;
    if (event.option !== undefined) return;
    throw new Failure("that dialog changed or was closed before the answer was typed");
  }
}

export async function sendCancel(place: Place, turn: string, from: Actor): Promise<void> {
  using channel = await connect(place, "passthrough");
  channel.send({ type: "agent", request: { type: "cancel", turn }, from });
  await confirm(channel, place);
}

export async function sendMode(place: Place, mode: string): Promise<void> {
  using channel = await connect(place, "passthrough");
  channel.send({ type: "agent", request: { type: "mode", mode } });
  await confirm(channel, place);
}

export async function sendKeys(place: Place, keys: string): Promise<void> {
  using channel = await connect(place, "passthrough");
  sendInput(channel, encode(keys));
  await confirm(channel, place);
}

export async function askForExplanation(place: Place): Promise<Record<string, string>> {
  using channel = await connect(place, "view");
  channel.send({ type: "agent", request: { type: "explain" } });
  const events = await confirm(channel, place);
  return events.find((event) => event.type === "explanation")?.facts ?? {};
}

/**
 * A host of the first release has no bell, and from another PID namespace it cannot be signalled.
 * It does look at its inbox when a driver leaves.
 */
export async function ringBySocket({ dir, name, id }: Place): Promise<void> {
  // A driver that says that it resumes takes no lease, so the inbox keeps its mode.
  const resume = { epoch: 0, offset: 0 };
  try {
    const hello = { mode: "drive", client: crypto.randomUUID(), session: id, resume } as const;
    using channel = (await connectSession(dir, hello)).channel;
    await channel.send({ type: "detach" });
  } catch {
    if (await hostHasLeft(dir)) return;
    throw new Failure(`the message is queued, but the host of "${name}" cannot be woken from here`);
  }
}

/** Throws if a host that has lost its lock and has no bell still answers for the session. */
export async function assertNoHiddenHost({ dir, name, id }: Place): Promise<void> {
  if (isHostAlive(dir)) return;
  const file = readConnectionFile(sessionFile(dir, "connection.json"));
  if (file?.session !== id || readOutcome(dir, id)) return;
  using channel = await reachPeer(file.socket).then(({ channel }) => channel, () => undefined);
  const hello = { mode: "view", session: id, key: file.key } as const;
  const answer = channel && await within(SILENCE_MS, greet(channel, hello)).catch(() => undefined);
  if (answer?.type !== "welcome" || isHostAlive(dir)) return;
  throw new Failure(
    `"${name}" still runs, but its lock was deleted, so it cannot be stopped from here; ` +
      "attach to it and end its program",
  );
}
