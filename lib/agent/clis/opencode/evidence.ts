/**
 * OpenCode: the event stream of its own server, on loopback and behind a password made for this
 * launch. A plugin would need no port, but offline it keeps OpenCode from starting.
 */
import { LineStream } from "../../../lines.ts";
import * as z from "../../../deps/zod.ts";
import { messageOf } from "../../../failure.ts";
import { pause } from "../../../wait.ts";
import { parseJson } from "../../tail.ts";
import type { Evidence, Moment, Signal } from "../../evidence/evidence.ts";
import type { LaunchContext } from "../cli.ts";

const HOSTNAME = "127.0.0.1";
const ATTEMPTS = 20;
const RETRY_MS = 250;
/** Prompts wait this long for the stream. After that they go ahead, and the screen is read. */
const CONNECT_MS = 45_000;
const STATUSES: Record<string, "started" | "completed" | "failed"> = {
  running: "started",
  completed: "completed",
  error: "failed",
};

function event<Type extends string, Shape extends z.core.$ZodLooseShape>(type: Type, more: Shape) {
  const properties = z.object({ sessionID: z.string(), ...more });
  return z.object({ type: z.literal(type), properties });
}

const Part = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("text"),
    id: z.string(),
    messageID: z.string(),
    text: z.string(),
    synthetic: z.catch(z.boolean(), false),
  }),
  z.object({
    type: z.literal("tool"),
    callID: z.string(),
    tool: z.string(),
    state: z.object({
      status: z.string(),
      input: z.unknown(),
      output: z.optional(z.string()),
      error: z.optional(z.string()),
    }),
  }),
]);
const Event = z.discriminatedUnion("type", [
  event("session.created", { info: z.object({ parentID: z.string() }) }),
  event("message.updated", {
    info: z.object({ id: z.string(), role: z.string(), summary: z.optional(z.unknown()) }),
  }),
  event("message.part.updated", { part: Part }),
  event("message.part.delta", { partID: z.string(), delta: z.string() }),
  event("permission.replied", { reply: z.literal("reject") }),
  event("question.rejected", {}),
  event("session.error", {
    error: z.object({ name: z.string(), data: z.object({ message: z.optional(z.string()) }) }),
  }),
  event("session.idle", {}),
]);

/** Follows the session in which the last prompt was sent. */
export class OpenCodeEvents {
  readonly #subagents = new Set<string>();
  /** What each message is: a prompt that is still to be told, a reply, or neither. */
  readonly #messages = new Map<string, "prompt" | "reply" | "other">();
  /** How much of each text part has been told. */
  readonly #told = new Map<string, number>();
  #session: string | undefined;
  #ending: Signal | undefined;

