/** Codex: the rollout file that its process has open. Hooks would need the user's trust. */
import * as z from "../../../deps/zod.ts";
import { parseJson, Tail } from "../../tail.ts";
import {
  type Evidence,
  isOld,
  type Moment,
  providerMessage,
  type Signal,
} from "../../evidence/evidence.ts";
import { openFiles } from "../../evidence/open_files.ts";

const ROLLOUT = /\/rollout-[^/]*\.jsonl$/;
const SEARCH_GAP_MS = Deno.build.os === "linux" ? 50 : 500;

const Parts = z.array(z.object({ text: z.catch(z.string(), "") }));
const Item = z.discriminatedUnion("type", [
  z.object({ type: z.literal(["UserMessage", "AgentMessage"]), id: z.string(), content: Parts }),
  z.object({
    type: z.literal(["CommandExecution", "FileChange", "McpToolCall"]),
    id: z.string(),
    status: z.string(),
    aggregated_output: z.nullish(z.string()),
  }),
]);
const Payload = z.discriminatedUnion("type", [
  z.object({ type: z.literal("task_started") }),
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
    output: z.catch(z.string(), ""),
  }),
  z.object({
    type: z.literal("task_complete"),
    error: z.nullish(z.object({ message: z.string() })),
  }),
  z.object({ type: z.literal("turn_aborted") }),
]);
const Line = z.object({ timestamp: z.string(), payload: Payload });
const Meta = z.object({
  type: z.literal("session_meta"),
  payload: z.object({ id: z.string(), source: z.unknown() }),
});

/** Reads one rollout. One of a subagent, or of a `codex exec` that a tool ran, says nothing. */
export class CodexRollout {
  readonly #since: number;
  #meta: z.infer<typeof Meta>["payload"] | undefined;
  #prompted = false;

  constructor(since: number) {
    this.#since = since;
  }

  *take(record: unknown): Generator<Signal> {
    this.#meta ??= Meta.safeParse(record).data?.payload;
    if (typeof this.#meta?.source !== "string" || this.#meta.source === "exec") return;
    const line = Line.safeParse(record).data;
    if (!line || isOld(line.timestamp, this.#since)) return;
    const { payload } = line;
    switch (payload.type) {
      case "task_started":
        this.#prompted = false;
        return;
      case "item_completed":
        return yield this.#item(payload.item, this.#meta.id);
      case "function_call":
      case "custom_tool_call": {
        const input = parseJson(payload.arguments ?? "") ?? payload.input;
        return yield {
          type: "tool",
          id: payload.call_id,
          name: payload.name,
          status: "started",
          input,
        };
      }
      case "function_call_output":
      case "custom_tool_call_output": {
        const status = /aborted by user$/.test(payload.output) ? "failed" : "completed";
        return yield { type: "tool", id: payload.call_id, status, output: payload.output };
      }
      case "task_complete":
        return yield payload.error
          ? { type: "end", result: "failed", error: providerMessage(payload.error.message) }
          : { type: "end", result: "finished" };
      case "turn_aborted":
        return yield { type: "end", result: "cancelled" };
    }
  }

  #item(item: z.infer<typeof Item>, conversation: string): Signal {
    if ("status" in item) {
      const status = item.status === "completed" ? "completed" : "failed";
      return { type: "tool", id: item.id, status, output: item.aggregated_output ?? undefined };
    }
    const text = item.content.map((part) => part.text).join("");
    if (item.type === "AgentMessage") return { type: "text", message: item.id, text };
    const joins = this.#prompted;
    this.#prompted = true;
    return { type: "prompt", text, conversation, joins };
  }
}

export function openCodex(): Evidence {
  const since = Date.now();
  const rollouts = new Map<string, { tail: Tail; rollout: CodexRollout }>();
  let searchedAt = -Infinity;
  return {
    launch: {},
    get origin(): string {
      return [...rollouts.keys()].at(-1) ?? "its rollout, not found yet";
    },
    *poll({ pid, expecting }: Moment): Generator<Signal> {
      if (expecting && performance.now() - searchedAt > SEARCH_GAP_MS) {
        for (const path of openFiles(pid)) {
          if (!ROLLOUT.test(path) || rollouts.has(path)) continue;
          rollouts.set(path, { tail: new Tail(path), rollout: new CodexRollout(since) });
        }
        searchedAt = performance.now();
      }
      for (const { tail, rollout } of rollouts.values()) {
        for (const record of tail.read()) yield* rollout.take(record);
      }
    },
  };
}
