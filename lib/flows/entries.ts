/** What a journal can say. The names of the fields are upstream's. */
import * as z from "zod";
import { Flow } from "./spec.ts";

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
]);
export type CompletionReason = z.infer<typeof CompletionReason>;

/** The part of an attempt's record that can hold what the step printed. */
export const Product = z.object({
  output: z.unknown().optional(),
  /** Set when the output is only the end of what was printed. */
  output_truncated: z.literal(true).optional(),
  /** For a profile, whether the reply is the CLI's own record or was read from the screen. */
  reply_source: z.enum(["exact", "screen"]).optional(),
  stderr_tail: z.string().optional(),
  /** Why the attempt did not succeed. */
  detail: z.string().optional(),
});
export type Product = z.infer<typeof Product>;

const Completion = Product.extend({
  completionReason: CompletionReason,
  disposition: z.enum(["step_done", "retry", "park"]),
  next_attempt_at_ms: z.number().optional(),
  verification: z.object({ gate: z.string(), verdict: z.enum(["pass", "fail"]) }).optional(),
  human_intervention: z.literal(true).optional(),
  /** Set when the product may echo a person's typing, and so is kept beside the journal. */
  output_withheld: z.literal(true).optional(),
});
/** The payload of `step.completed`. */
export type Completion = z.infer<typeof Completion>;

/** What a person can decide about a step that is parked or has failed. */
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
  entry("run.spawned", ofRun, z.object({ flow: Flow, file: z.string(), cwd: z.string() })),
  entry("run.resumed", ofRun, z.object({ allow_human_influenced: z.array(z.string()).optional() })),
  entry("run.interrupted", ofRun, z.object({})),
  entry("run.parked", ofRun, z.object({})),
  entry("run.completed", ofRun, z.object({ completionReason: z.enum(["success", "step_failed"]) })),
  entry("step.attempt.started", ofStep, z.object({ session_id: z.string().optional() })),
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
