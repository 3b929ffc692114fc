/** What the API takes and gives. What it gives may gain fields. */
import * as z from "zod";
import { AgentEvent, AgentStatus, DialogRequest } from "../protocol/agent_messages.ts";
import { ActorSchema } from "../protocol/events.ts";
import { TurnEnd } from "../protocol/turn_end.ts";
import { MAX_SIDE } from "../terminal/size.ts";

const Id = z.string().min(1).max(256);
/** A part of a command line or of a path, neither of which can hold a NUL. */
const Argument = z.string().max(100_000).refine((text) => !text.includes("\0"), "holds a NUL");
const Word = Argument.min(1);
const Time = z.number().describe("In milliseconds since 1970.");

/** In a query, `true` or `false`. */
export const Switch = z.stringbool({ truthy: ["true", "1"], falsy: ["false", "0"] }).optional();
/** In a query, a whole number. */
export const Count = z.string().regex(/^\d{1,15}$/, "is not a whole number").transform(Number);
export const Side = Count.pipe(z.number().min(2).max(MAX_SIDE)).optional();

export const Start = z.strictObject({
  name: Word.optional().describe("By default, one made from the directory and the agent."),
  agent: Word.optional().describe("A profile. By default that of 'relaykit new'."),
  model: Word.optional(),
  command: z.array(Argument).max(1000).optional()
    .describe("With `agent`, more arguments for it. Without, a program to run in its place."),
  promptPattern: Word.optional().describe("Recognises the prompt of `command`, to give it turns."),
  cwd: Word.optional().describe("By default, the server's own directory."),
  worktree: z.boolean().optional().describe("Give it a Git worktree and a branch of its own."),
  branch: Word.optional().describe("That worktree's branch."),
  prompt: z.string().regex(/\S/, "is empty").max(1 << 18).optional().describe("Its first prompt."),
});
export type Start = z.infer<typeof Start>;

export const Prompt = z.strictObject({
  text: z.string(),
  id: Id.optional().describe("Sending the same text under the same id again does nothing."),
});

export const Answer = z.strictObject({
  request: Id.describe("The request that was read. If another is open now, nothing is typed."),
  option: Id.describe("An option's id or label, `allow` (once) or `deny`; or several, as `1,3`."),
  text: z.string().optional().describe("For an option that takes text, or a human step's note."),
});

export const Cancel = z.strictObject({
  turn: Id.optional().describe("By default, the one in progress."),
});

export const Problem = z.object({ error: z.string() }).meta({ id: "Error" });

export const Outcome = z.object({
  id: z.string(),
  reason: z.enum(["exited", "stopped", "timeout", "turn"]),
  code: z.int().nullable(),
  signal: z.int().nullable(),
  endedAt: Time,
  error: z.string().optional(),
}).meta({ id: "Outcome" });

export const Session = z.object({
  name: z.string(),
  id: z.string(),
  state: z.enum(["running", "interrupted", "ended"]),
  command: z.array(z.string()),
  cwd: z.string(),
  branch: z.string().optional(),
  step: z.boolean().describe("Whether it is a flow's step."),
  profile: z.string().optional(),
  startedAt: Time,
  since: Time,
  agent: z.optional(AgentStatus),
  request: z.optional(DialogRequest),
  lastSaid: z.string().optional(),
  obstacle: z.object({ kind: z.string(), text: z.string() }).optional(),
  inbox: z.object({ hold: z.boolean(), pending: z.int() }).optional(),
  outcome: Outcome.optional(),
  seq: z.int().describe("The next event comes after this."),
}).meta({ id: "Session" });

export const Listed = z.union([
  Session,
  z.object({ name: z.string(), state: z.literal("damaged"), error: z.string() }),
]).meta({ id: "Listed" });

const { type: _request, kind: _kind, ...ofRequest } = DialogRequest.shape;
export const Request = z.object({
  name: z.string().describe("The session, or the human step, that asks."),
  kind: z.enum(["approval", "dialog", "step"]),
  ...ofRequest,
  askedAt: Time,
}).meta({ id: "Request" });

export const Answered = z.object({
  name: z.string(),
  request: z.string(),
  choice: z.string(),
  waitsForResume: z.boolean().describe("The step's run has no runner to take the answer."),
});

export const Receipt = z.object({ id: z.string(), state: z.string(), duplicate: z.boolean() });
const { type: _end, source, ...ofEnd } = TurnEnd.shape;
export const Reply = z.object({
  ...ofEnd,
  source: z.optional(source),
  timedOut: z.boolean().optional(),
}).meta({ id: "Reply" });

export const Event = z.intersection(
  AgentEvent,
  z.object({ seq: z.int(), at: Time, from: ActorSchema }),
).meta({ id: "Event" });

export const Diff = z.object({
  turns: z.array(
    z.object({ number: z.int(), id: z.string(), prompt: z.string(), from: ActorSchema }),
  ),
  files: z.array(z.object({ path: z.string(), change: z.string() })),
  patch: z.string(),
  notes: z.array(z.string()),
}).meta({ id: "Diff" });

export const Agents = z.object({
  agents: z.array(z.string()).describe("The profiles that are installed."),
  default: z.string().optional(),
  cwd: z.string().describe("Where an agent starts by default."),
});
export type Agents = z.infer<typeof Agents>;

const ofRun = {
  run_id: z.string(),
  name: z.string().optional(),
  status: z.string(),
  started_at_ms: Time,
};

export const RunSummary = z.object({
  ...ofRun,
  steps: z.int(),
  succeeded: z.int(),
  human_intervention: z.boolean(),
  error: z.string().optional().describe("Why its status is `unreadable`."),
}).meta({ id: "RunSummary" });
export type RunSummary = z.infer<typeof RunSummary>;

export const Run = z.object({
  ...ofRun,
  file: z.string(),
  steps: z.array(z.object({
    id: z.string(),
    type: z.string(),
    status: z.string(),
    attempts: z.int(),
    elapsed_ms: z.number(),
    human_intervention: z.boolean(),
    parent: z.string().optional(),
    needs: z.array(z.string()).describe("The steps that it waits for."),
    gate: z.string().optional().describe("The kind of check on its output."),
  })),
}).meta({ id: "Run" });

export const StepDetail = z.object({
  id: z.string(),
  task: z.string().optional().describe("Its command, prompt, instruction or question."),
  when: z.string().optional(),
  gate: z.record(z.string(), z.unknown()).optional(),
  result: z.object({
    completionReason: z.string(),
    output: z.unknown().optional(),
    verification: z.object({ gate: z.string(), verdict: z.enum(["pass", "fail"]) }).optional(),
  }).optional(),
});

export const FleetNews = z.discriminatedUnion("type", [
  z.object({ type: z.literal("sessions"), sessions: z.array(Listed) }),
  z.object({ type: z.literal("session"), session: Listed }),
  z.object({ type: z.literal("removed"), name: z.string() }),
  z.object({ type: z.literal("questions"), questions: z.array(Request) }),
  z.object({ type: z.literal("runs"), runs: z.array(RunSummary) }),
]);

export const TerminalNews = z.discriminatedUnion("type", [
  z.object({ type: z.literal("size"), cols: z.int(), rows: z.int() }),
  z.object({ type: z.literal("end"), reason: z.string() }),
]);
