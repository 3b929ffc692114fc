/** The runner's decisions, as pure functions of the run's state. */
import { isWithinBudget } from "../file/budget.ts";
import {
  type Completion,
  type CompletionReason,
  type Draft,
  type RunEnd,
  WHOLE_RUN,
} from "./entries.ts";
import { conversationStarter, type RunState } from "./run_state.ts";
import { isDone, type StepState } from "./step_state.ts";

const FIRST_BACKOFF_MS = 100;
const MAX_BACKOFF_MS = 60_000;
const JITTER = 0.2;
/** An agent that takes its host down each time must not be started for ever. */
const MAX_RECOVERIES = 3;

/** What the runner does next. */
export type Move =
  /** Start the step, or settle it without a process; or open or close it, if it is a container. */
  | { do: "start"; step: StepState }
  /** Wait for an attempt to end or, if it comes first, for `untilMs`. */
  | { do: "wait"; untilMs?: number }
  /** Nothing more can happen: journal `entry`, if there is one, and return. */
  | { do: "end"; entry?: Draft };

/** The next move, with at most `capacity` processes running at once. */
export function nextMove(state: RunState, nowMs: number, capacity: number): Move {
  const starting = state.status === "running";
  const [due] = state.due;
  if (starting && due) return { do: "start", step: due };
  const hasBudget = isWithinBudget(state.flow.budget, { ms: state.spentMs, ...state.used });
  let untilMs: number | undefined;
  if (starting && hasBudget && state.running.size < capacity) {
    for (const step of state.ready) {
      if (isConversationTaken(state, step)) continue;
      const dueMs = step.phase.is === "pending" ? step.phase.notBeforeMs : 0;
      // A longer wait than any backoff means that the clock was set back.
      if (dueMs <= nowMs || dueMs > nowMs + 2 * MAX_BACKOFF_MS) return { do: "start", step };
      untilMs = Math.min(untilMs ?? dueMs, dueMs);
    }
  }
  const isUnderWay = state.running.size > 0 || state.asking.size > 0;
  if (isUnderWay || untilMs !== undefined) return { do: "wait", untilMs };
  return { do: "end", entry: starting ? lastEntry(state) : undefined };
}

/** Two CLIs that wrote to one conversation at once would each lose the other's turn. */
function isConversationTaken(state: RunState, step: StepState): boolean {
  if (step.step.type !== "agent" || (step.step.continue ?? step.step.resume) === undefined) {
    return false;
  }
  const conversationOf = (each: StepState): unknown => {
    const starter = conversationStarter(state, each);
    return (starter.step.type === "agent" && starter.step.resume) || starter;
  };
  const wanted = conversationOf(step);
  return state.running.values().some((other) => conversationOf(other) === wanted);
}

function lastEntry(state: RunState): Draft {
  const completed = (completionReason: RunEnd): Draft => (
    { entry_type: "run.completed", ...WHOLE_RUN, payload: { completionReason } }
  );
  if (state.top.steps.values().every(isDone)) return completed("success");
  if (state.ready.size > 0) return completed("budget_exceeded");
  const phases = new Set(state.steps.values().map(({ phase }) => phase.is));
  if (phases.has("parked")) return { entry_type: "run.parked", ...WHOLE_RUN, payload: {} };
  return completed(phases.has("failed") ? "step_failed" : "declined");
}

/** Whether the step's author has said that it is safe to start again after it was lost. */
export function isRecoverable({ step, recoveries }: StepState): boolean {
  const mode = step.type === "agent" ? step.recoveryMode : undefined;
  return (mode === "reset" || mode === "inspect") && recoveries < MAX_RECOVERIES;
}

/** What becomes of `state` now that its attempt has ended. `random` is between 0 and 1. */
export function dispositionOf(
  state: StepState,
  reason: CompletionReason,
  nowMs: number,
  random: number,
): Pick<Completion, "disposition" | "next_attempt_at_ms"> {
  const { step, attemptsLeft } = state;
  if (["success", "declined", "needs_person"].includes(reason)) return { disposition: "step_done" };
  if (reason === "interrupted") return { disposition: "retry" };
  if (reason === "unknown") {
    if (isRecoverable(state)) return { disposition: "retry" };
    const isManual = step.type === "agent" && step.recoveryMode === "manual";
    if (isManual || attemptsLeft <= 1) return { disposition: "park" };
  }
  if (attemptsLeft <= 1) return { disposition: "step_done" };
  const failures = (("maxIterations" in step && step.maxIterations) || 1) - attemptsLeft;
  const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** failures, MAX_BACKOFF_MS);
  const jitteredMs = Math.round(backoffMs * (1 + JITTER * (2 * random - 1)));
  return { disposition: "retry", next_attempt_at_ms: nowMs + jitteredMs };
}
