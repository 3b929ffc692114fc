/**
 * Decides the moves that start no process: skipping a step, and opening and closing loops, groups
 * and fan-outs. Each decision is journaled, so that the fold never needs a step's output.
 */
import { Failure } from "../../failure.ts";
import type { Completion, Draft } from "../journal/entries.ts";
import type { StoredRun } from "../journal/stored_run.ts";
import { asksForRefusal } from "../file/choices.ts";
import type { Condition } from "../file/spec_values.ts";
import { childrenOf, type StepState } from "../journal/step_state.ts";
import { holds, listOf, reading } from "./values.ts";

/** The runner keeps about a kilobyte for each. */
const MAX_STEPS_IN_RUN = 250_000;

/** The entry that moves `state` on, or `undefined` if it is time for an attempt at it. */
export function controlEntry(run: StoredRun, state: StepState): Draft | undefined {
  try {
    return state.phase.is === "open" ? afterRound(run, state) : beforeStart(run, state);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return ended(state, { completionReason: "error", detail: error.message });
  }
}

function beforeStart(run: StoredRun, state: StepState): Draft | undefined {
  const { step, attempt } = state;
  const { when } = step;
  if (when && !reading("when", () => holds(run, state, when))) {
    return { entry_type: "step.skipped", step_id: step.id, attempt, payload: {} };
  }
  if (step.forEach) {
    const items = listOf(run, state).length;
    checkRoom(run, items);
    return { entry_type: "step.fanned_out", step_id: step.id, attempt: 1, payload: { items } };
  }
  return step.type === "loop" || step.type === "group" ? nextRound(run, state) : undefined;
}

function afterRound(run: StoredRun, state: StepState): Draft {
  const { step, attempt, attemptsLeft } = state;
  const isLoop = step.type === "loop" && !step.forEach;
  if (!isLoop || hasReachedEnd(run, state, step.until)) {
    return ended(state, { completionReason: "success" });
  }
  if (attemptsLeft > 1) return nextRound(run, state);
  const detail = `"until" did not hold in ${attempt === 1 ? "1 round" : `${attempt} rounds`}`;
  return ended(state, { completionReason: "verification_failed", detail });
}

/** After a refusal, a loop ends only if its `until` asks for that answer. */
function hasReachedEnd(run: StoredRun, loop: StepState, until: Condition): boolean {
  const refused = childrenOf(loop).find(({ phase }) => phase.is === "declined");
  if (refused) return asksForRefusal(until, refused.step, refused.choice!);
  return reading("until", () => holds(run, loop, until, loop.body));
}

function nextRound(run: StoredRun, { step, declared, attempt }: StepState): Draft {
  checkRoom(run, declared.children.length);
  return { entry_type: "step.round.started", step_id: step.id, attempt: attempt + 1, payload: {} };
}

function checkRoom(run: StoredRun, more: number): void {
  if (run.state.steps.size + more <= MAX_STEPS_IN_RUN) return;
  throw new Failure(`the run would have over ${MAX_STEPS_IN_RUN} steps, with rounds and items`);
}

function ended(state: StepState, result: Omit<Completion, "disposition">): Draft {
  const payload = { ...result, disposition: "step_done" as const };
  return { entry_type: "step.completed", step_id: state.step.id, attempt: state.attempt, payload };
}
