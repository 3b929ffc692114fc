/** What the two ways of carrying out a step, as a job or under a host, are given and give back. */
import type { Approval, Completion, CompletionReason, Product } from "../journal/entries.ts";
import type { RunEvent } from "../views/types.ts";
import type { RunFiles } from "./files.ts";
import type { StoredRun } from "../journal/stored_run.ts";
import type { Phase, StepState } from "../journal/step_state.ts";
import type { Surroundings } from "./surroundings.ts";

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
  /** Whether it may wait for a person. */
  readonly isInteractive: boolean;
  readonly files: RunFiles;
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
  /** What is known of an agent's work, or of an `llm` step's. */
  agent?: Pick<Completion, "conversation" | "usage" | "cost" | "moved" | "files">;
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
