/** What only a live host can do, each asked on a connection of its own. */
import { encode } from "../../bytes.ts";
import { Failure } from "../../failure.ts";
import { exists } from "../../files.ts";
import { AgentEvent, type AgentRequest } from "../../protocol/agent_messages.ts";
import type { Allowance } from "../../protocol/allowance.ts";
import type { Actor } from "../../protocol/events.ts";
import { ringBell } from "../../store/bell.ts";
import { sessionFile } from "../../store/layout.ts";
import { isHostAlive } from "../../store/lock.ts";
import { within } from "../../wait.ts";
import type { Channel } from "../../wire/channel.ts";
import { readFromHost, sendInput } from "../../wire/client.ts";
import type { Hello } from "../../wire/client_messages.ts";
import { connectSession } from "./connect.ts";
import type { Place } from "./read_info.ts";

/** A host that has said nothing for this long is frozen. */
const SILENCE_MS = 10_000;

type Answer = Extract<AgentRequest, { type: "answer" }>;

async function connect(
  { dir, name, id }: Place,
  mode: "view" | "passthrough",
  wants: Pick<Hello, "agent" | "answersOnly" | "noKeys" | "from"> = {},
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
    if (event.type === "rejected") throw new Failure(event.message, "failed", event.code);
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
  using channel = await connect(place, "passthrough", { noKeys: true });
  channel.send({ type: "agent", request: { type: "cancel", turn }, from });
  await confirm(channel, place);
}

export async function sendMode(place: Place, mode: string, from: Actor): Promise<void> {
  using channel = await connect(place, "passthrough", { noKeys: true });
  channel.send({ type: "agent", request: { type: "mode", mode }, from });
  await confirm(channel, place);
}

export async function sendAllowance(place: Place, more: Allowance, from: Actor): Promise<void> {
  using channel = await connect(place, "passthrough", { answersOnly: true });
  channel.send({ type: "agent", request: { ...more, type: "allow" }, from });
  const events = await confirm(channel, place);
  if (!events.some(({ type }) => type === "explanation")) throw olderHost(place.name);
}

export async function sendKeys(place: Place, keys: string, from: Actor): Promise<void> {
  using channel = await connect(place, "passthrough", { from });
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
 * Throws if the host is one of the first release, which cannot be told to look at its inbox.
 * A host that has no bell because of its file system looks unasked.
 */
export function refuseOlderHost({ dir, name }: Place): void {
  if (exists(sessionFile(dir, "launch.json")) || ringBell(dir) || !isHostAlive(dir)) return;
  if (name.includes("/")) return;
  throw olderHost(name);
}

export function olderHost(name: string): Failure {
  return new Failure(
    `the host of "${name}" is from an older relaykit; stop it, then 'relaykit restart ${name}'`,
  );
}
