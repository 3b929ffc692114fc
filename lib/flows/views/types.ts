/** What a run looks like from outside. The command line, the library and the API all give these. */
import * as z from "../../deps/zod_classic.ts";
import type { Question } from "../../store/questions.ts";
import { Cost } from "../../turns/cost.ts";
import { Verification } from "../file/spec_gates.ts";
import { Completion, CompletionReason, type Entry } from "../journal/entries.ts";

const Standing = z.enum([
  "running",
  "interrupted",
  "cancelled",
  "parked",
  "succeeded",
  "failed",
  "declined",
  "budget_exceeded",
]).describe("A run whose runner has died is `interrupted`.");

const StepType = z.enum(["deterministic", "llm", "agent", "human", "loop", "group"]);

const AttemptSummary = z.object({
  attempt: z.int().describe("From 1. It is 0 for a result that was reused."),
  result: CompletionReason,
  elapsed_ms: z.number(),
  exit_code: z.int().optional(),
  reason: z.string().optional().describe("Why it did not succeed, on one line."),
});

export const StepStatus = z.object({
  id: z.string(),
  type: StepType,
  status: z.enum([
    "pending",
    "running",
    "succeeded",
    "failed",
    "parked",
    "skipped",
    "declined",
    "unsettled",
    "waiting",
    "blocked",
    "interrupted",
  ]).describe(
    "`unsettled`: it has ended, with no runner alive to journal that. `waiting`: for a person's " +
      "answer. A loop, group or fan-out is `blocked` by a step in it, or `interrupted` with its run.",
  ),
  attempts: z.int().describe("For a loop, its rounds."),
  elapsed_ms: z.number(),
  human_intervention: z.boolean(),
  parent: z.string().optional().describe("The loop, group or fan-out that it is in."),
  needs: z.array(z.string()).describe("The steps that it waits for."),
  gate: z.string().optional().describe("The kind of check on its output."),
  max_rounds: z.int().optional(),
  items: z.int().optional().describe("For a fan-out, how many items it has."),
  item: z.string().optional().describe("For one of those items, the start of its value."),
  exit_code: z.int().optional().describe("Of a command. With `onNonZero: record` it may be any."),
  reason: z.string().optional().describe("Why it failed, was declined or is parked."),
  history: z.array(AttemptSummary).describe("Every attempt that has ended."),
  socket: z.string().optional().describe("Of a live agent."),
  attention: z.string().optional().describe("Why a live agent needs a person."),
  held: z.string().optional().describe("What else keeps its step open, such as a driver."),
  question: z.object({ request: z.string(), question: z.string(), choices: z.array(z.string()) })
    .optional(),
  needs_decision: z.literal(true).optional().describe("`--decide` can be given for it."),
  reused_from: z.string().optional(),
  directory: z.string().optional().describe("Where its agent worked, if not where it was started."),
}).meta({ id: "StepStatus" });
/** One step of a {@linkcode RunStatus}. */
export type StepStatus = z.infer<typeof StepStatus>;

const ofRun = {
  run_id: z.string(),
  name: z.string().optional(),
  file: z.string(),
  started_at_ms: z.number(),
  signal: z.string().optional().describe("The signal that interrupted it."),
  needs_person: z.array(z.string()).describe("The steps that wait for a person."),
};

export const RunStatus = z.object({
  ...ofRun,
  status: Standing,
  cancelled_by: z.string().optional(),
  steps: z.array(StepStatus).describe("Each loop, group or fan-out is followed by its own steps."),
  worktrees: z.string().optional().describe("The directory of its worktrees, if it has made any."),
}).meta({ id: "Run" });
/** Where a run and each of its steps stand. `flows status RUN --json` prints this. */
export type RunStatus = z.infer<typeof RunStatus>;

export const RunSummary = z.object({
  ...ofRun,
  status: z.union([Standing, z.literal("unreadable")]),
  steps: z.int(),
  succeeded: z.int(),
  human_intervention: z.boolean(),
  error: z.string().optional().describe("Why it is `unreadable`."),
}).meta({ id: "RunSummary" });
/** A row of the list of runs. */
export type RunSummary = z.infer<typeof RunSummary>;

