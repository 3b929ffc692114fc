/** Reads the events of OpenCode's server. */
import * as z from "../../../deps/zod.ts";
import { type Signal, stopReasonOf } from "../../evidence/evidence.ts";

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
    }),
  }),
]);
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
      tokens: z.optional(z.object({ total: z.optional(z.int()) })),
    }),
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
  contextSizes: ReadonlyMap<string, number> = new Map();
  readonly #thoughts = new Set<string>();
  #lastAnswer: string | undefined;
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

  #words(part: string, text: string): Signal {
    return this.#thoughts.has(part)
      ? { type: "thought", text }
      : { type: "text", message: part, text };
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
