/** What the API takes and gives. What it gives may gain fields. */
import * as z from "zod";
import { RunSummary } from "../flows/views/types.ts";
import { AgentEvent, DialogRequest } from "../protocol/agent_messages.ts";
import { Checkpoint } from "../protocol/checkpoint.ts";
import { Patch } from "../protocol/diff.ts";
import { ActorSchema, Stamp } from "../protocol/events.ts";
import { Outcome } from "../protocol/outcome.ts";
import {
  DamagedSession,
  InboxSummary,
  Message,
  MessageState,
  SessionInfo,
} from "../protocol/session_info.ts";
import { TurnEnd } from "../protocol/turn_end.ts";
import { MAX_SIDE } from "../terminal/size.ts";
import { TurnRecord } from "../turns/record.ts";

const Id = z.string().min(1).max(256);
/** A part of a command line or of a path, neither of which can hold a NUL. */
const Argument = z.string().max(100_000).refine((text) => !text.includes("\0"), "holds a NUL");
export const Word = Argument.min(1);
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
  text: z.string().optional().describe(
    "For an option that takes text; the reason for a refusal; or a human step's note.",
  ),
});

export const Cancel = z.strictObject({
  turn: Id.optional().describe("By default, the one in progress."),
});

export const InboxAction = z.discriminatedUnion("type", [
  z.strictObject({ type: z.enum(["hold", "auto", "flush"]) }),
  z.strictObject({ type: z.enum(["retry", "drop"]), id: Id }),
]);

export const Inbox = z.object({ ...InboxSummary.shape, messages: z.array(Message) });

export const Problem = z.object({
  error: z.string(),
  code: z.string().optional().describe("A cause to act on, such as `already-answered`."),
}).meta({ id: "Error" });

/** The schemas that the library's own types come from, each under the name that it has in OpenAPI. */
const NAMED = { Outcome, Session: SessionInfo, Turn: TurnRecord, Actor: ActorSchema, Checkpoint };
for (const [id, schema] of Object.entries(NAMED)) z.globalRegistry.add(schema, { id });
export { Outcome, SessionInfo as Session, TurnRecord };

export const Started = z.object({ ...SessionInfo.shape, warnings: z.array(z.string()) });
export const Listed = z.union([SessionInfo, DamagedSession]).meta({ id: "Listed" });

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

export const Receipt = z.object({ id: z.string(), state: MessageState, duplicate: z.boolean() });
const { type: _end, source, ...ofEnd } = TurnEnd.shape;
export const Reply = z.object({
  ...ofEnd,
  source: z.optional(source),
  timedOut: z.boolean().optional(),
}).meta({ id: "Reply" });

export const Event = z.intersection(AgentEvent, Stamp).meta({ id: "Event" });

export const Diff = z.object({
  ...Patch.shape,
  turns: z.array(TurnRecord),
  leftOut: z.array(z.string()),
  notes: z.array(z.string()),
}).meta({ id: "Diff" });

export const Agents = z.object({
  agents: z.array(z.string()).describe("The profiles that are installed."),
  default: z.string().optional(),
  cwd: z.string().describe("Where an agent starts by default."),
});
export type Agents = z.infer<typeof Agents>;

export const FleetNews = z.discriminatedUnion("type", [
  z.object({ type: z.literal("sessions"), sessions: z.array(Listed) }),
  z.object({ type: z.literal("session"), session: Listed }),
  z.object({ type: z.literal("removed"), name: z.string() }),
  z.object({ type: z.literal("questions"), questions: z.array(Request) }),
  z.object({ type: z.literal("runs"), runs: z.array(RunSummary) }),
]);

const { reason, code, signal, printed } = Outcome.shape;
export const TerminalNews = z.discriminatedUnion("type", [
  z.object({ type: z.literal("size"), cols: z.int(), rows: z.int() }),
  z.object({ type: z.literal("end"), reason, code, signal, printed }),
]);
