/** Reads the events of OpenCode's server. */
import * as z from "../../../deps/zod.ts";
import { REPORT_GRACE_MS, type Signal, stopReasonOf } from "../../evidence/evidence.ts";
import { limitIn } from "../../evidence/limits.ts";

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
    type: z.literal(["text", "reasoning"]),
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
      metadata: z.catch(z.optional(z.object({ exit: z.nullish(z.int()) })), undefined),
    }),
  }),
]);
const Count = z.catch(z.int(), 0);
const Tokens = z.object({
  total: z.optional(z.int()),
  input: Count,
  output: Count,
  reasoning: Count,
  cache: z.catch(z.object({ read: Count, write: Count }), { read: 0, write: 0 }),
});
const Event = z.discriminatedUnion("type", [
  event("session.created", { info: z.object({ parentID: z.string() }) }),
  event("message.updated", {
    info: z.object({
      id: z.string(),
      role: z.string(),
      summary: z.optional(z.unknown()),
      providerID: z.optional(z.string()),
      modelID: z.optional(z.string()),
      finish: z.optional(z.string()),
      time: z.optional(z.object({ created: z.number() })),
      cost: z.optional(z.number()),
      tokens: z.optional(Tokens),
    }),
  }),
  event("message.part.updated", { part: Part }),
  event("message.part.delta", { partID: z.string(), delta: z.string() }),
  event("permission.asked", { id: z.string(), tool: z.object({ callID: z.string() }) }),
  event("permission.replied", { requestID: z.optional(z.string()), reply: z.string() }),
  event("session.status", {
    status: z.object({
      type: z.string(),
      message: z.catch(z.string(), ""),
      next: z.optional(z.number()),
    }),
  }),
  event("question.rejected", {}),
  event("session.error", {
    error: z.object({ name: z.string(), data: z.object({ message: z.optional(z.string()) }) }),
  }),
  event("session.idle", {}),
]);

type Event = z.infer<typeof Event>;
type Message = Extract<Event, { type: "message.updated" }>["properties"]["info"];

function* tokensOf({ id, finish, modelID: model, tokens, cost }: Message): Generator<Signal> {
  if (!finish || !model || !tokens) return;
  const { input, output, reasoning, cache } = tokens;
  yield {
    type: "tokens",
    id,
    model,
    input: input + cache.write,
    cached: cache.read,
    written: cache.write || undefined,
    output: output + reasoning,
    // It says 0 for a model whose price it does not know.
    dollars: cost || undefined,
  };
}

/** Follows the session in which the last prompt was sent. */
export class OpenCodeEvents {
  contextSizes: ReadonlyMap<string, number> = new Map();
  readonly #thoughts = new Set<string>();
  #lastAnswer: string | undefined;
  readonly #subagents = new Set<string>();
  /** What each message is: a prompt that is still to be told, a reply, or neither. */
  readonly #messages = new Map<string, "prompt" | "reply" | "other">();
  /** How much of each text part has been told. */
  readonly #told = new Map<string, number>();
  /** The call that each open request for a permission is about. */
  readonly #asked = new Map<string, string>();
  readonly #since = Date.now();
  /** The model's last request has failed, and OpenCode waits to try it again. */
  #waitsToRetry = false;
  /** Kilo has a goal, and so sends its model on after the session has gone idle. */
  #hasGoal = false;
  #session: string | undefined;
  #ending: Signal | undefined;

  *take(record: unknown): Generator<Signal> {
    const event = Event.safeParse(record).data;
    if (!event) return;
    const { type, properties } = event;
    if (type === "session.created") this.#subagents.add(properties.sessionID);
    if (type === "message.updated") {
      // A fork tells of each message that it copies.
      const isCopy = (properties.info.time?.created ?? Infinity) < this.#since;
      if (isCopy) return void this.#messages.set(properties.info.id, "other");
      yield* tokensOf(properties.info);
    }
    if (type === "permission.asked") this.#asked.set(properties.id, properties.tool.callID);
    if (type === "permission.replied") yield* this.#verdict(properties.requestID, properties.reply);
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
    if (type === "message.updated") {
      const { id, finish, providerID, modelID, tokens } = properties.info;
      if (!finish || id === this.#lastAnswer || this.#messages.get(id) !== "reply") return;
      this.#lastAnswer = id;
      const model = `${providerID}/${modelID}`;
      const contextSize = this.contextSizes.get(model) || undefined;
      const stopReason = stopReasonOf(finish);
      yield { type: "answer", model, tokens: tokens?.total, contextSize, stopReason };
    } else if (type === "message.part.delta" && this.#told.has(properties.partID)) {
      const { partID, delta } = properties;
      this.#told.set(partID, this.#told.get(partID)! + delta.length);
      yield this.#words(partID, delta);
    } else if (type === "session.status" && properties.status.type !== "idle") {
      const { type, message, next: resetAt } = properties.status;
      const isLimit = type === "retry" && limitIn(message, Date.now());
      if (isLimit) yield { type: "limited", limit: { resetAt, waits: true } };
      else if (this.#waitsToRetry) yield { type: "limited" };
      this.#waitsToRetry = type === "retry";
    } else if (
      type === "question.rejected" ||
      (type === "permission.replied" && properties.reply === "reject")
    ) {
      this.#ending = { type: "end", result: "cancelled" };
    } else if (type === "session.error") {
      const { name, data } = properties.error;
      this.#ending = name === "MessageAbortedError"
        ? { type: "end", result: "cancelled" }
        : { type: "end", result: "failed", error: data.message ?? name };
    } else if (type === "session.idle") {
      // It comes twice after an error.
      this.#session = undefined;
      this.#hasGoal &&= !this.#ending && !this.#waitsToRetry;
      if (this.#hasGoal) return yield { type: "stop", graceMs: REPORT_GRACE_MS };
      // Only a cancel ends the wait for a retry with no error.
      yield this.#ending ?? { type: "end", result: this.#waitsToRetry ? "cancelled" : "finished" };
      this.#waitsToRetry = false;
    }
  }

  *#verdict(request = "", reply: string): Generator<Signal> {
    const call = this.#asked.get(request);
    this.#asked.delete(request);
    if (call) yield { type: "verdict", call, verdict: reply === "reject" ? "denied" : "allowed" };
  }

  #words(part: string, text: string): Signal {
    return this.#thoughts.has(part)
      ? { type: "thought", text }
      : { type: "text", message: part, text };
  }

  *#part(part: z.infer<typeof Part>, session: string): Generator<Signal> {
    if (part.type === "tool") {
      const { status, input, output, error, metadata } = part.state;
      if (!STATUSES[status] || !(session === this.#session || this.#subagents.has(session))) return;
      const { callID: id, tool: name } = part;
      if (status === "completed" && /^goal(_report)?$/.test(name)) this.#hasGoal = name === "goal";
      const ending = status === "completed" && metadata?.exit ? "failed" : STATUSES[status];
      yield { type: "tool", id, name, status: ending, input, output: output ?? error };
    } else if (this.#messages.get(part.messageID) === "prompt") {
      // OpenCode writes such a part itself, as to send the model on after a compaction.
      if (part.synthetic && session === this.#session) return;
      this.#messages.set(part.messageID, "other");
      const joins = session === this.#session;
      if (!joins) {
        this.#told.clear();
        this.#thoughts.clear();
      }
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
      if (part.type === "reasoning") this.#thoughts.add(part.id);
      yield this.#words(part.id, part.text.slice(told));
    }
  }
}
