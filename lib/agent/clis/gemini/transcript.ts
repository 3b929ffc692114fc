/** Reads Gemini CLI's transcript, in which a message is written again whenever it changes. */
import * as z from "../../../deps/zod.ts";
import type { TurnEnd } from "../../../protocol/turn_end.ts";
import { endsInFailure, isOld, providerMessage, type Signal } from "../../evidence/evidence.ts";

/** Gemini marks no turn's end. A call, which would carry the turn on, follows its message at once. */
const CALL_GRACE_MS = 60;
/** An error may be followed by a retry, or by the model's next words. */
const ERROR_GRACE_MS = 300;
/** The messages of a rewritten history are all written within this time. */
const REWRITE_MS = 1000;
/** Gemini keeps notes for its model as messages of the user's, and asks for no answer to them. */
const NOTES = [
  /^<hook_context>/,
  /^User has manually exited Plan Mode\. Switching to /,
  /^I ran the following shell command:\n```sh\n/,
  /^- \*\*Workspace Directories:\*\*\n/,
  /^Here is (a summary of changes in )?the user's editor context,? (as a|in) JSON /,
];
const STATUSES: Record<string, "completed" | "failed"> = {
  success: "completed",
  error: "failed",
  cancelled: "failed",
};

const Text = z.catch(z.optional(z.string()), undefined);
const Count = z.catch(z.int(), 0);
const Result = z.array(z.object({
  functionResponse: z.optional(z.object({ response: z.object({ output: Text, error: Text }) })),
}));
const Message = z.object({
  id: z.string(),
  timestamp: z.string(),
  type: z.enum(["user", "gemini", "info", "warning", "error"]),
  content: z.union([z.string(), z.array(z.object({ text: z.catch(z.string(), "") }))]),
  model: Text,
  tokens: z.catch(
    z.optional(
      z.object({ total: z.int(), input: Count, output: Count, cached: Count, thoughts: Count }),
    ),
    undefined,
  ),
  thoughts: z.catch(z.array(z.object({ subject: z.string(), description: z.string() })), []),
  toolCalls: z._default(
    z.array(z.object({
      id: z.string(),
      name: z.string(),
      args: z.unknown(),
      status: z.string(),
      resultDisplay: Text,
      result: z.catch(Result, []),
    })),
    [],
  ),
});
type Message = z.infer<typeof Message>;
/** Gemini writes the first before it rewrites its history, and the second after. */
const Restart = z.object({ $set: z.object({ sessionId: z.string() }) });
const Patch = z.object({ $patch: z.object({}) });

/** The tokens and the calls of a message, which a subagent's has too. */
function* workOf({ id, model, tokens, toolCalls }: Message): Generator<Signal> {
  if (model && tokens) {
    const { input, cached, output, thoughts } = tokens;
    yield { type: "tokens", id, model, input: input - cached, cached, output: output + thoughts };
  }
  for (const { id, name, args: input, status, resultDisplay, result } of toolCalls) {
    const response = result[0]?.functionResponse?.response;
    const output = response?.error ?? (resultDisplay || response?.output);
    const call = { type: "tool", id, name, input, output } as const;
    if (name === "run_shell_command" && endsInFailure(response?.output)) {
      yield { ...call, status: "failed", verdict: "allowed" };
    } else {
      const verdict = response?.error?.includes("User denied") ? "denied" : undefined;
      yield { ...call, status: STATUSES[status] ?? "started", verdict };
    }
  }
}

/** The work in a record of a subagent's transcript. Its words are not the reply. */
export function* subagentWork(record: unknown): Generator<Signal> {
  const message = Message.safeParse(record).data;
  if (message) yield* workOf(message);
}

/** The text of a prompt, if `record` is one that was written at `since` or later. */
export function promptIn(record: unknown, since: number): string | undefined {
  const message = Message.safeParse(record).data;
  if (message?.type !== "user" || isOld(message.timestamp, since)) return undefined;
  return typeof message.content === "string" ? message.content : message.content[0]?.text;
}

/**
 * A compaction writes the history again under new ids. The model's messages then come as lists, but
 * the user's look like new prompts, so each is held until it is seen what follows.
 */
export class GeminiTranscript {
  readonly #conversation: string;
  readonly #since: number;
  readonly #seen = new Set<string>();
  #held: { text: string; at: number } | undefined;
  /** The latest message, if it reads like a note. Only an answer would show it to be a prompt. */
  #note: string | undefined;
  #lastPrompt: string | undefined;
  #rewriting = false;
  /** Gemini notes why an answer was cut short before it writes that answer. */
  #stopReason: TurnEnd["stopReason"];

  constructor(conversation: string, since: number) {
    this.#conversation = conversation;
    this.#since = since;
  }

  *take(record: unknown): Generator<Signal> {
    if (Restart.safeParse(record).success) this.#rewriting = true;
    else if (Patch.safeParse(record).success) {
      // A history that ends in a prompt with no answer, as after a cancel, has written that again.
      if (this.#rewriting && this.#held?.text === this.#lastPrompt) this.#held = undefined;
      this.#rewriting = false;
    }
    const message = Message.safeParse(record).data;
    if (!message || isOld(message.timestamp, this.#since)) return;
    if (!this.#seen.has(message.id)) {
      this.#seen.add(message.id);
      yield* this.#first(message);
    }
    yield* workOf(message);
  }

  /** No record has come since the last call, so a prompt that is held is a true one. */
  *settle(now: number): Generator<Signal> {
    if (this.#rewriting && now - (this.#held?.at ?? 0) < REWRITE_MS) return;
    yield* this.#release();
  }

  *#release(): Generator<Signal> {
    const text = this.#held?.text;
    this.#held = undefined;
    if (text === undefined) return;
    this.#rewriting = false;
    this.#stopReason = undefined;
    this.#lastPrompt = text;
    yield { type: "prompt", text, conversation: this.#conversation };
  }

  *#first(message: Message): Generator<Signal> {
    const { id, type, content, timestamp } = message;
    // Later parts of a user's message are the files that it names.
    const text = typeof content === "string" ? content : content[0]?.text ?? "";
    if (type === "user") {
      const isPrompt = text !== "" && !text.startsWith("<session_context>");
      const isNote = NOTES.some((note) => note.test(text));
      this.#note = isNote ? text : undefined;
      if (isPrompt && !isNote) this.#held = { text, at: Date.parse(timestamp) };
      return;
    }
    if (typeof content !== "string") {
      if (content.length > 0) this.#held = this.#note = undefined;
      return;
    }
    if (type === "gemini" && this.#note !== undefined) {
      this.#held ??= { text: this.#note, at: Date.parse(timestamp) };
      this.#note = undefined;
    }
    yield* this.#release();
    if (type === "gemini") {
      for (const { subject, description } of message.thoughts) {
        yield { type: "thought", text: subject ? `**${subject}** ${description}` : description };
      }
      yield { type: "text", message: id, text };
      yield {
        type: "answer",
        model: message.model,
        tokens: message.tokens?.total,
        stopReason: this.#stopReason,
      };
      this.#stopReason = undefined;
      yield { type: "stop", graceMs: CALL_GRACE_MS };
    } else {
      if (/Response truncated due to token/.test(text)) this.#stopReason = "max_tokens";
      if (/Response stopped due to (safety|prohibited)/.test(text)) this.#stopReason = "refusal";
      yield* ownWords(type, text);
    }
  }
}

/** What a line means that Gemini itself has put in the conversation. */
function* ownWords(type: Message["type"], text: string): Generator<Signal> {
  if (text === "Request cancelled.") return yield { type: "end", result: "cancelled" };
  if (text.startsWith("[API Error")) {
    yield { type: "end", result: "failed", error: providerMessage(text) };
  } else if (type === "error" || text.startsWith("Agent execution stopped")) {
    yield { type: "stop", graceMs: ERROR_GRACE_MS, error: text };
  }
  const isReason = type === "error" || /^Agent execution |might exceed the context/.test(text);
  if (isReason) yield { type: "complaint", text };
}
