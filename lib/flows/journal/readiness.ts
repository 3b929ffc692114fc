/**
 * Keeps a run's sets of ready and running steps true as steps change phase.
 *
 * A step is busy while it, or a step inside it, is in one of those sets. When a container stops
 * being busy, it has either finished or is stuck behind a step that failed. A stuck one stays open,
 * so that a decision about that step lets it go on.
 */
import { asksForRefusal } from "../file/choices.ts";
import type { RunState } from "./run_state.ts";
import { MAX_PARALLEL } from "../file/spec.ts";
import {
  childrenOf,
  followMoves,
  isContainer,
  isDone,
  outwards,
  type Phase,
  type StepState,
} from "./step_state.ts";

/** Puts `step` in `phase`, and readies the steps that this lets go on. */
export function move(state: RunState, step: StepState, phase: Phase): void {
  const sets = [state.ready, state.due, state.running, state.asking];
  if (!sets.some((set) => set.delete(step))) addBusy(step);
  step.phase = phase;
  if (phase.is === "running") {
    (step.step.type === "human" ? state.asking : state.running).add(step);
    return;
  }
  if (phase.is === "pending") makeReady(state, step);
  else if (phase.is === "open") readyFirstOf(state, childrenOf(step));
  else releaseDependents(state, step);
  dropBusy(state, step);
}

/** Readies those of `steps` that wait for nothing. */
export function readyFirstOf(state: RunState, steps: Iterable<StepState>): void {
  for (const step of steps) if (step.unmet.size === 0) makeReady(state, step);
}

function releaseDependents(state: RunState, step: StepState): void {
  for (const dependent of step.dependents) {
    dependent.followsNewWork ||= step.followsNewWork;
    followMoves(dependent, step.moves);
    const goesOn = isDone(step) || (step.phase.is === "declined" && runsOnNo(dependent, step));
    if (goesOn && dependent.unmet.delete(step)) readyFirstOf(state, [dependent]);
  }
}

/** A refusal stops every dependent, except one whose `when` asks for just that answer. */
function runsOnNo({ step: { when } }: StepState, gate: StepState): boolean {
  return when?.step === gate.declared.step.id && asksForRefusal(when, gate.step, gate.choice!);
}

/** Readies `step`, unless it is in an item that must first wait for a place. */
function makeReady(state: RunState, step: StepState): void {
  const items = outwards(step).filter(({ index }) => index !== undefined).toArray().reverse();
  for (const item of items) {
    const { active, queue } = item.parent!.fanOut!;
    if (!active.has(item) && !hasPlace(item.parent!)) return void queue.push(step);
    active.add(item);
  }
  const needsProcess = !isContainer(step) && step.step.type !== "human";
  (needsProcess ? state.ready : state.due).add(step);
  addBusy(step);
}

function hasPlace({ step, fanOut }: StepState): boolean {
  return fanOut!.active.size < (step.maxParallel ?? MAX_PARALLEL);
}

function addBusy(step: StepState): void {
  if (step.busy++ === 0 && step.parent) addBusy(step.parent);
}

function dropBusy(state: RunState, step: StepState): void {
  if (--step.busy > 0) return;
  if (step.phase.is === "open" && hasFinishedRound(step)) {
    step.busy++;
    state.due.add(step);
    return;
  }
  const { parent } = step;
  if (!parent) return;
  if (parent.fanOut) {
    const { fanOut } = parent;
    fanOut.active.delete(step);
    while (fanOut.admitted < fanOut.queue.length && hasPlace(parent)) {
      makeReady(state, fanOut.queue[fanOut.admitted++]);
    }
  }
  dropBusy(state, parent);
}

/** A round is also over when its only obstacle is a "no" that the loop's `until` is about. */
function hasFinishedRound(container: StepState): boolean {
  const { step } = container;
  const unfinished = childrenOf(container).filter((child) => !isDone(child));
  const [first, ...others] = unfinished.filter(({ phase }) => phase.is !== "pending");
  if (!first) return unfinished.length === 0;
  const isTested = step.type === "loop" && step.until.step === first.declared.step.id;
  return isTested && first.phase.is === "declined" && others.length === 0;
}
