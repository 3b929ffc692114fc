/** Claude Code's transcript. It trails the hooks, but has what they lack, and has it in order. */
import * as z from "../../../deps/zod.ts";
import type { Limit } from "../../../protocol/turn_end.ts";
import { isOld, type Signal } from "../../evidence/evidence.ts";

/** What the transcript says of the prompt with the id `prompt`. */
export type Entry =
  & { readonly prompt: string }
  & (
    | { type: "message"; id: string; text: string }
    | { type: "thought"; text: string }
    | { type: "answer"; id: string; model?: string; tokens: number; stopReason: string }
    /** The model has made a call, after the words that `text` holds. */
    | { type: "call"; id: string; text: string }
    | { type: "tokens"; signal: Signal }
    /** A call has failed or was refused. A refusal fires no hook. */
    | { type: "failedCall"; id: string; output: string; wasRefused: boolean }
    /** The user's hooks have all run, and none has sent the model on. */
    | { type: "done" }
    | { type: "interrupted" }
    | { type: "failed"; error: string; limit?: Limit }
    /** It will go on by itself when the limit ends. */
    | { type: "waits" }
  );

/** A prompt that a hook has rejected has no id in the transcript. */
export interface Rejection {
  readonly type: "rejected";
  readonly at: number;
  readonly reason: string;
}

const Text = z.catch(z.string(), "");
const Block = z.object({
  type: z.string(),
  id: Text,
  text: Text,
  thinking: Text,
  tool_use_id: Text,
  is_error: z.catch(z.boolean(), false),
  content: z.catch(z.union([z.string(), z.array(z.object({ text: Text }))]), ""),
});
const Content = z.union([z.string(), z.array(Block)]);
const Count = z.catch(z.int(), 0);
const Usage = z.object({
  input_tokens: Count,
  cache_creation_input_tokens: Count,
  cache_read_input_tokens: Count,
  output_tokens: Count,
});
const Record = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("user"),
    promptId: z.string(),
    toolDenialKind: Text,
    message: z.object({ content: Content }),
  }),
  z.object({
    type: z.literal("assistant"),
    quotaLimits: z.catch(z.optional(z.object({ resetsAt: z.number() })), undefined),
    isApiErrorMessage: z.catch(z.boolean(), false),
    message: z.object({
      id: z.string(),
      model: Text,
      content: z.array(Block),
      stop_reason: Text,
      usage: z.catch(z.optional(Usage), undefined),
    }),
  }),
  z.object({
    type: z.literal("system"),
    subtype: z.string(),
    timestamp: z.string(),
    content: Text,
    promptSubmitEnding: z.optional(z.object({ ending: z.object({ reason: Text }) })),
  }),
]);
const Stamp = z.object({ uuid: z.string(), timestamp: z.string() });
const Subagents = z.object({ isSidechain: z.literal(true) });

/** The name of the model on messages that Claude Code wrote itself. */
const NO_MODEL = "<synthetic>";

function textOf(content: string | readonly { text: string }[]): string {
  return typeof content === "string" ? content : content.map(({ text }) => text).join("");
}

/** What a model call took, if `line` records one. Each block of an answer repeats it. */
export function tokensIn(line: unknown): Signal | undefined {
  const record = Record.safeParse(line).data;
  if (record?.type !== "assistant") return undefined;
  const { id, model, usage } = record.message;
  if (!usage || model === NO_MODEL) return undefined;
  const input = usage.input_tokens + usage.cache_creation_input_tokens;
  const { cache_read_input_tokens: cached, output_tokens: output } = usage;
  return {
    type: "tokens",
    id,
    model,
    input,
    cached,
    written: usage.cache_creation_input_tokens || undefined,
    output,
  };
}

export class ClaudeTranscript {
  #prompt = "";
  /** What the model has said in its latest answer since its last call. */
  #words = { message: "", text: "" };
  readonly #since = Date.now();
  readonly #seen = new Set<string>();

  /**
   * Whether `line` is news. A fork copies the earlier records and gives them the id of its own first
   * prompt, and a transcript that moves to a worktree is read again from its start.
   */
  isNew(line: unknown): boolean {
    const stamp = Stamp.safeParse(line).data;
    if (!stamp) return true;
    if (isOld(stamp.timestamp, this.#since) || this.#seen.has(stamp.uuid)) return false;
    this.#seen.add(stamp.uuid);
    return true;
  }

  *take(line: unknown): Generator<Entry | Rejection> {
    const record = Record.safeParse(line).data;
    if (!record || !this.isNew(line)) return;
    const signal = tokensIn(line);
    if (signal) yield { prompt: this.#prompt, type: "tokens", signal };
    if (Subagents.safeParse(line).success) return;
    if (record.type === "user") this.#prompt = record.promptId;
    const prompt = this.#prompt;
    if (record.type === "user") {
      const { content } = record.message;
      for (const block of typeof content === "string" ? [] : content) {
        if (block.is_error) {
          yield {
            prompt,
            type: "failedCall",
            id: block.tool_use_id,
            output: textOf(block.content),
            wasRefused: record.toolDenialKind === "user-rejected",
          };
        } else if (/^\[Request interrupted by user[^\]]*\]$/.test(block.text)) {
          yield { prompt, type: "interrupted" };
        }
      }
    } else if (record.type === "assistant") {
      const { id, model, content, usage = {}, stop_reason: stopReason } = record.message;
      const text = textOf(content);
      const tokens = Object.values<number>(usage).reduce((sum, count) => sum + count, 0);
      if (model !== NO_MODEL) {
        for (const { thinking } of content) yield { prompt, type: "thought", text: thinking };
        if (text) yield { prompt, type: "message", id, text };
        yield* this.#calls(id, content);
        yield { prompt, type: "answer", id, model, tokens, stopReason };
      } else if (stopReason === "refusal") yield { prompt, type: "answer", id, tokens, stopReason };
      const limit = record.quotaLimits && { resetAt: record.quotaLimits.resetsAt * 1000 };
      if (record.isApiErrorMessage) yield { prompt, type: "failed", error: text, limit };
    } else if (record.promptSubmitEnding) {
      const reason = record.promptSubmitEnding.ending.reason || record.content;
      yield { type: "rejected", at: Date.parse(record.timestamp), reason };
    } else if (record.content.includes("set to continue automatically")) {
      yield { prompt, type: "waits" };
    } else if (record.subtype === "turn_duration") yield { prompt, type: "done" };
  }

  *#calls(message: string, content: z.infer<typeof Block>[]): Generator<Entry> {
    if (message !== this.#words.message) this.#words = { message, text: "" };
    for (const { type, id, text } of content) {
      this.#words.text += text;
      if (type !== "tool_use") continue;
      yield { prompt: this.#prompt, type: "call", id, text: this.#words.text };
      this.#words.text = "";
    }
  }
}
