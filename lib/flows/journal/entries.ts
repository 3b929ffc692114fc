/** What a journal can say. The names of the fields are upstream's. */
import * as z from "../../deps/zod_classic.ts";
import { Usage } from "../../protocol/agent_messages.ts";
import { Checkpoint } from "../../protocol/checkpoint.ts";
import { Cost } from "../../turns/cost.ts";
import { Flow } from "../file/spec.ts";

/** How an attempt ended. */
export const CompletionReason = z.enum([
  "success",
  "verification_failed",
  "timeout",
  /** Someone ran `relaykit stop` on the step. */
  "stopped",
  /** The run was interrupted, which does not use up an attempt. */
  "interrupted",
  /** The step could not be started, or its output could not be read. */
  "error",
  /** Its process is gone and left no outcome. */
  "unknown",
  /** A person refused at a human step. */
  "declined",
  /** It would have waited for a person, in a run that has none. */
  "needs_person",
]);
export type CompletionReason = z.infer<typeof CompletionReason>;

/** The part of an attempt's record that can hold what the step printed. */
export const Product = z.object({
  output: z.unknown().optional(),
  /** Set when this is only the end of what was printed. All of it is in the attempt's directory. */
  output_truncated: z.literal(true).optional(),
  /** The size of the file that holds all of the output, or of stderr, if this is not the same. */
  output_bytes: z.int().optional(),
  stderr_bytes: z.int().optional(),
  /** For a profile, whether the reply is the CLI's own record or was read from the screen. */
  reply_source: z.enum(["exact", "screen"]).optional(),
  stderr_tail: z.string().optional(),
  /** Why the attempt did not succeed. */
  detail: z.string().optional(),
});
export type Product = z.infer<typeof Product>;

/** The checkout that an attempt worked in. */
export const Files = z.object({
  before: Checkpoint,
  after: Checkpoint,
  /** No runner watched it end, so `after` may hold what someone else has done since. */
  inexact: z.literal(true).optional(),
  /** What differs between the two: how many files, the first of them, and a digest of the change. */
  changed: z.object({ count: z.int(), paths: z.array(z.string()), digest: z.string() }).optional(),
});
export type Files = z.infer<typeof Files>;

/** An agent that was started in one directory did its work in another. */
const Move = z.object({ from: z.string(), to: z.string() });
export type Move = z.infer<typeof Move>;

/** Where `--from` begins a run. */
const Rerun = z.object({
  step: z.string(),
  /** The run's worktree that gets the files of `checkpoint`, and the checkout that it is made from. */
  restore: z.object({ worktree: z.string(), checkout: z.string(), checkpoint: Checkpoint })
    .optional(),
});
export type Rerun = z.infer<typeof Rerun>;

export const Completion = Product.extend({
  completionReason: CompletionReason,
  disposition: z.enum(["step_done", "retry", "park"]),
  next_attempt_at_ms: z.number().optional(),
  verification: z.object({ gate: z.string(), verdict: z.enum(["pass", "fail"]) }).optional(),
  human_intervention: z.literal(true).optional(),
  /** Set when the product may echo a person's typing, and so is kept beside the journal. */
  output_withheld: z.literal(true).optional(),
  /** The CLI's id of the conversation that an agent had. */
  conversation: z.string().optional(),
  /** Who answered a human step. */
  answered_by: z.string().optional(),
  /** The run that did the work, if this one took over its result. */
  reused_from: z.string().optional(),
  /** With `reused_from`: the files for which the result was found to stand. */
  reused_on: z.optional(Checkpoint),
  files: Files.optional(),
  moved: Move.optional(),
  /** An agent's tokens by model, if its CLI tells. */
  usage: z.array(Usage).optional(),
  /** Those tokens together, and their price at the time. */
  cost: z.optional(Cost),
});
/** The payload of `step.completed`. */
export type Completion = z.infer<typeof Completion>;

export const Spawn = z.object({
  flow: Flow,
  file: z.string(),
  cwd: z.string(),
  /** The inputs that were given. The others have their defaults. */
  inputs: z.record(z.string(), z.unknown()).optional(),
  /** The run whose finished steps may be taken over. */
  reuse: z.string().optional(),
  from: Rerun.optional(),
});
/** The payload of `run.spawned`. */
export type Spawn = z.infer<typeof Spawn>;

/** What interrupted a run: a signal, or whoever cancelled it. */
const Interruption = z.object({
  signal: z.string().optional(),
  cancelled_by: z.string().optional(),
});
export type Interruption = z.infer<typeof Interruption>;

const AttemptStart = z.object({
  session_id: z.string().optional(),
  /** Why its result in the run that is reused does not stand. */
  not_reused: z.string().optional(),
});

/** The payload of `step.approval`: an option that was chosen in one of an agent's dialogs. */
export const Approval = z.object({
  request: z.string(),
  /** What was asked, in full. Left out if it may echo a person's typing. */
  text: z.string().optional(),
  option: z.string(),
  /** The option's wording, left out like `text`, and what it does, such as `allow_once`. */
  label: z.string().optional(),
  kind: z.string().optional(),
  by: z.string(),
});
export type Approval = z.infer<typeof Approval>;

const RunEnd = z.enum(["success", "step_failed", "declined", "budget_exceeded"]);
/** Why a run came to its end. */
export type RunEnd = z.infer<typeof RunEnd>;

/** What a person can decide about a step that is parked, has failed or was declined. */
export const Decision = z.enum(["rerun", "skip"]);
export type Decision = z.infer<typeof Decision>;

const ofRun = { step_id: z.null(), attempt: z.null() };
const ofStep = { step_id: z.string(), attempt: z.int() };

function entry<Type extends string, Subject extends z.ZodRawShape, Payload extends z.ZodType>(
  type: Type,
  subject: Subject,
  payload: Payload,
) {
  return z.object({ seq: z.int(), entry_type: z.literal(type) }).extend(subject)
    .extend({ at_ms: z.number(), payload });
}

/** One entry of a journal. */
export const Entry = z.discriminatedUnion("entry_type", [
  entry("run.spawned", ofRun, Spawn),
  entry("run.resumed", ofRun, z.object({ allow_human_influenced: z.array(z.string()).optional() })),
  entry("run.interrupted", ofRun, Interruption),
  entry("run.parked", ofRun, z.object({})),
  entry("run.completed", ofRun, z.object({ completionReason: RunEnd })),
  entry("step.attempt.started", ofStep, AttemptStart),
  entry("step.approval", ofStep, Approval),
  entry("step.fanned_out", ofStep, z.object({ items: z.int().min(0) })),
  entry("step.round.started", ofStep, z.object({})),
  entry("step.skipped", ofStep, z.object({})),
  entry("step.completed", ofStep, Completion),
  entry("step.decided", ofStep, z.object({ decision: Decision })),
]);
export type Entry = z.infer<typeof Entry>;

/** The entries of one type. */
export type EntryOf<Type extends Entry["entry_type"]> = Extract<Entry, { entry_type: Type }>;

/** An entry that the journal has yet to number and date. */
export type Draft<E extends Entry = Entry> = E extends Entry ? Omit<E, "seq" | "at_ms"> : never;

/** The subject of an entry that concerns the whole run. */
export const WHOLE_RUN = { step_id: null, attempt: null } as const;
