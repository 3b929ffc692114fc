/** What the two ways of carrying out a step, as a job or under a host, are given and give back. */
import type { Approval, Completion, CompletionReason, Entry, Product } from "../journal/entries.ts";
import type { Question } from "../../store/questions.ts";
import type { StoredRun } from "../journal/stored_run.ts";
import type { Phase, StepState } from "../journal/step_state.ts";
import type { Surroundings } from "./surroundings.ts";

/** Something that whoever watches a run wants to know. */
export type RunEvent =
  | { type: "entry"; entry: Entry }
  /** An agent step can be attached to. */
  | { type: "pty"; step: string; socket: string }
  /** An agent waits for a person or, with no `reason`, has stopped waiting. */
  | { type: "attention"; step: string; reason?: string; hasOptions?: boolean }
  /** Something else holds an agent step up, such as its driver, or has stopped doing so. */
  | { type: "waiting"; step: string; reason?: string }
  /** A human step waits for its answer. It is not new if an earlier runner asked it. */
  | { type: "question"; step: string; question: Question; isNew: boolean }
  | { type: "warning"; step: string; message: string };

/** One attempt at a step, whose start is in the journal. */
export interface Attempt {
  readonly run: StoredRun;
  readonly state: StepState;
  readonly phase: Extract<Phase, { is: "running" }>;
  /** Where it keeps its files. */
  readonly dir: string;
  /** Whether an earlier runner started it. */
  readonly adopted: boolean;
  /** Aborts when the run is interrupted. */
  readonly stop: AbortSignal;
  report(event: RunEvent): void;
  /** Journals an answer that its agent was given. */
  recordApproval(approval: Approval): void;
}

/** An attempt that has processes, with where they run. */
export type ProcessAttempt = Attempt & Readonly<Surroundings>;

/** How an attempt ended. What follows from that is for the scheduler to say. */
export type Result = Omit<Completion, "disposition" | "next_attempt_at_ms">;

/** How an attempt's process ended, before its output is verified. */
export interface Execution {
  /** Absent if it ended well. */
  failure?: { reason: Exclude<CompletionReason, "success">; detail: string };
  product: Product;
  /** The file that holds all its text. */
  textFile: string;
  /** The CLI's id of the conversation that an agent had. */
  conversation?: string;
}

/** The failure of a process that reached the limit on what is kept. */
export const TOO_MUCH_OUTPUT: Execution["failure"] = {
  reason: "error",
  detail: "printed 1 GiB, the most that is kept; redirect its output",
};

/** The failure of a process that was cut short or lost. */
export function cutShort(
  reason: "timeout" | "stopped" | "interrupted" | "unknown",
  { state }: Attempt,
): NonNullable<Execution["failure"]> {
  const details = {
    timeout: `timed out after ${"timeoutMs" in state.step && state.step.timeoutMs} ms`,
    stopped: "stopped by 'relaykit stop'",
    interrupted: "the run was interrupted",
    unknown: "its process is gone and left no outcome",
  };
  return { reason, detail: details[reason] };
}
