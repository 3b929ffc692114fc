/** pi: its own events, which an extension that lasts for one launch writes to a file. */
import { join } from "node:path";
import * as z from "../../../deps/zod.ts";
import {
  type Evidence,
  providerMessage,
  type Signal,
  stopReasonOf,
} from "../../evidence/evidence.ts";
import { Tail } from "../../evidence/tail.ts";
import { writeLaunchFile } from "../../launch/files.ts";
import { CLEARED } from "../../machine/state.ts";
import type { LaunchContext } from "../cli.ts";
import extension from "./extension.js" with { type: "text" };
import { PiUsage, usageOf } from "./usage.ts";

const Text = z.catch(z.string(), "");
const Content = z.union([
  z.string(),
  z.pipe(
    z.array(z.object({ text: Text })),
    z.transform((parts) => parts.map(({ text }) => text).join("")),
  ),
]);
const Message = z.object({
  role: z.enum(["user", "assistant"]),
  content: Content,
  model: Text,
  stopReason: Text,
  errorMessage: Text,
  usage: z.optional(PiUsage),
});
type Message = z.infer<typeof Message>;
const Event = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("session_start"),
    reason: Text,
    cwd: z.string(),
    session: z.string(),
  }),
  z.object({ type: z.literal(["text_delta", "thinking_delta"]), delta: z.string() }),
  z.object({ type: z.literal("message_end"), message: Message, contextSize: z.optional(z.int()) }),
  z.object({
    type: z.literal("tool_execution_start"),
    toolCallId: Text,
    toolName: Text,
    args: z.unknown(),
  }),
  z.object({
    type: z.literal("tool_execution_end"),
    toolCallId: Text,
    isError: z.boolean(),
    result: z.object({ content: Content }),
  }),
  z.object({ type: z.literal("session_compact"), model: Text, usage: PiUsage }),
  z.object({ type: z.literal("verdict"), toolCallId: Text, isAllowed: z.boolean() }),
  z.object({ type: z.literal("agent_settled"), aborted: z.optional(z.boolean()) }),
]);

export class PiEvents {
  #conversation = "";
  #message = crypto.randomUUID();
  /** The messages of the turn in progress that pi has kept. Between turns there is no list. */
  #texts: string[] | undefined;
  #error: string | undefined;
  #wasAborted = false;

  *take(record: unknown): Generator<Signal> {
    const event = Event.safeParse(record).data;
    switch (event?.type) {
      case "session_start":
        this.#conversation = event.session;
        yield { type: "directory", path: event.cwd };
        if (event.reason === "new") yield { type: "conversation", id: CLEARED };
        if (event.reason === "resume") yield { type: "conversation", id: event.session };
        return;
      case "text_delta":
        return yield { type: "text", message: this.#message, text: event.delta };
      case "thinking_delta":
        return yield { type: "thought", text: event.delta };
      case "message_end":
        if (event.message.role === "user") return yield this.#prompt(event.message.content);
        return yield* this.#answer(event.message, event.contextSize);
      case "tool_execution_start":
        return yield {
          type: "tool",
          id: event.toolCallId,
          name: event.toolName,
          input: event.args,
          status: "started",
        };
      case "tool_execution_end": {
        const status = event.isError ? "failed" : "completed";
        return yield { type: "tool", id: event.toolCallId, status, output: event.result.content };
      }
      case "session_compact":
        return yield {
          type: "tokens",
          id: crypto.randomUUID(),
          ...usageOf(event.model, event.usage),
        };
      case "verdict":
        return yield {
          type: "verdict",
          call: event.toolCallId,
          verdict: event.isAllowed ? "allowed" : "denied",
        };
      case "agent_settled": {
        // Older versions say so only in the last message.
        const aborted = event.aborted ?? this.#wasAborted;
        const error = aborted ? undefined : this.#error;
        this.#texts = this.#error = undefined;
        return yield {
          type: "end",
          result: aborted ? "cancelled" : error ? "failed" : "finished",
          error,
        };
      }
    }
  }

  #prompt(text: string): Signal {
    const joins = this.#texts !== undefined;
    this.#texts ??= [];
    return { type: "prompt", text, conversation: this.#conversation, joins };
  }

  *#answer(message: Message, contextSize?: number): Generator<Signal> {
    const { content, model, stopReason, errorMessage, usage } = message;
    const id = this.#message;
    this.#wasAborted = stopReason === "aborted" || /operation was aborted/i.test(errorMessage);
    this.#message = crypto.randomUUID();
    this.#error = stopReason === "error"
      ? providerMessage(errorMessage) || "pi gave no reason"
      : undefined;
    // An answer that has broken off is dropped, and may be asked for again.
    if (content !== "" && !this.#error) this.#texts?.push(content);
    yield { type: "messages", texts: [...this.#texts ?? []] };
    const isRefusal = errorMessage.endsWith("finish_reason: content_filter");
    const reason = isRefusal ? "refusal" : stopReasonOf(stopReason);
    if (!usage || (usage.output === 0 && !reason)) return;
    yield { type: "tokens", id, ...usageOf(model, usage) };
    const tokens = usage.input + usage.cacheWrite + usage.cacheRead + usage.output;
    yield { type: "answer", model, tokens, contextSize, stopReason: reason };
  }
}

export function openPi({ dir }: LaunchContext): Evidence {
  const path = join(dir, "events.jsonl");
  const tail = new Tail(path);
  const events = new PiEvents();
  return {
    launch: { args: ["--extension", writeLaunchFile(dir, "relaykit.js", extension)] },
    origin: path,
    poll: () => tail.read().flatMap((record) => events.take(record)),
  };
}