export const StepDetail = z.object({
  id: z.string(),
  type: StepType,
  task: z.string().optional().describe("Its command, prompt, instruction or question."),
  when: z.string().optional(),
  gate: Verification.optional(),
  result: Completion.optional().describe("Of the latest attempt that has ended."),
  attempts: z.array(z.object({
    attempt: z.int(),
    result: Completion.optional().describe("Absent while it is under way."),
    text: z.string().describe("Its output as a person reads it, or the end of a long one."),
    stderr: z.string(),
    file: z.string().optional().describe("Holds all the output, if `text` is only its end."),
  })),
}).meta({ id: "StepDetail" });
/** What a step is to do, and what came of each attempt. */
export type StepDetail = z.infer<typeof StepDetail>;

const ComparedStep = z.object({
  ...StepStatus.pick({
    status: true,
    exit_code: true,
    elapsed_ms: true,
    human_intervention: true,
    reused_from: true,
    item: true,
  }).shape,
  output: z.string().describe("As a person reads it, or the end of a long one."),
  files_changed: z.int().optional().describe("Absent if no checkpoints were taken round it."),
  files: z.array(z.string()).describe("The first of those files."),
  /** Of all its attempts. Absent if no CLI has told. */
  cost: z.optional(Cost),
});
/** One step, in one of two runs that are compared. */
export type ComparedStep = z.infer<typeof ComparedStep>;

export const Comparison = z.object({
  a: RunSummary,
  b: RunSummary,
  steps: z.array(z.object({
    id: z.string(),
    differs: z.array(z.enum(["result", "output", "files", "mark"])),
    a: ComparedStep.optional(),
    b: ComparedStep.optional(),
    patch: z.string().optional().describe("From the files that it left in `a` to those in `b`."),
  })).describe("Those that differ come first. Otherwise they are in the order in which they ran."),
}).meta({ id: "Comparison" });
/** Two runs, step by step. */
export type Comparison = z.infer<typeof Comparison>;

/** An entry of the journal, with what it takes to put it into words. */
export interface JournalEvent {
  readonly type: "entry";
  readonly entry: Entry;
  /** The step that it is about. `item` names its item, and `when` is its condition in words. */
  readonly step?: Pick<StepStatus, "id" | "type" | "item"> & { readonly when?: string };
  /** With `step.completed`, that attempt, with any output that is kept beside the journal. */
  readonly ended?: StepDetail["attempts"][number] & { readonly elapsed_ms: number };
  /** With the start of an agent's attempt, the path of its recording. */
  readonly recording?: string;
}

/** Something that whoever attends a run wants to know. */
export type RunEvent =
  | JournalEvent
  /** An attempt that an earlier runner began is taken over. */
  | { type: "adopted"; step: string; attempt: number; sinceMs: number }
  /** An agent step can be attached to. */
  | { type: "pty"; step: string; socket: string }
  /** An agent waits for a person or, with no `reason`, has stopped waiting. */
  | { type: "attention"; step: string; reason?: string; hasOptions?: boolean }
  /** Something else holds an agent step up, such as its driver, or has stopped doing so. */
  | { type: "waiting"; step: string; reason?: string }
  /** A human step waits for its answer. It is not new if an earlier runner asked it. */
  | { type: "question"; step: string; question: Question; isNew: boolean }
  | { type: "warning"; step: string; message: string }
  /** Something about the run as a whole. */
  | { type: "note"; message: string };

/** A piece of what a step prints. */
export interface OutputChunk {
  readonly attempt: number;
  readonly stream: "stdout" | "stderr";
  readonly bytes: Uint8Array;
}

const Fault = z.object({
  file: z.string(),
  line: z.int(),
  column: z.int(),
  field: z.string(),
  message: z.string(),
});

export const CheckedFlow = z.object({
  error: z.string().optional().describe("Why it cannot run, if it cannot."),
  faults: z.array(Fault),
  warnings: z.array(Fault),
  name: z.string().optional(),
  description: z.string().optional(),
  steps: z.array(z.string()),
  inputs: z.array(z.object({
    name: z.string(),
    description: z.string().optional(),
    default: z.string().optional().describe("As text. Without one, the input must be given."),
  })),
}).meta({ id: "CheckedFlow" });
/** What a flow file holds, or what is wrong with it. */
export type CheckedFlow = z.infer<typeof CheckedFlow>;
