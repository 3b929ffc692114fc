/** Reads Codex's rollouts: the conversation's own, and one for each of its subagents. */
import { parseJson } from "../../../bytes.ts";
import * as z from "../../../deps/zod.ts";
import type { TurnEnd } from "../../../protocol/turn_end.ts";
import { isOld, providerMessage, type Signal } from "../../evidence/evidence.ts";

/** While a goal is active, Codex starts the model again within moments of its stop. */
const GOAL_GRACE_MS = 2000;

const STOP_REASONS = new Map<string, TurnEnd["stopReason"]>([["max_output_tokens", "max_tokens"], [
  "content_filter",
  "refusal",
]]);

const Parts = z.array(z.object({ text: z.catch(z.string(), "") }));
const Item = z.discriminatedUnion("type", [
  z.object({ type: z.literal(["UserMessage", "AgentMessage"]), id: z.string(), content: Parts }),
  z.object({ type: z.literal("Reasoning"), summary_text: z.array(z.string()) }),
  z.object({
    type: z.literal(["CommandExecution", "FileChange", "McpToolCall"]),
    id: z.string(),
    status: z.string(),
    exit_code: z.nullish(z.int()),
    aggregated_output: z.nullish(z.string()),
    result: z.catch(z.optional(z.object({ content: Parts })), undefined),
    error: z.catch(z.optional(z.object({ message: z.string() })), undefined),
  }),
]);
const Output = z.union([z.string(), z.pipe(Parts, z.transform(textOf))]);
const Goal = z.object({ goal: z.object({ status: z.string() }) });
const Spawned = z.object({ agent_id: z.string() });
const Window = z.catch(
  z.optional(z.object({ used_percent: z.number(), resets_at: z.number() })),
  undefined,
);
const Payload = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("task_started"),
    turn_attribution: z.optional(z.object({ turn_trigger: z.nullish(z.string()) })),
  }),
  z.object({ type: z.literal("item_completed"), item: Item }),
  z.object({
    type: z.literal(["function_call", "custom_tool_call"]),
    call_id: z.string(),
    name: z.string(),
    arguments: z.optional(z.string()),
    input: z.optional(z.string()),
  }),
  z.object({
    type: z.literal(["function_call_output", "custom_tool_call_output"]),
    call_id: z.string(),
    output: z.catch(Output, ""),
  }),
  z.object({
    type: z.literal("task_complete"),
    error: z.nullish(z.object({ message: z.string(), codex_error_info: z.optional(z.unknown()) })),
  }),
  z.object({ type: z.literal("turn_aborted") }),
  z.object({
    type: z.literal("token_count"),
    info: z.nullish(z.object({
      last_token_usage: z.object({ total_tokens: z.int() }),
      model_context_window: z.nullish(z.int()),
    })),
    rate_limits: z.catch(z.optional(z.object({ primary: Window, secondary: Window })), undefined),
  }),
]);
const Line = z.object({
  type: z.literal(["event_msg", "response_item"]),
  timestamp: z.string(),
  payload: Payload,
});
const Meta = z.object({
  type: z.literal("session_meta"),
  payload: z.object({ id: z.string(), source: z.unknown() }),
});
const Context = z.object({
  type: z.literal("turn_context"),
  timestamp: z.string(),
  payload: z.object({ cwd: z.string() }),
});
const Count = z.catch(z.int(), 0);
const Tokens = z.object({
  type: z.literal("token_usage_record"),
  timestamp: z.string(),
  payload: z.object({
    response_id: z.string(),
    model: z.string(),
    usage: z.object({ input_tokens: Count, cached_input_tokens: Count, output_tokens: Count }),
  }),
});
const AnyLine = z.discriminatedUnion("type", [Line, Context, Tokens]);

type Payload = z.infer<typeof Payload>;

function textOf(parts: z.infer<typeof Parts>): string {
  return parts.map(({ text }) => text).join("");
}

function tokensSignal({ payload }: z.infer<typeof Tokens>): Signal {
  const { response_id: id, model, usage } = payload;
  const { cached_input_tokens: cached, output_tokens: output } = usage;
  return { type: "tokens", id, model, input: usage.input_tokens - cached, cached, output };
}

function toolSignal(payload: Payload): Signal | undefined {
  switch (payload.type) {
    case "function_call":
    case "custom_tool_call": {
      const input = parseJson(payload.arguments ?? "") ?? payload.input;
      return { type: "tool", id: payload.call_id, name: payload.name, status: "started", input };
    }
    case "function_call_output":
    case "custom_tool_call_output": {
      const { call_id: id, output } = payload;
      const failed =
        /aborted by user( after .*)?$|^(unsupported call|failed to parse|collab \w+ failed)/.test(
          output,
        );
      return { type: "tool", id, status: failed ? "failed" : "completed", output };
    }
    case "item_completed": {
      if (!("status" in payload.item)) return undefined;
      const { id, status, aggregated_output, exit_code, result, error } = payload.item;
      const output = aggregated_output ?? (result && textOf(result.content)) ?? error?.message;
      // Without a result here, the call's own output follows.
      if (output === undefined && status === "completed") return undefined;
      if (status === "completed") return { type: "tool", id, status, output };
      const verdict = status === "declined" ? "denied" : exit_code ? "allowed" : undefined;
      return { type: "tool", id, status: "failed", output, verdict };
    }
    default:
      return undefined;
  }
}

