/** Serves a client of the framed dialect, from its hello to the end of its input. */
import { messageOf } from "../failure.ts";
import { isTyping, KeySplitter } from "../terminal/keys.ts";
import { colouredLines } from "../terminal/paint.ts";
import { pause } from "../wait.ts";
import { AgentRequest } from "../protocol/agent_messages.ts";
import { type Actor, ActorSchema } from "../protocol/events.ts";
import type { Channel } from "../wire/channel.ts";
import { ProtocolError } from "../wire/frames.ts";
import { ClientMessage, type Hello } from "../wire/client_messages.ts";
import type { HostMessage, Refusal } from "../wire/messages.ts";
import { serveAgentRequest } from "./agent_requests.ts";
import { whyNoKeys } from "./answer_gate.ts";
import { MAX_CLIENTS, type Subscriber } from "./clients.ts";
import { DriverTerminal } from "./driver_terminal.ts";
import { Feed, type FeedOptions } from "./feed.ts";
import type { HostContext } from "./context.ts";

/** Pings wait behind a long paste, so a client that is sending one gets pongs unasked. */
const UNASKED_PONG_MS = 1500;
const FULL_RECHECK_MS = 50;
const SCREEN_PART_LENGTH = 1 << 20;

/** Why `hello` cannot be served, if it cannot. Otherwise a writer has been marked. */
export async function refusalOf(
  context: HostContext,
  hello: Hello,
  from: Actor | undefined,
): Promise<Refusal | undefined> {
  const { spec: { name, requireKey }, identity: { id, key, epoch }, clients } = context;
  const refuse = (reason: Refusal["reason"], message: string): Refusal => (
    { type: "refused", reason, message, epoch }
  );
  if (hello.session !== undefined && hello.session !== id) {
    return refuse("session", `another session, "${name}", is on that socket now`);
  }
  if (requireKey && hello.key !== key) {
    return refuse("key", `session "${name}" needs its current key; attach by name or --connection`);
  }
  const forbidden = sendsKeys(hello) && whyNoKeys(context.spec, from);
  if (forbidden) return refuse("agent", forbidden);
  if (!await clients.hasRoom()) {
    return refuse("busy", `session "${name}" has ${MAX_CLIENTS} clients; detach one first`);
  }
  try {
    if (hello.mode !== "view" && !hello.answersOnly) context.markDriven();
  } catch (error) {
    return refuse("mark", `"${name}" can only be viewed: ${messageOf(error)}`);
  }
}

function sendsKeys({ mode, answersOnly, noKeys }: Hello): boolean {
  return mode !== "view" && !answersOnly && !noKeys;
}

function feedOptions(
  { child, identity }: HostContext,
  { mode, resume, window, repaint }: Hello,
): FeedOptions {
  const { output } = child.screen;
  const options = { framed: true, paces: mode !== "view", view: window?.view, repaint };
  if (resume?.epoch === identity.epoch && resume.offset <= output.end) {
    return { ...options, offset: resume.offset };
  }
  // A stream that outlived the last host misses nothing of this one.
  return resume && !window && output.reaches(0) ? { ...options, offset: 0 } : options;
}

export class FramedClient {
  readonly #member: Subscriber;
  readonly #mayWrite: boolean;
  readonly #mayAnswer: boolean;
  /** Whose keys it sends, if it may send any. */
  readonly #typist: Actor | undefined;
  readonly #keys = new KeySplitter();
  /** A driver lifts a hold on the inbox for as long as it is connected. */
  readonly #lease: Disposable | undefined;
  #pongAt = performance.now();
  #detached = false;

  constructor(
    private readonly context: HostContext,
    channel: Channel,
    hello: Hello,
    private readonly from: Actor | undefined,
  ) {
    const { spec: { name, dir }, identity: { id, epoch }, child, clients, delivery } = context;
    this.#mayAnswer = hello.mode !== "view";
    this.#mayWrite = this.#mayAnswer && !hello.answersOnly;
    this.#typist = sendsKeys(hello) ? from ?? { kind: "person" } : undefined;
    const wants = this.#mayWrite ? hello.window?.wants : undefined;
    const shownIn = clients.shownIn.length > 0 ? clients.shownIn : undefined;
    channel.send({ type: "welcome", session: id, epoch, name, dir, shownIn });
    if (wants) clients.resize(wants);
    const feed = hello.output ? new Feed(channel, child, feedOptions(context, hello)) : undefined;
    const { client, agent, inside } = hello;
    const drives = this.#mayWrite && hello.mode === "drive";
    this.#lease = drives && client ? delivery.lease(client, Boolean(hello.resume)) : undefined;
    const terminal = wants && hello.terminal && new DriverTerminal(channel);
    terminal?.learn(hello.terminal!);
    const sshAgent = this.#mayWrite ? hello.sshAgent : undefined;
    this.#member = {
      channel,
      framed: true,
      client,
      feed,
      agent,
      wants,
      terminal,
      sshAgent,
      inside,
    };
    clients.add(this.#member);
    if (!hello.agent) return;
    const events = child.agent?.catchUp() ?? [];
    // The status comes last.
    const status = events.pop();
    events.push(...context.socketPrompts.catchUp());
    if (status) events.push(context.reporter?.status ?? status);
    for (const event of events) this.#tell({ type: "agent", event });
  }

