/** Kimi Code: the wire files of the session that its screen names. */
import { join } from "node:path";
import * as z from "../../../deps/zod.ts";
import { subdirectories } from "../../../store/layout.ts";
import type { Evidence, PollContext, Signal } from "../../evidence/evidence.ts";
import { Tail } from "../../evidence/tail.ts";
import type { LaunchContext } from "../cli.ts";

const SEARCH_GAP_MS = 200;
const BANNER = /^ │ +Session: +(session_[\da-f-]{36})/;
const MAIN = "main";

const Text = z.catch(z.string(), "");
const Maybe = z.catch(z.optional(z.string()), undefined);
const Step = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("content.part"),
    stepUuid: Text,
    part: z.object({ text: Text, think: Text }),
  }),
  z.object({ type: z.literal("tool.call"), toolCallId: Text, name: Text, args: z.unknown() }),
  z.object({
    type: z.literal("tool.result"),
    toolCallId: Text,
    result: z.object({ output: Maybe, isError: z.optional(z.boolean()) }),
  }),
  z.object({
    type: z.literal("step.end"),
    uuid: Text,
    usage: z.object({
      inputOther: z.int(),
      inputCacheRead: z.int(),
      inputCacheCreation: z.int(),
      output: z.int(),
    }),
  }),
]);
/** What an approval shows of its call, whose own record comes only after the answer. */
const Shown = z.object({
  command: Maybe,
  cwd: Maybe,
  path: Maybe,
  content: Maybe,
  before: Maybe,
  after: Maybe,
  plan: Maybe,
});
const Record = z.intersection(
  z.object({ time: z.number() }),
  z.discriminatedUnion("type", [
    z.object({
      type: z.literal(["turn.prompt", "turn.steer"]),
      input: z.array(z.object({ text: Text })),
      origin: z.object({ kind: Text }),
    }),
    z.object({ type: z.literal("llm.request"), model: Text }),
    z.object({ type: z.literal("context.append_loop_event"), event: Step }),
    z.object({
      type: z.literal("interaction.request"),
      request: z.object({ toolCallId: Text, toolName: z.string(), display: Shown }),
    }),
    z.object({
      type: z.literal("permission.record_approval_result"),
      toolCallId: Text,
      result: z.object({ decision: Text }),
    }),
    z.object({
      type: z.literal("turn.ended"),
      reason: Text,
      error: z.optional(z.object({ message: Text })),
    }),
  ]),
);

/** Reads the wire file of one agent. Of a subagent's, only the calls and the tokens count. */
export class KimiWire {
  readonly #shown = new Set<string>();
  #model = "";

  constructor(
    private readonly conversation: string,
    private readonly isMain: boolean,
    private readonly since: number,
  ) {}

  *take(line: unknown): Generator<Signal> {
    const record = Record.safeParse(line).data;
    if (!record || record.time < this.since) return;
    switch (record.type) {
      case "llm.request":
        this.#model = record.model;
        return;
      case "context.append_loop_event":
        return yield* this.#step(record.event);
      case "interaction.request": {
        const { toolCallId: id, toolName: name, display: { before, after, ...rest } } =
          record.request;
        const edit = name === "Edit" ? { old_string: before, new_string: after } : {};
        const input = JSON.parse(JSON.stringify({ ...rest, ...edit }));
        // With nothing that is known here, the approval must not pass for exact.
        if (Object.keys(input).length === 0) return;
        this.#shown.add(id);
        return yield { type: "tool", id, name, input, status: "started" };
      }
      case "permission.record_approval_result": {
        const verdict = record.result.decision === "approved" ? "allowed" : "denied";
        return yield { type: "verdict", call: record.toolCallId, verdict };
      }
      case "turn.ended": {
        if (!this.isMain) return;
        if (record.reason === "completed") return yield { type: "end", result: "finished" };
        if (record.reason === "cancelled") return yield { type: "end", result: "cancelled" };
        return yield {
          type: "end",
          result: "failed",
          error: record.error?.message ?? record.reason,
        };
      }
      default: {
        if (!this.isMain) return;
        const text = record.input.map(({ text }) => text).join("");
        const automatic = !/^(user|skill)/.test(record.origin.kind);
        const joins = record.type === "turn.steer";
        yield { type: "prompt", text, conversation: this.conversation, joins, automatic };
      }
    }
  }

  *#step(step: z.infer<typeof Step>): Generator<Signal> {
    if (step.type === "content.part" && this.isMain) {
      yield { type: "thought", text: step.part.think };
      yield { type: "text", message: step.stepUuid, text: step.part.text };
    } else if (step.type === "tool.call" && !this.#shown.delete(step.toolCallId)) {
      yield {
        type: "tool",
        id: step.toolCallId,
        name: step.name,
        input: step.args,
        status: "started",
      };
    } else if (step.type === "tool.result") {
      const { isError, output } = step.result;
      yield { type: "tool", id: step.toolCallId, status: isError ? "failed" : "completed", output };
    } else if (step.type === "step.end") {
      const { inputOther, inputCacheCreation, inputCacheRead: cached, output } = step.usage;
      const [model, input] = [this.#model, inputOther + inputCacheCreation];
      yield { type: "tokens", id: step.uuid, model, input, cached, output };
      if (this.isMain) yield { type: "answer", model, tokens: input + cached + output };
    }
  }
}

export function openKimi({ env, conversation: resumed }: LaunchContext): Evidence {
  const sessions = join(env.KIMI_CODE_HOME || join(env.HOME ?? "/", ".kimi-code"), "sessions");
  const since = Date.now();
  const wires = new Map<string, { tail: Tail; wire: KimiWire }>();
  let conversation = resumed;
  let agents: string | undefined;
  let searchedAt = -Infinity;

  function search({ expecting, history }: PollContext): void {
    const named = expecting ? history().findLast((line) => BANNER.test(line)) : undefined;
    const id = BANNER.exec(named ?? "")?.[1] ?? conversation;
    if (id !== conversation || !agents) {
      wires.clear();
      conversation = id;
      const project = subdirectories(sessions).find((name) =>
        subdirectories(join(sessions, name)).includes(id ?? "")
      );
      agents = project && join(sessions, project, id!, "agents");
    }
    for (const name of agents ? subdirectories(agents) : []) {
      if (wires.has(name)) continue;
      const tail = new Tail(join(agents!, name, "wire.jsonl"));
      wires.set(name, { tail, wire: new KimiWire(conversation!, name === MAIN, since) });
    }
  }

  return {
    launch: {},
    get origin(): string {
      return agents ?? "its wire file, not found yet";
    },
    *poll(context: PollContext): Generator<Signal> {
      if (performance.now() - searchedAt > SEARCH_GAP_MS) {
        search(context);
        searchedAt = performance.now();
      }
      for (const { tail, wire } of wires.values()) {
        for (const record of tail.read()) yield* wire.take(record);
      }
    },
  };
}
