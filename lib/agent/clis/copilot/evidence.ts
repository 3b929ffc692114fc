/** Copilot CLI: its session's event file, which a plugin's hooks name and mark the end in. */
import { join } from "node:path";
import * as z from "../../../deps/zod.ts";
import {
  type Evidence,
  isOld,
  REPORT_GRACE_MS,
  type Signal,
  stopReasonOf,
} from "../../evidence/evidence.ts";
import { HookSpool, writePlugin } from "../../evidence/hooks.ts";
import { Tail } from "../../evidence/tail.ts";
import type { LaunchContext } from "../cli.ts";

function event<Type extends string, Shape extends z.core.$ZodLooseShape>(type: Type, data: Shape) {
  return z.object({
    type: z.literal(type),
    id: z.string(),
    timestamp: z.string(),
    /** A subagent's events have one of these, or both. */
    agentId: z.nullish(z.string()),
    data: z.object({ parentToolCallId: z.nullish(z.string()), ...data }),
  });
}

const Text = z.catch(z.string(), "");
const Event = z.discriminatedUnion("type", [
  event("user.message", { content: z.string(), delivery: z._default(z.string(), "idle") }),
  event("system.notification", { content: z.string(), kind: z.object({ agentId: Text }) }),
  event("assistant.message", { messageId: z.string(), content: z.string(), reasoningText: Text }),
  event("session.usage_record", {
    usage: z.object({
      model: z.string(),
      interactionType: Text,
      inputTokens: z.int(),
      outputTokens: z.int(),
      cacheReadTokens: z.catch(z.int(), 0),
      maxPromptTokens: z.optional(z.int()),
      finishReason: Text,
    }),
  }),
  event("tool.execution_start", {
    toolCallId: z.string(),
    toolName: z.string(),
    arguments: z.optional(z.unknown()),
  }),
  event("tool.execution_complete", {
    toolCallId: z.string(),
    success: z.boolean(),
    shellExecution: z.catch(z.optional(z.object({ exitCode: z.int() })), undefined),
    result: z.optional(z.object({ content: Text })),
    error: z.optional(z.object({ message: Text })),
  }),
  event("permission.completed", { toolCallId: z.string(), result: z.object({ kind: Text }) }),
  event("hook.end", {
    hookType: z.literal(["agentStop", "userPromptSubmitted"]),
    output: z.nullish(z.object({ decision: Text, reason: Text })),
  }),
  event("subagent.started", { executionMode: Text }),
  event("subagent.completed", {}),
  event("subagent.failed", {}),
  event("abort", {}),
  event("session.error", { message: z.string() }),
]);
type Event = z.infer<typeof Event>;
const Hook = z.object({ sessionId: z.string().check(z.regex(/^[\w-]+$/)), cwd: Text });

/** Reads one session's events. Taking a prompt back rewrites the file, so ids are remembered. */
export class CopilotEvents {
  readonly #conversation: string;
  readonly #since: number;
  readonly #seen: Set<string>;
  /** A user's hook has refused the stop, and its reason comes as the next prompt. */
  #sentOn = false;
  /** This turn's subagents: those at work, and those in the background that have not reported. */
  readonly #working = new Set<string>();
  readonly #unreported = new Set<string>();
  #modelRests = false;

  /** `seen` is shared by the sessions of one launch, since a fork repeats its parent's events. */
  constructor(conversation: string, since: number, seen = new Set<string>()) {
    this.#seen = seen;
    this.#conversation = conversation;
    this.#since = since;
  }