  *take(record: unknown): Generator<Signal> {
    const event = Event.safeParse(record).data;
    if (!event) return;
    const { type, properties } = event;
    if (type === "session.created") this.#subagents.add(properties.sessionID);
    // A subagent's words are not the reply, but its calls are approved and shown like any other.
    const isCall = type === "message.part.updated" && properties.part.type === "tool";
    if (this.#subagents.has(properties.sessionID) && !isCall) return;
    if (type === "message.updated" && !this.#messages.has(properties.info.id)) {
      const { id, role, summary } = properties.info;
      this.#messages.set(id, summary ? "other" : role === "user" ? "prompt" : "reply");
    }
    if (type === "message.part.updated") {
      return yield* this.#part(properties.part, properties.sessionID);
    }
    if (properties.sessionID !== this.#session) return;
    if (type === "message.part.delta" && this.#told.has(properties.partID)) {
      const { partID, delta } = properties;
      this.#told.set(partID, this.#told.get(partID)! + delta.length);
      yield { type: "text", message: partID, text: delta };
    } else if (type === "permission.replied" || type === "question.rejected") {
      this.#ending = { type: "end", result: "cancelled" };
    } else if (type === "session.error") {
      const { name, data } = properties.error;
      this.#ending = name === "MessageAbortedError"
        ? { type: "end", result: "cancelled" }
        : { type: "end", result: "failed", error: data.message ?? name };
    } else if (type === "session.idle") {
      // It comes twice after an error.
      this.#session = undefined;
      yield this.#ending ?? { type: "end", result: "finished" };
    }
  }

  *#part(part: z.infer<typeof Part>, session: string): Generator<Signal> {
    if (part.type === "tool") {
      const { status, input, output, error } = part.state;
      if (!STATUSES[status] || !(session === this.#session || this.#subagents.has(session))) return;
      const { callID: id, tool: name } = part;
      yield { type: "tool", id, name, status: STATUSES[status], input, output: output ?? error };
    } else if (this.#messages.get(part.messageID) === "prompt") {
      // OpenCode writes such a part itself, as to send the model on after a compaction.
      if (part.synthetic && session === this.#session) return;
      this.#messages.set(part.messageID, "other");
      const joins = session === this.#session;
      if (!joins) this.#told.clear();
      this.#session = session;
      this.#ending = undefined;
      yield {
        type: "prompt",
        text: part.text,
        conversation: session,
        joins,
        automatic: part.synthetic,
      };
    } else if (session === this.#session && this.#messages.get(part.messageID) === "reply") {
      if (part.synthetic) return;
      // A new part means that the model goes on, after a refusal or an error that was overcome.
      if (!this.#told.has(part.id) && part.text === "") this.#ending = undefined;
      const told = this.#told.get(part.id) ?? 0;
      this.#told.set(part.id, Math.max(told, part.text.length));
      yield { type: "text", message: part.id, text: part.text.slice(told) };
    }
  }
}

class OpenCodeServer implements Evidence {
  readonly launch: Evidence["launch"];
  origin: string;
  connecting = true;
  readonly #port: number;
  readonly #password = crypto.randomUUID();
  readonly #context: LaunchContext;
  readonly #events = new OpenCodeEvents();
  readonly #signals: Signal[] = [];
  readonly #closed = new AbortController();
  #following: Promise<void> | undefined;

  constructor(context: LaunchContext) {
    using probe = Deno.listen({ hostname: HOSTNAME, port: 0 });
    this.#port = probe.addr.port;
    this.#context = context;
    this.origin = `its event stream on ${HOSTNAME}:${this.#port}`;
    this.launch = {
      args: [`--port=${this.#port}`, `--hostname=${HOSTNAME}`],
      env: { OPENCODE_SERVER_USERNAME: "opencode", OPENCODE_SERVER_PASSWORD: this.#password },
    };
  }

  /** Once OpenCode is up the port is its own, so the password goes to nobody else. */
  poll({ up }: Moment): Signal[] {
    if (up) this.#following ??= this.#follow();
    return this.#signals.splice(0);
  }

  close(): void {
    this.#closed.abort();
  }

  async #follow(): Promise<void> {
    const { signal } = this.#closed;
    // Dialling the port itself keeps the password from any HTTP proxy in the environment.
    using client = Deno.createHttpClient({
      proxy: { transport: "tcp", hostname: HOSTNAME, port: this.#port },
    });
    pause(CONNECT_MS, signal).then(() => this.#stopWaiting());
    let fault = "it ended";
    for (let attempt = 0; attempt < ATTEMPTS && !signal.aborted; attempt++) {
      await this.#stream(client).catch((error) => fault = messageOf(error));
      await pause(RETRY_MS, signal);
    }
    this.origin += `, lost: ${fault}`;
    this.#stopWaiting();
  }

  #stopWaiting(): void {
    this.connecting = false;
    this.#context.wake();
  }

  async #stream(client: Deno.HttpClient): Promise<void> {
    const response = await fetch(`http://${HOSTNAME}:${this.#port}/event`, {
      client,
      headers: { authorization: `Basic ${btoa(`opencode:${this.#password}`)}` },
      signal: this.#closed.signal,
    });
    if (!response.ok) throw new Error(`HTTP ${response.status}: ${await response.text()}`);
    const text = response.body!.pipeThrough(new TextDecoderStream());
    for await (const line of text.pipeThrough(new LineStream())) {
      this.#signals.push(...this.#events.take(parseJson(line.replace(/^data:/, ""))));
      if (this.connecting || this.#signals.length > 0) this.#context.wake();
      this.connecting = false;
    }
  }
}

/** With a port of the user's own, the server is theirs, and replies are read from the screen. */
export function openOpenCode(context: LaunchContext): Evidence | undefined {
  const own = context.args.some((arg) => /^(--port|--hostname|--mdns|attach)(=|$)/.test(arg));
  return own ? undefined : new OpenCodeServer(context);
}
