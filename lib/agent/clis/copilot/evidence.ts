/** Copilot CLI: its session's event file, which a plugin's hooks name and mark the end in. */
import { join } from "node:path";
import * as z from "../../../deps/zod.ts";
import { Tail } from "../../tail.ts";
import { type Evidence, isOld, type Signal } from "../../evidence/evidence.ts";
import { HookSpool, writePlugin } from "../../evidence/hooks.ts";
import type { LaunchContext } from "../cli.ts";

function event<Type extends string, Shape extends z.core.$ZodLooseShape>(type: Type, data: Shape) {
  return z.object({
    type: z.literal(type),
    id: z.string(),
    timestamp: z.string(),
    /** A subagent's events have these. They are not the turn's. */
    agentId: z.optional(z.null()),
    data: z.object({ parentToolCallId: z.optional(z.null()), ...data }),
  });
}

const Event = z.discriminatedUnion("type", [
  event("user.message", { content: z.string(), delivery: z._default(z.string(), "idle") }),
  event("assistant.message", { messageId: z.string(), content: z.string() }),
  event("tool.execution_start", {
    toolCallId: z.string(),
    toolName: z.string(),
    arguments: z.optional(z.unknown()),
  }),
  event("tool.execution_complete", {
    toolCallId: z.string(),
    success: z.boolean(),
    result: z.optional(z.object({ content: z.catch(z.string(), "") })),
  }),
  event("hook.end", {
    hookType: z.literal("agentStop"),
    output: z.nullish(z.object({ decision: z.optional(z.string()) })),
  }),
  event("abort", {}),
  event("session.error", { message: z.string() }),
]);
const Hook = z.object({ sessionId: z.string().check(z.regex(/^[\w-]+$/)) });

/** Reads one session's events. Taking a prompt back rewrites the file, so ids are remembered. */
export class CopilotEvents {
  readonly #conversation: string;
  readonly #since: number;
  readonly #seen = new Set<string>();
  /** A user's hook has refused the stop, and its reason comes as the next prompt. */
  #sentOn = false;

  constructor(conversation: string, since: number) {
    this.#conversation = conversation;
    this.#since = since;
  }

  *take(record: unknown): Generator<Signal> {
    const event = Event.safeParse(record).data;
    if (!event || isOld(event.timestamp, this.#since) || this.#seen.has(event.id)) return;
    this.#seen.add(event.id);
    const sentOn = event.type === "hook.end" && event.data.output?.decision === "block";
    if (!sentOn) yield this.#signal(event);
    this.#sentOn = sentOn;
  }

  #signal({ type, data }: z.infer<typeof Event>): Signal {
    switch (type) {
      case "user.message": {
        const joins = this.#sentOn || data.delivery === "steering";
        return { type: "prompt", text: data.content, conversation: this.#conversation, joins };
      }
      case "assistant.message":
        return { type: "text", message: data.messageId, text: data.content };
      case "tool.execution_start": {
        const { toolCallId: id, toolName: name, arguments: input } = data;
        return { type: "tool", id, name, status: "started", input };
      }
      case "tool.execution_complete": {
        const status = data.success ? "completed" : "failed";
        return { type: "tool", id: data.toolCallId, status, output: data.result?.content };
      }
      case "hook.end":
        return { type: "end", result: "finished" };
      case "abort":
        return { type: "end", result: "cancelled" };
      case "session.error":
        return { type: "end", result: "failed", error: data.message };
    }
  }
}

export function openCopilot({ dir, env }: LaunchContext): Evidence {
  const since = Date.now();
  const root = join(env.COPILOT_HOME || join(env.HOME ?? "/", ".copilot"), "session-state");
  const spool = new HookSpool(dir);
  const hook = [{ type: "command", bash: spool.command }];
  const plugin = writePlugin(dir, {
    "plugin.json": { name: "relaykit", hooks: "hooks.json" },
    "hooks.json": { version: 1, hooks: { userPromptSubmitted: hook, agentStop: hook } },
  });
  const sessions = new Map<string, { tail: Tail; events: CopilotEvents }>();
  const fileOf = (id: string): string => join(root, id, "events.jsonl");
  return {
    launch: { args: [plugin] },
    get origin(): string {
      return [...sessions.keys()].map(fileOf).at(-1) ?? "its event file, not named yet";
    },
    *poll(): Generator<Signal> {
      for (const payload of spool.read()) {
        const id = Hook.safeParse(payload).data?.sessionId;
        if (!id || sessions.has(id)) continue;
        sessions.set(id, { tail: new Tail(fileOf(id)), events: new CopilotEvents(id, since) });
      }
      for (const { tail, events } of sessions.values()) {
        for (const record of tail.read()) yield* events.take(record);
      }
    },
  };
}