  *take(record: unknown): Generator<Signal> {
    const event = Event.safeParse(record).data;
    if (!event || isOld(event.timestamp, this.#since) || this.#seen.has(event.id)) return;
    this.#seen.add(event.id);
    if (event.type === "session.usage_record") {
      const { model, inputTokens, cacheReadTokens: cached, outputTokens: output } =
        event.data.usage;
      yield { type: "tokens", id: event.id, model, input: inputTokens - cached, cached, output };
    }
    const isSubagents = event.agentId || event.data.parentToolCallId;
    if (event.type === "assistant.message" && !isSubagents) {
      yield { type: "thought", text: event.data.reasoningText };
    }
    const signal = toolSignal(event) ?? (isSubagents ? this.#ofSubagent(event) : this.#own(event));
    if (signal) yield signal;
  }

  turnEnded(): void {
    this.#working.clear();
    this.#unreported.clear();
    this.#modelRests = false;
  }

  #ofSubagent({ type, data, agentId }: Event): Signal | undefined {
    if (!agentId) return undefined;
    if (type === "subagent.started" || type === "user.message") {
      this.#working.add(agentId);
      const inBackground = type === "subagent.started" && data.executionMode === "background";
      if (inBackground) this.#unreported.add(agentId);
      return undefined;
    }
    const hasStopped = type === "hook.end"
      ? data.hookType === "agentStop" && data.output?.decision !== "block"
      : ["subagent.completed", "subagent.failed", "abort"].includes(type);
    if (!hasStopped || !this.#working.delete(agentId) || !this.#modelRests) return undefined;
    this.#unreported.add(agentId);
    return this.#afterStop();
  }

  #afterStop(): Signal {
    if (this.#working.size > 0) return { type: "delegated" };
    if (this.#unreported.size > 0) return { type: "stop", graceMs: REPORT_GRACE_MS };
    return { type: "end", result: "finished" };
  }

  #own({ type, data }: Event): Signal | undefined {
    const conversation = this.#conversation;
    switch (type) {
      case "user.message": {
        const joins = this.#sentOn || data.delivery === "steering";
        this.#sentOn = this.#modelRests = false;
        return { type: "prompt", text: data.content, conversation, joins };
      }
      case "system.notification":
        this.#unreported.delete(data.kind.agentId);
        this.#modelRests = false;
        return { type: "prompt", text: data.content, conversation, joins: true, automatic: true };
      case "assistant.message":
        return { type: "text", message: data.messageId, text: data.content };
      case "session.usage_record": {
        const { model, inputTokens, outputTokens, maxPromptTokens, finishReason } = data.usage;
        if (data.usage.interactionType !== "conversation-agent") return undefined;
        const tokens = inputTokens + outputTokens;
        const stopReason = stopReasonOf(finishReason);
        return { type: "answer", model, tokens, contextSize: maxPromptTokens, stopReason };
      }
      case "hook.end": {
        const blocks = data.output?.decision === "block";
        if (data.hookType === "userPromptSubmitted") {
          return blocks ? { type: "complaint", text: data.output?.reason } : undefined;
        }
        this.#sentOn = blocks;
        this.#modelRests = !blocks;
        return blocks ? undefined : this.#afterStop();
      }
      case "abort":
        return { type: "end", result: "cancelled" };
      case "session.error":
        return { type: "end", result: "failed", error: data.message };
      default:
        return undefined;
    }
  }
}

function toolSignal({ type, data }: Event): Signal | undefined {
  if (type === "tool.execution_start") {
    const { toolCallId: id, toolName: name, arguments: input } = data;
    return { type: "tool", id, name, status: "started", input };
  }
  if (type === "permission.completed") {
    const { kind } = data.result;
    const verdict = /^approved/.test(kind) ? "allowed" : /^denied/.test(kind) && "denied";
    return verdict ? { type: "verdict", call: data.toolCallId, verdict } : undefined;
  }
  if (type !== "tool.execution_complete") return undefined;
  const status = data.success && !data.shellExecution?.exitCode ? "completed" : "failed";
  const output = data.result?.content ?? data.error?.message;
  return { type: "tool", id: data.toolCallId, status, output };
}

function eventFile(conversation: string, env: LaunchContext["env"]): string {
  const home = env.COPILOT_HOME || join(env.HOME ?? "/", ".copilot");
  return join(home, "session-state", conversation, "events.jsonl");
}

export function openCopilot({ dir, env }: LaunchContext): Evidence {
  const since = Date.now();
  const spool = new HookSpool(dir);
  const hook = [{ type: "command", bash: spool.command }];
  const plugin = writePlugin(dir, {
    "plugin.json": { name: "relaykit", hooks: "hooks.json" },
    "hooks.json": { version: 1, hooks: { userPromptSubmitted: hook, agentStop: hook } },
  });
  const sessions = new Map<string, { tail: Tail; events: CopilotEvents }>();
  const seen = new Set<string>();
  const fileOf = (id: string): string => eventFile(id, env);
  return {
    launch: { args: [plugin] },
    get origin(): string {
      return [...sessions.keys()].map(fileOf).at(-1) ?? "its event file, not named yet";
    },
    turnEnded: () => sessions.forEach(({ events }) => events.turnEnded()),
    *poll(): Generator<Signal> {
      for (const payload of spool.read()) {
        const { sessionId: id, cwd } = Hook.safeParse(payload).data ?? {};
        if (cwd) yield { type: "directory", path: cwd };
        if (!id || sessions.has(id)) continue;
        sessions.set(id, {
          tail: new Tail(fileOf(id)),
          events: new CopilotEvents(id, since, seen),
        });
      }
      for (const { tail, events } of sessions.values()) {
        for (const record of tail.read()) yield* events.take(record);
      }
    },
  };
}
