/** Claude Code's transcript. It trails the hooks, but has what they lack, and has it in order. */
import * as z from "../../../deps/zod.ts";

/** What the transcript says of the prompt with the id `prompt`. */
export type Entry =
  & { readonly prompt: string }
  & (
    | { type: "message"; id: string; text: string }
    | { type: "thought"; text: string }
    | { type: "answer"; id: string; model?: string; tokens: number; stopReason: string }
    /** A call has failed or was refused. A refusal fires no hook. */
    | { type: "failedCall"; id: string; output: string }
    /** The user's hooks have all run, and none has sent the model on. */
    | { type: "done" }
    | { type: "interrupted" }
    | { type: "failed"; error: string }
  );

const Text = z.catch(z.string(), "");
const Block = z.object({
  type: z.string(),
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
    message: z.object({ content: Content }),
  }),
  z.object({
    type: z.literal("assistant"),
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
const Subagents = z.object({ isSidechain: z.literal(true) });

/** The name of the model on messages that Claude Code wrote itself. */
const NO_MODEL = "<synthetic>";

function textOf(content: string | readonly { text: string }[]): string {
  return typeof content === "string" ? content : content.map(({ text }) => text).join("");
}

export class ClaudeTranscript {
  #prompt = "";

  /** A rejected prompt has no id here, so it gives an entry of its own. */
  *take(line: unknown): Generator<Entry | { type: "rejected"; at: number; reason: string }> {
    const record = Record.safeParse(line).data;
    if (!record || Subagents.safeParse(line).success) return;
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
        yield { prompt, type: "answer", id, model, tokens, stopReason };
      } else if (stopReason === "refusal") yield { prompt, type: "answer", id, tokens, stopReason };
      if (record.isApiErrorMessage) yield { prompt, type: "failed", error: text };
    } else if (record.promptSubmitEnding) {
      const reason = record.promptSubmitEnding.ending.reason || record.content;
      yield { type: "rejected", at: Date.parse(record.timestamp), reason };
    } else if (record.subtype === "turn_duration") yield { prompt, type: "done" };
  }
}
