/** Serves a client of the plain dialect: `HELLO MODE`, then bare bytes each way. */
import type { Actor } from "../protocol/actor.ts";
import { type Key, KeyReader } from "../terminal/keys.ts";
import { onAbort, pause } from "../wait.ts";
import type { Channel } from "../wire/channel.ts";
import type { AttachMode } from "../wire/messages.ts";
import { whyNoKeys } from "./answer_gate.ts";
import type { Subscriber } from "./clients.ts";
import { Feed } from "./feed.ts";
import type { HostContext } from "./context.ts";

/** A plain client's terminal sees the child's queries. The host has answered, so it must not. */
const REPLY_WINDOW_MS = 5000;
const FULL_RECHECK_MS = 50;

/** Resolves when the client has stopped sending. Its output goes on until the channel closes. */
export async function servePlain(
  context: HostContext,
  channel: Channel,
  mode: AttachMode,
  agent: Actor | undefined,
): Promise<void> {
  const { spec, child, clients } = context;
  if (spec.requireKey || !await clients.hasRoom()) return channel.close();
  if (mode === "drive" && whyNoKeys(spec, agent)) return channel.close();
  if (mode === "drive") context.markDriven();
  const feed = new Feed(channel, child, { framed: false, paces: mode !== "view" });
  const member = { channel, framed: false, feed };
  clients.add(member);
  if (mode === "drive") {
    context.drivers.arrive();
    await drive(context, member).finally(() => context.drivers.leave());
  } else while (await channel.readBytes());
  onAbort(channel.signal, () => channel.close());
  await channel.probe();
}

async function drive(
  { child, keyboard, clients, delivery }: HostContext,
  member: Subscriber,
): Promise<void> {
  const { channel } = member;
  const untilChildReads = async (): Promise<void> => {
    while (keyboard.full && !channel.signal.aborted) await pause(FULL_RECHECK_MS, channel.signal);
  };
  const isSecondAnswer = ({ kind }: Key): boolean =>
    kind === "reply" && performance.now() - child.screen.lastQueryAt < REPLY_WINDOW_MS;
  using _lease = delivery.lease(crypto.randomUUID());
  const reader = new KeyReader((keys) => {
    const fresh = keys.filter((key) => !isSecondAnswer(key));
    keyboard.type(clients.focus.sift(member, fresh), { kind: "person" });
  });
  await channel.forEachChunk((bytes) => {
    reader.push(bytes);
    if (keyboard.full) return untilChildReads();
  });
  reader.end();
}