  /** Resolves when the client has detached or stopped sending. */
  async serve(): Promise<void> {
    using _lease = this.#lease;
    const { feed, client } = this.#member;
    // A command that types or cancels, and then leaves, asks for no output and is no driver.
    if (!this.#mayWrite || !feed) return await this.#readFrames();
    this.context.drivers.arrive();
    await this.#readFrames().finally(() => this.context.drivers.leave(client, this.#detached));
  }

  #readFrames(): Promise<void> {
    return this.#member.channel.forEachFrame((frame) => {
      if (frame.type === "input") {
        this.#type(frame.bytes);
        return this.context.keyboard.full ? this.#untilChildReads() : undefined;
      }
      if (frame.type !== "message") throw new ProtocolError("a client sent output");
      // A later release may have messages that this one does not know.
      const message = ClientMessage.safeParse(frame.json).data;
      if (message?.type !== "detach") return Promise.resolve(message && this.#handle(message));
      this.#detached = true;
      return "stop";
    });
  }

  #type(bytes: Uint8Array): void {
    if (!this.#typist) return;
    // A client sends whole keys, so nothing is waited for.
    const keys = this.#keys.push(bytes);
    if (this.#keys.patienceMs !== undefined) keys.push(...this.#keys.flush());
    const { clients, keyboard } = this.context;
    if (keys.some(isTyping)) clients.claimSize(this.#member);
    keyboard.type(
      keys.every(isTyping) ? keys : clients.focus.sift(this.#member, keys),
      this.#typist,
    );
    this.#reassure();
  }

  #reassure(): void {
    if (performance.now() - this.#pongAt > UNASKED_PONG_MS) this.#pong();
  }

  #pong(id?: number): void {
    this.#pongAt = performance.now();
    this.#tell({ type: "pong", id });
  }

  async #untilChildReads(): Promise<void> {
    const { signal } = this.#member.channel;
    while (this.context.keyboard.full && !signal.aborted) {
      this.#reassure();
      await pause(FULL_RECHECK_MS, signal);
    }
  }

  #handle(message: ClientMessage): void | Promise<void> {
    const { clients, delivery } = this.context;
    switch (message.type) {
      case "ping":
        return this.#pong(message.id);
      case "window":
        if (this.#mayWrite) this.#member.wants = message.wants;
        return clients.windowChanged(this.#member, message.view, message.cursorRow);
      case "terminal":
        return clients.terminalReported(this.#member, message);
      case "reading":
        return this.#member.feed?.reading();
      case "cursor":
        return this.#member.feed?.sendCursor();
      case "toggle-hold":
        return this.#mayWrite ? delivery.toggleHold() : undefined;
      case "read":
        return this.#sendScreen(message.scrollback, message.ansi);
      case "agent":
        return this.#askAgent(message.request, message.from);
    }
  }

  async #sendScreen(scrollback: boolean, ansi: boolean): Promise<void> {
    const { screen } = this.context.child;
    await screen.catchUp();
    const all = (ansi ? colouredLines(screen, scrollback) : screen.lines({ scrollback })).join(
      "\n",
    );
    for (let at = 0, more = true; more;) {
      const text = all.slice(at, at += SCREEN_PART_LENGTH);
      more = at < all.length;
      await this.#member.channel.send({ type: "screen", text, more });
    }
  }

  async #askAgent(json: unknown, from: unknown): Promise<void> {
    const request = AgentRequest.safeParse(json).data;
    if (!request) return;
    await serveAgentRequest(this.context, request, {
      mayWrite: this.#mayWrite,
      mayAnswer: this.#mayAnswer,
      // What has been seen to come from an agent cannot be said to come from someone else.
      from: (this.from?.kind === "agent" ? this.from : ActorSchema.safeParse(from).data) ??
        this.from ?? { kind: "script" },
      reply: (event) => this.#tell({ type: "agent", event }),
    });
  }

  #tell(message: HostMessage): void {
    this.context.clients.tell(this.#member, message);
  }
}