/** Follows the turns of all rollouts that one Codex has open. */
export class CodexRollouts {
  readonly #since: number;
  readonly #metas = new Map<string, z.infer<typeof Meta>["payload"]>();
  /** The subagents that are at work for this turn. Codex does not wake the model when they end. */
  readonly #working = new Set<string>();
  readonly #counted = new Set<string>();
  #goalIsActive = false;
  #prompted = false;
  /** When the last of the limits that are used up ends. */
  #resetAt: number | undefined;
  #modelRests = false;

  constructor(since: number) {
    this.#since = since;
  }

  /** Whether a subagent has been started whose rollout has not been read yet. */
  get missesRollout(): boolean {
    const known = new Set(this.#metas.values().map(({ id }) => id));
    return !this.#working.isSubsetOf(known);
  }

  /** Takes a record of the rollout at `path`. One of a `codex exec` that a tool ran says nothing. */
  *take(path: string, record: unknown): Generator<Signal> {
    const meta = this.#metas.get(path) ?? Meta.safeParse(record).data?.payload;
    if (!meta) return;
    const isOpening = !this.#metas.has(path);
    this.#metas.set(path, meta);
    if (meta.source === "exec") return;
    const isSubagents = typeof meta.source !== "string";
    if (isOpening && !isSubagents) yield { type: "conversation", id: meta.id };
    const line = AnyLine.safeParse(record).data;
    if (!line || isOld(line.timestamp, this.#since)) return;
    if (line.type === "token_usage_record") return yield* this.#countOnce(line);
    if (line.type === "turn_context") {
      return isSubagents ? undefined : yield { type: "directory", path: line.payload.cwd };
    }
    const { payload } = line;
    const tool = toolSignal(payload);
    if (tool) yield tool;
    if ("output" in payload) this.#noteResult(parseJson(payload.output));
    const error = payload.type === "task_complete" && !isSubagents ? payload.error : undefined;
    const cutFor = /Incomplete response returned, reason: (\w+)/.exec(error?.message ?? "")?.[1];
    if (cutFor) yield { type: "answer", stopReason: STOP_REASONS.get(cutFor) };
    const signal = isSubagents ? this.#ofSubagent(payload, meta.id) : this.#own(payload, meta.id);
    if (signal) yield signal;
  }

  turnEnded(): void {
    this.#working.clear();
    this.#modelRests = false;
  }

  /** A fork, or a subagent that is given the conversation, may repeat its records. */
  *#countOnce(line: z.infer<typeof Tokens>): Generator<Signal> {
    if (!this.#counted.has(line.payload.response_id)) yield tokensSignal(line);
    this.#counted.add(line.payload.response_id);
  }

  #noteResult(result: unknown): void {
    const goal = Goal.safeParse(result).data?.goal;
    if (goal) this.#goalIsActive = goal.status === "active";
    const spawned = Spawned.safeParse(result).data?.agent_id;
    const isKnown = this.#metas.values().some(({ id }) => id === spawned);
    if (spawned && !isKnown) this.#working.add(spawned);
  }

  #ofSubagent({ type }: Payload, id: string): Signal | undefined {
    if (type === "task_started") this.#working.add(id);
    if (type !== "task_complete" && type !== "turn_aborted") return undefined;
    return this.#working.delete(id) && this.#modelRests ? this.#afterStop() : undefined;
  }

  #afterStop(): Signal {
    if (this.#working.size > 0) return { type: "delegated" };
    if (this.#goalIsActive) return { type: "stop", graceMs: GOAL_GRACE_MS };
    return { type: "end", result: "finished" };
  }

  #own(payload: Payload, conversation: string): Signal | undefined {
    switch (payload.type) {
      case "task_started": {
        const trigger = payload.turn_attribution?.turn_trigger ?? "user";
        this.#modelRests = false;
        this.#prompted = trigger === "goal";
        if (!this.#prompted) return undefined;
        this.#goalIsActive = true;
        const text = "Go on with the goal.";
        return { type: "prompt", text, conversation, joins: true, automatic: true };
      }
      case "item_completed": {
        const { item } = payload;
        if ("status" in item) return undefined;
        if (item.type === "Reasoning") {
          return { type: "thought", text: item.summary_text.join("\n\n") };
        }
        const text = textOf(item.content);
        if (item.type === "AgentMessage") return { type: "text", message: item.id, text };
        const joins = this.#prompted;
        this.#prompted = true;
        return { type: "prompt", text, conversation, joins };
      }
      case "task_complete": {
        const error = payload.error ? providerMessage(payload.error.message) : undefined;
        // A hook of the user's has blocked the prompt, and only the screen has its reason.
        if (!this.#prompted) return { type: "complaint", text: error };
        this.#modelRests = true;
        const isLimit = payload.error?.codex_error_info === "usage_limit_exceeded";
        const limit = isLimit ? { resetAt: this.#resetAt } : undefined;
        return error ? { type: "end", result: "failed", error, limit } : this.#afterStop();
      }
      case "token_count": {
        const resets = Object.values(payload.rate_limits ?? {})
          .flatMap((window) =>
            window && window.used_percent >= 100 ? [window.resets_at * 1000] : []
          );
        this.#resetAt = resets.length > 0 ? Math.max(...resets) : undefined;
        if (!payload.info) return undefined;
        const { last_token_usage: usage, model_context_window: size } = payload.info;
        return { type: "answer", tokens: usage.total_tokens, contextSize: size ?? undefined };
      }
      case "turn_aborted":
        this.#goalIsActive = false;
        return { type: "end", result: "cancelled" };
      default:
        return undefined;
    }
  }
}
