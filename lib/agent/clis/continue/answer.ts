/** One answer of the model's, put together from the chunks that Continue logs. */
import { parseJson } from "../../../bytes.ts";
import * as z from "../../../deps/zod.ts";
import type { PlanEntry } from "../../../protocol/agent_messages.ts";
import { type Signal, stopReasonOf, type ToolSignal } from "../../evidence/evidence.ts";

const Text = z.catch(z.string(), "");
const CallDelta = z.object({
  index: z.optional(z.number()),
  id: Text,
  function: z.optional(z.object({ name: Text, arguments: Text })),
});
const Choice = z.object({
  finish_reason: Text,
  delta: z.prefault(
    z.object({
      content: Text,
      reasoning: Text,
      reasoning_content: Text,
      tool_calls: z.catch(z.array(CallDelta), []),
    }),
    { content: "", reasoning: "", reasoning_content: "", tool_calls: [] },
  ),
});
const Logged = z.object({
  chunk: z.object({
    model: Text,
    choices: z.catch(z.array(Choice), []),
    usage: z.catch(z.optional(z.object({ total_tokens: z.int() })), undefined),
  }),
});
const Counted = z.object({
  chunk: z.object({
    id: z.string(),
    model: z.string(),
    usage: z.object({
      prompt_tokens: z.int(),
      completion_tokens: z.int(),
      prompt_tokens_details: z.nullish(z.object({ cached_tokens: z.nullish(z.int()) })),
    }),
  }),
});
const Checklist = z.object({ checklist: z.string() });

/** A checklist is Markdown, in which an item is either done or not. */
function planOf(input: unknown): PlanEntry[] | undefined {
  const items = Checklist.safeParse(input).data?.checklist.matchAll(/^\s*[-*] \[([ xX])\] (.+)/gm);
  return items?.map(([, mark, text]): PlanEntry => (
    { text, status: mark === " " ? "pending" : "completed" }
  )).toArray();
}

/** What a model call took, if this chunk of its answer says. */
export function* tokensIn(data: unknown): Generator<Signal> {
  const chunk = Counted.safeParse(data).data?.chunk;
  if (!chunk) return;
  const { id, model, usage } = chunk;
  const cached = usage.prompt_tokens_details?.cached_tokens ?? 0;
  const input = usage.prompt_tokens - cached;
  yield { type: "tokens", id, model, input, cached, output: usage.completion_tokens };
}

export class Answer {
  readonly #id = crypto.randomUUID();
  readonly #calls = new Map<string, { name: string; json: string }>();
  readonly #idAt = new Map<number | undefined, string>();
  #summary: Extract<Signal, { type: "answer" }> = { type: "answer" };

  /** What the chunks have said of the model, its usage and why it stopped. */
  get summary(): Extract<Signal, { type: "answer" }> {
    return this.#summary;
  }

  get calls(): ToolSignal[] {
    return [...this.#calls].filter(([, { name }]) => name !== "").map(([id, { name, json }]) => {
      const input = parseJson(json) ?? {};
      const plan = name === "Checklist" ? planOf(input) : undefined;
      return { type: "tool", id, name, input, plan, status: "started" };
    });
  }

  *take(data: unknown): Generator<Signal> {
    const chunk = Logged.safeParse(data).data?.chunk;
    if (!chunk) return;
    const [choice] = chunk.choices;
    this.#summary = {
      type: "answer",
      model: chunk.model || this.#summary.model,
      tokens: chunk.usage?.total_tokens ?? this.#summary.tokens,
      stopReason: stopReasonOf(choice?.finish_reason) ?? this.#summary.stopReason,
    };
    if (!choice) return;
    const { content, reasoning, reasoning_content, tool_calls } = choice.delta;
    const thought = reasoning_content || reasoning;
    if (thought) yield { type: "thought", text: thought };
    if (content) yield { type: "text", message: this.#id, text: content };
    for (const delta of tool_calls) this.#addToCall(delta);
  }

  /** Only the first piece of a call has its id. */
  #addToCall({ index, id: givenId, function: piece }: z.infer<typeof CallDelta>): void {
    const id = givenId || this.#idAt.get(index);
    if (!id) return;
    this.#idAt.set(index, id);
    const { name = "", json = "" } = this.#calls.get(id) ?? {};
    this.#calls.set(id, { name: piece?.name || name, json: json + (piece?.arguments ?? "") });
  }
}
