/**
 * The state of a run, as a fold of its journal. Nothing here reads a clock or a disk. The fold
 * updates its accumulator in place, so that an entry costs the same however long the flow is.
 */
import type { Completion, Entry, EntryOf } from "./entries.ts";
import { Refusal } from "./fault.ts";
import { dependenciesOf, type Flow, type Step } from "./spec.ts";

/** Where a step stands. */
export type Phase =
  | { is: "pending"; notBeforeMs: number }
  | { is: "running"; sinceMs: number; sessionId?: string; interrupted: boolean }
  | { is: "succeeded" | "failed" | "parked" | "skipped" };

/** What the journal says about one step. */
export interface StepState {
  readonly step: Step;
  readonly dependents: StepState[];
  phase: Phase;
  /** Dependencies that have neither succeeded nor been skipped. */
  unmet: number;
  /** The number of the latest attempt; 0 before the first. */
  attempt: number;
  /** Attempts that may still fail, counting one that is running. */
  attemptsLeft: number;
  /** Time spent in attempts that have ended. */
  elapsedMs: number;
  /** The entry that ended the latest attempt that was not interrupted. Outputs stay on disk. */
  resultSeq?: number;
  humanIntervention: boolean;
  outputWithheld: boolean;
}

/** What the journal says about a run. */
export interface RunState {
  readonly flow: Flow;
  /** The flow file as it was named, in full. */
  readonly file: string;
  /** Where steps run. */
  readonly cwd: string;
  readonly startedMs: number;
  readonly steps: ReadonlyMap<string, StepState>;
  /** Pending steps whose dependencies are met, oldest first. */
  readonly ready: Set<StepState>;
  readonly running: Set<StepState>;
  status: "running" | "interrupted" | "parked" | "succeeded" | "failed";
  updatedMs: number;
}

/** The state after `entries`, the first of which holds the flow. */
export function fold(entries: Iterable<Entry>): RunState {
  let state: RunState | undefined;
  for (const entry of entries) {
    if (state) apply(state, entry);
    else if (entry.entry_type === "run.spawned") state = spawned(entry);
    else break;
  }
  if (!state) throw new Refusal("unreadable_journal", "the journal does not start with a flow");
  return state;
}

/** The state of the step `id`, which the journal or the flow has named. */
export function stepOf(state: RunState, id: string): StepState {
  const step = state.steps.get(id);
  if (!step) throw new Refusal("unreadable_journal", `the journal's flow has no step "${id}"`);
  return step;
}

function spawned({ payload, at_ms }: EntryOf<"run.spawned">): RunState {
  const steps = payload.flow.steps.map((step): StepState => ({
    step,
    dependents: [],
    phase: { is: "pending", notBeforeMs: 0 },
    unmet: dependenciesOf(step).size,
    attempt: 0,
    attemptsLeft: step.maxIterations ?? 1,
    elapsedMs: 0,
    humanIntervention: false,
    outputWithheld: false,
  }));
  const state: RunState = {
    ...payload,
    startedMs: at_ms,
    updatedMs: at_ms,
    steps: new Map(steps.map((each) => [each.step.id, each])),
    ready: new Set(steps.filter(({ unmet }) => unmet === 0)),
    running: new Set(),
    status: "running",
  };
  for (const each of steps) {
    for (const id of dependenciesOf(each.step)) stepOf(state, id).dependents.push(each);
  }
  return state;
}

/** Advances `state` by one entry. */
export function apply(state: RunState, entry: Entry): void {
  state.updatedMs = entry.at_ms;
  switch (entry.entry_type) {
    case "run.resumed":
      if (state.status === "interrupted" || state.status === "parked") state.status = "running";
      return;
    case "run.interrupted":
      state.status = "interrupted";
      for (const { phase } of state.running) if (phase.is === "running") phase.interrupted = true;
      return;
    case "run.parked":
      state.status = "parked";
      return;
    case "run.completed":
      state.status = entry.payload.completionReason === "success" ? "succeeded" : "failed";
      return;
    case "step.attempt.started": {
      const step = stepOf(state, entry.step_id);
      const sessionId = entry.payload.session_id;
      step.attempt = entry.attempt;
      return move(state, step, {
        is: "running",
        sinceMs: entry.at_ms,
        sessionId,
        interrupted: false,
      });
    }
    case "step.completed":
      return completed(state, entry);
    case "step.decided": {
      const step = stepOf(state, entry.step_id);
      state.status = "running";
      if (entry.payload.decision === "skip") return move(state, step, { is: "skipped" });
      step.attemptsLeft = 1;
      return move(state, step, { is: "pending", notBeforeMs: 0 });
    }
  }
}

function completed(state: RunState, entry: EntryOf<"step.completed">): void {
  const step = stepOf(state, entry.step_id);
  const { payload } = entry;
  if (step.phase.is === "running") step.elapsedMs += Math.max(0, entry.at_ms - step.phase.sinceMs);
  if (payload.completionReason !== "interrupted") {
    step.attemptsLeft--;
    step.resultSeq = entry.seq;
  }
  step.humanIntervention ||= payload.human_intervention === true;
  step.outputWithheld ||= payload.output_withheld === true;
  move(state, step, phaseAfter(payload));
}

function phaseAfter({ disposition, completionReason, next_attempt_at_ms }: Completion): Phase {
  if (disposition === "retry") return { is: "pending", notBeforeMs: next_attempt_at_ms ?? 0 };
  if (disposition === "park") return { is: "parked" };
  return { is: completionReason === "success" ? "succeeded" : "failed" };
}

function move(state: RunState, step: StepState, phase: Phase): void {
  step.phase = phase;
  state.ready.delete(step);
  state.running.delete(step);
  if (phase.is === "pending") state.ready.add(step);
  if (phase.is === "running") state.running.add(step);
  if (phase.is !== "succeeded" && phase.is !== "skipped") return;
  for (const dependent of step.dependents) {
    if (--dependent.unmet === 0) state.ready.add(dependent);
  }
}
