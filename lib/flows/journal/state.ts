/**
 * The state of a run, as a fold of its journal. Nothing here reads a clock or a disk. The fold
 * updates its accumulator in place, so that an entry costs the same however long the flow is.
 */
import type { Completion, Entry, EntryOf, RunEnd } from "./entries.ts";
import { Refusal } from "../file/fault.ts";
import { planOf } from "../file/plan.ts";
import { move, readyFirstOf } from "./readiness.ts";
import { addItems, addRound, conversationStarter, type RunState, stepOf } from "./run_state.ts";
import { isRecoverable } from "./schedule.ts";
import {
  childrenOf,
  followMoves,
  isContainer,
  outwards,
  type Phase,
  type StepState,
} from "./step_state.ts";

const STATUS_AFTER: Readonly<Record<RunEnd, RunState["status"]>> = {
  success: "succeeded",
  step_failed: "failed",
  declined: "declined",
  budget_exceeded: "budget_exceeded",
};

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

function spawned({ payload, at_ms }: EntryOf<"run.spawned">): RunState {
  const state: RunState = {
    ...payload,
    plan: planOf(payload.flow.steps),
    startedMs: at_ms,
    updatedMs: at_ms,
    seq: 1,
    top: { number: 1, steps: new Map() },
    steps: new Map(),
    ready: new Set(),
    due: new Set(),
    running: new Set(),
    asking: new Set(),
    spentMs: 0,
    used: { input: 0, output: 0, dollars: 0 },
    status: "running",
  };
  addRound(state, state.top);
  readyFirstOf(state, state.top.steps.values());
  return state;
}

/** Advances `state` by one entry. */
export function apply(state: RunState, entry: Entry): void {
  state.updatedMs = entry.at_ms;
  state.seq = entry.seq;
  switch (entry.entry_type) {
    case "run.spawned":
      return;
    case "run.resumed":
      if (state.status === "interrupted" || state.status === "parked") state.status = "running";
      return;
    case "run.interrupted":
      state.status = "interrupted";
      state.interruption = entry.payload;
      for (const { phase } of state.running) if (phase.is === "running") phase.interrupted = true;
      return;
    case "run.parked":
      state.status = "parked";
      return;
    case "run.completed":
      state.status = STATUS_AFTER[entry.payload.completionReason];
      return;
    default:
      return applyToStep(state, stepOf(state, entry.step_id), entry);
  }
}

function applyToStep(
  state: RunState,
  step: StepState,
  entry: Extract<Entry, { step_id: string }>,
): void {
  const sinceMs = entry.at_ms;
  step.attempt = entry.attempt;
  switch (entry.entry_type) {
    case "step.attempt.started": {
      for (const each of outwards(step)) each.followsNewWork = true;
      step.startSeq = entry.seq;
      const sessionId = entry.payload.session_id;
      return move(state, step, { is: "running", sinceMs, sessionId, interrupted: false });
    }
    case "step.approval":
      (step.approvals ??= new Set()).add(entry.payload.request);
      return;
    case "step.fanned_out": {
      const items = addItems(state, step, entry.payload.items);
      step.fanOut = { items, active: new Set(), queue: [], admitted: 0 };
      return move(state, step, { is: "open", sinceMs });
    }
    case "step.round.started":
      return roundStarted(state, step, sinceMs);
    case "step.skipped":
      return move(state, step, { is: "skipped" });
    case "step.completed":
      return completed(state, step, entry);
    case "step.decided":
      state.status = "running";
      if (entry.payload.decision === "skip") return move(state, step, { is: "skipped" });
      step.attemptsLeft = 1;
      return move(state, step, { is: "pending", notBeforeMs: 0 });
  }
}

function roundStarted(state: RunState, step: StepState, sinceMs: number): void {
  if (step.phase.is === "open") step.attemptsLeft--;
  closeRound(step);
  step.body = { owner: step, number: step.attempt, previous: step.body, steps: new Map() };
  addRound(state, step.body);
  move(state, step, step.phase.is === "open" ? step.phase : { is: "open", sinceMs });
}

/** When a round is over, the steps that a refusal has stopped in it will never start. */
function closeRound(container: StepState): void {
  for (const child of childrenOf(container)) {
    if (child.phase.is === "pending") child.phase = { is: "skipped" };
    // The items of a fan-out may each have gone their own way.
    if (!container.fanOut) followMoves(container, child.moves);
  }
}

function completed(state: RunState, step: StepState, entry: EntryOf<"step.completed">): void {
  const { payload } = entry;
  const tookMs = "sinceMs" in step.phase ? Math.max(0, entry.at_ms - step.phase.sinceMs) : 0;
  step.elapsedMs += tookMs;
  if (!isContainer(step) && step.step.type !== "human") state.spentMs += tookMs;
  const { seq, attempt } = entry;
  step.history.push({ attempt, startSeq: step.startSeq ?? seq, seq, tookMs });
  for (const { input, cached, output } of payload.usage ?? []) {
    state.used.input += input + cached;
    state.used.output += output;
  }
  state.used.dollars += payload.cost?.dollars ?? 0;

  if (payload.completionReason !== "interrupted") step.resultSeq = entry.seq;
  if (payload.completionReason === "unknown" && isRecoverable(step)) step.recoveries++;
  else if (payload.completionReason !== "interrupted") step.attemptsLeft--;

  if (step.step.type === "human") step.choice = Object(payload.output).choice;
  step.reusedFrom = payload.reused_from;
  step.humanIntervention ||= payload.human_intervention === true;
  const starter = conversationStarter(state, step);
  starter.conversation = payload.conversation ?? starter.conversation;
  if (payload.output_withheld) {
    for (const each of outwards(step)) each.outputWithheld = true;
    starter.conversationWithheld = true;
  }
  if (payload.moved && payload.completionReason === "success") followMoves(step, [payload.moved]);
  closeRound(step);
  move(state, step, phaseAfter(payload));
}

function phaseAfter({ disposition, completionReason, next_attempt_at_ms }: Completion): Phase {
  if (disposition === "retry") return { is: "pending", notBeforeMs: next_attempt_at_ms ?? 0 };
  if (disposition === "park") return { is: "parked" };
  if (completionReason === "declined") return { is: "declined" };
  return { is: completionReason === "success" ? "succeeded" : "failed" };
}
