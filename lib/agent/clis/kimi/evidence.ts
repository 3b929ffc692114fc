/** Kimi Code: the wire files of the session that its screen names. */
import { basename, join } from "node:path";
import * as z from "../../../deps/zod.ts";
import { subdirectories } from "../../../store/layout.ts";
import {
  type Evidence,
  type PollContext,
  REPORT_GRACE_MS,
  type Signal,
} from "../../evidence/evidence.ts";
import { Tail } from "../../evidence/tail.ts";
import type { LaunchContext } from "../cli.ts";

const SEARCH_GAP_MS = 200;
/** A narrow window cuts the id short. */
const BANNER = /^ │ +Session: +(session_[\da-f-]{8,36})/;
const MAIN = "main";
const STOP_REASONS: Partial<Record<string, "max_tokens" | "refusal">> = {
  max_tokens: "max_tokens",
  filtered: "refusal",
};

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
    finishReason: Text,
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
const Line = z.intersection(
  z.object({ time: z.number() }),
  z.discriminatedUnion("type", [
    z.object({
      type: z.literal(["turn.prompt", "turn.steer"]),
      input: z.array(z.object({ text: Text })),
      origin: z.object({ kind: Text }),
    }),
    z.object({
      type: z.literal("context.append_message"),
      message: z.object({
        content: z.array(z.object({ text: Text })),
        origin: z.object({ blocked: z.literal(true) }),
      }),
    }),
    z.object({ type: z.literal("llm.request"), model: Text }),
    z.object({ type: z.literal(["goal.create", "goal.update", "goal.clear"]), status: Maybe }),
    z.object({
      type: z.literal(["task.started", "task.terminated"]),
      info: z.object({ kind: z.literal("agent"), taskId: Text, detached: z.literal(true) }),
    }),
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
  #hasGoal = false;
  /** The subagents of this turn that are at work in the background. */
  readonly #subagents = new Set<string>();
  /** A subagent has ended since the model was last asked, so its report is still to come. */
  #awaitsReport = false;
  #isAtRest = true;
  /** The model has not been asked since a refusal, as when its plan is turned down. */
  #wasRefused = false;

  constructor(
    private readonly conversation: string,
    private readonly isMain: boolean,
    private readonly since: number,
  ) {}

  *take(line: unknown): Generator<Signal> {
    const record = Line.safeParse(line).data;
    if (!record || record.time < this.since) return;
    switch (record.type) {
      case "llm.request":
        this.#model = record.model;
        this.#awaitsReport = this.#isAtRest = this.#wasRefused = false;
        return;
      case "context.append_message": {
        const text = record.message.content[0]?.text.replace(/<\/?hook_result.*?>/g, "").trim();
        return yield { type: "complaint", text };
      }
      case "goal.create":
      case "goal.update":
      case "goal.clear":
        if (record.status) this.#hasGoal = record.status === "active";
        else if (record.type !== "goal.update") this.#hasGoal = record.type === "goal.create";
        return;
      case "task.started":
        return void this.#subagents.add(record.info.taskId);
      case "task.terminated":
        if (!this.#subagents.delete(record.info.taskId) || !this.isMain) return;
        this.#awaitsReport = true;
        if (this.#isAtRest) yield this.#rest();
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
        this.#wasRefused = verdict === "denied";
        return yield { type: "verdict", call: record.toolCallId, verdict };
      }
      case "turn.ended": {
        if (!this.isMain) return;
        if (record.reason === "completed") return yield this.#rest();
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

  /** Later reports belong to no turn of the past. */
  turnEnded(): void {
    this.#subagents.clear();
  }

  /** The model has stopped. A goal, or the report of a subagent, sends it on. */
  #rest(): Signal {
    this.#isAtRest = true;
    if (this.#wasRefused) return { type: "end", result: "cancelled" };
    if (this.#subagents.size > 0) return { type: "delegated" };
    if (this.#hasGoal || this.#awaitsReport) return { type: "stop", graceMs: REPORT_GRACE_MS };
    return { type: "end", result: "finished" };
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
      const stopReason = STOP_REASONS[step.finishReason];
      if (this.isMain) yield { type: "answer", model, tokens: input + cached + output, stopReason };
    }
  }
}

/** The directory of the session whose id starts with `id`, in whichever project. */
function findSession(sessions: string, id: string): string | undefined {
  return subdirectories(sessions)
    .flatMap((project) =>
      subdirectories(join(sessions, project)).map((name) => join(sessions, project, name))
    )
    .find((path) => basename(path).startsWith(id));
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
    if (id !== undefined && (!agents || !conversation?.startsWith(id))) {
      wires.clear();
      const found = findSession(sessions, id);
      conversation = found ? basename(found) : id;
      agents = found && join(found, "agents");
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
    turnEnded: () => wires.get(MAIN)?.wire.turnEnded(),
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
