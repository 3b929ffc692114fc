/** What a journal says about a run as a whole, and how steps are added to it. */
import { Refusal } from "../file/fault.ts";
import type { Declared, Plan } from "../file/plan.ts";
import type { AgentStep, Flow, Step } from "../file/spec.ts";
import type { Interruption, Rerun } from "./entries.ts";
import { find, type Found, type Round, type StepState } from "./step_state.ts";

/** What the journal says about a run. */
export interface RunState {
  readonly flow: Flow;
  readonly plan: Plan<Step>;
  /** The flow file as it was named, in full. */
  readonly file: string;
  /** Where steps run. */
  readonly cwd: string;
  readonly inputs?: Record<string, unknown>;
  /** The run whose finished steps may be taken over. */
  readonly reuse?: string;
  readonly from?: Rerun;
  readonly startedMs: number;
  readonly top: Round;
  /** Every step made so far, by its id in the run. */
  readonly steps: Map<string, StepState>;
  /** Steps that can start a process, oldest first. */
  readonly ready: Set<StepState>;
  /** Steps that can move on without one: a question to ask, a container to open or to close. */
  readonly due: Set<StepState>;
  readonly running: Set<StepState>;
  /** Human steps that wait for their answer. */
  readonly asking: Set<StepState>;
  /** The time that the attempts of processes have taken, as far as they have ended. */
  spentMs: number;
  /** The tokens and dollars of those attempts, as far as their CLIs have told. */
  readonly used: { input: number; output: number; dollars: number };
  /** What interrupted it last. */
  interruption?: Interruption;
  status:
    | "running"
    | "interrupted"
    | "parked"
    | "succeeded"
    | "failed"
    | "declined"
    | "budget_exceeded";
  /** The time and the number of the latest entry. */
  updatedMs: number;
  seq: number;
}

/** Whether the run has come to an end, which only a decision about a step can undo. */
export function hasEnded({ status }: Pick<RunState, "status">): boolean {
  return !["running", "interrupted", "parked"].includes(status);
}

/** The state of the step `id`, which the journal or the flow has named. */
export function stepOf(state: RunState, id: string): StepState {
  const step = state.steps.get(id);
  if (!step) throw new Refusal("unreadable_journal", `the journal's flow has no step "${id}"`);
  return step;
}

/** What the declared step `id` means to a step of the round `from`. */
export function lookUp(state: RunState, from: Round, id: string, previous?: boolean): Found {
  const target = state.plan.byId.get(id);
  return target && find(from, target, previous);
}

/** The step that began the conversation that `step` is in: itself, unless it has `continue`. */
export function conversationStarter(state: RunState, step: StepState): StepState {
  let starter = step;
  while (starter.step.type === "agent" && starter.step.continue !== undefined) {
    const earlier = lookUp(state, starter.round, starter.step.continue);
    if (!earlier || Array.isArray(earlier)) break;
    starter = earlier;
  }
  return starter;
}

/** Makes the steps of `round`, and ties each to those that it waits for. */
export function addRound(state: RunState, round: Round): void {
  const { owner, steps } = round;
  const ownerNumbers = owner?.step.id.slice(owner.declared.step.id.length) ?? "";
  const numbers = owner?.step.type === "loop" ? `${ownerNumbers}.${round.number}` : ownerNumbers;
  for (const declared of owner?.declared.children ?? state.plan.top) {
    const step = { ...withInheritedCli(state.plan, declared.step), id: declared.step.id + numbers };
    // A condition on the item is for each item to test.
    if (step.forEach && step.when?.item) step.when = undefined;
    steps.set(declared, addStep(state, { step, declared, round, parent: owner }));
  }
  for (const [declared, step] of steps) {
    for (const need of declared.needs.keys()) {
      step.unmet.add(steps.get(need)!);
      steps.get(need)!.dependents.push(step);
    }
  }
}

/** Makes the `count` items of the fan-out `parent`. */
export function addItems(state: RunState, parent: StepState, count: number): StepState[] {
  const { declared, round } = parent;
  const when = declared.step.when?.item ? declared.step.when : undefined;
  return Array.from({ length: count }, (_, index) => {
    const step = { ...parent.step, id: `${parent.step.id}.${index + 1}`, forEach: undefined, when };
    return addStep(state, { step, declared, round, parent, index });
  });
}

function addStep(
  state: RunState,
  { step, declared, round, parent, index }: Pick<
    StepState,
    "step" | "declared" | "round" | "parent" | "index"
  >,
): StepState {
  const added: StepState = {
    step,
    declared,
    round,
    parent,
    index,
    dependents: [],
    unmet: new Set(),
    busy: 0,
    phase: { is: "pending", notBeforeMs: 0 },
    attempt: 0,
    attemptsLeft: ("maxIterations" in step && step.maxIterations) || 1,
    recoveries: 0,
    elapsedMs: 0,
    history: [],
    moves: parent?.moves ?? [],
    humanIntervention: false,
    outputWithheld: false,
    followsNewWork: parent?.followsNewWork ?? false,
  };
  state.steps.set(step.id, added);
  return added;
}

/** A step that continues another has its CLI and, unless it sets its own, its model, args and rules. */
function withInheritedCli(plan: Plan<Step>, step: Step): Step {
  if (step.type !== "agent") return step;
  const merged = { ...step };
  for (let link = step; link.continue !== undefined;) {
    link = (plan.byId.get(link.continue) as Declared<AgentStep>).step;
    merged.cli ??= link.cli;
    merged.agent ??= link.agent;
    merged.model ??= link.model;
    merged.args ??= link.args;
    merged.allowRun ??= link.allowRun;
    merged.allowEdit ??= link.allowEdit;
  }
  return merged;
}
