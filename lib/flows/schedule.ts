/** The runner's decisions, as pure functions of the run's state. */
import { type Completion, type CompletionReason, type Draft, WHOLE_RUN } from "./entries.ts";
import type { RunState, StepState } from "./state.ts";

const FIRST_BACKOFF_MS = 100;
const MAX_BACKOFF_MS = 60_000;
const JITTER = 0.2;

/** What the runner does next. */
export type Move =
  | { do: "start"; step: StepState }
  /** Wait for an attempt to end or, if it comes first, for `untilMs`. */
  | { do: "wait"; untilMs?: number }
  /** Nothing more can happen: journal `entry`, if there is one, and return. */
  | { do: "end"; entry?: Draft };

/** The next move, with at most `capacity` steps running at once. */
export function nextMove(state: RunState, nowMs: number, capacity: number): Move {
  const starting = state.status === "running";
  let untilMs: number | undefined;
  if (starting && state.running.size < capacity) {
    for (const step of state.ready) {
      const dueMs = step.phase.is === "pending" ? step.phase.notBeforeMs : 0;
      // A longer wait than any backoff means that the clock was set back.
      if (dueMs <= nowMs || dueMs > nowMs + 2 * MAX_BACKOFF_MS) return { do: "start", step };
      untilMs = Math.min(untilMs ?? dueMs, dueMs);
    }
  }
  if (state.running.size > 0 || untilMs !== undefined) return { do: "wait", untilMs };
  return { do: "end", entry: starting ? lastEntry(state) : undefined };
}

function lastEntry(state: RunState): Draft {
  const phases = new Set(state.steps.values().map(({ phase }) => phase.is));
  if (phases.has("parked")) return { entry_type: "run.parked", ...WHOLE_RUN, payload: {} };
  const completionReason = phases.has("failed") ? "step_failed" : "success";
  return { entry_type: "run.completed", ...WHOLE_RUN, payload: { completionReason } };
}

/** What becomes of `step` now that its attempt has ended. `random` is between 0 and 1. */
export function dispositionOf(
  step: StepState,
  reason: CompletionReason,
  nowMs: number,
  random: number,
): Pick<Completion, "disposition" | "next_attempt_at_ms"> {
  if (reason === "success") return { disposition: "step_done" };
  if (reason === "interrupted") return { disposition: "retry" };
  if (step.attemptsLeft <= 1) return { disposition: reason === "unknown" ? "park" : "step_done" };
  const failures = (step.step.maxIterations ?? 1) - step.attemptsLeft;
  const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** failures, MAX_BACKOFF_MS);
  const jitteredMs = Math.round(backoffMs * (1 + JITTER * (2 * random - 1)));
  return { disposition: "retry", next_attempt_at_ms: nowMs + jitteredMs };
}
