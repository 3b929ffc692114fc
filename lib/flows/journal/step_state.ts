/**
 * The steps of a run. A loop makes its steps anew for each round, and a `forEach` makes its step
 * anew for each item, so a run may hold many steps where the file declares one.
 */
import type { Declared } from "../file/plan.ts";
import type { Move } from "./entries.ts";
import type { Step } from "../file/spec.ts";

/** Where a step stands. */
export type Phase =
  | { is: "pending"; notBeforeMs: number }
  | { is: "running"; sinceMs: number; sessionId?: string; interrupted: boolean }
  /** A loop, group or fan-out whose own steps have been made. */
  | { is: "open"; sinceMs: number }
  | { is: "succeeded" | "failed" | "parked" | "skipped" | "declined" };

/** Steps that were made together: those at the top, or those of one round of a loop or group. */
export interface Round {
  readonly owner?: StepState;
  /** Counted from 1. */
  readonly number: number;
  readonly previous?: Round;
  readonly steps: Map<Declared<Step>, StepState>;
}

/** The items of a step that has `forEach`. */
export interface FanOut {
  readonly items: StepState[];
  /** The items that are under way. They number at most `maxParallel`. */
  readonly active: Set<StepState>;
  /** Steps that would be ready if their item had a place in `active`, oldest first. */
  readonly queue: StepState[];
  /** How many steps of `queue` have been let in. */
  admitted: number;
}

/** An attempt that has ended. Its result stays on disk, in the entry `seq`. */
export interface PastAttempt {
  readonly attempt: number;
  readonly startSeq: number;
  readonly seq: number;
  readonly tookMs: number;
}

/** What the journal says about one step. */
export interface StepState {
  /**
   * The declared step, with the numbers of its rounds and items after its id, as in `test.2`. An
   * item has no `forEach`, and a step that continues another has that one's CLI.
   */
  readonly step: Step;
  readonly declared: Declared<Step>;
  /** The round that it belongs to. An item belongs to that of its fan-out. */
  readonly round: Round;
  /** The loop, group or fan-out that made it. */
  readonly parent?: StepState;
  /** For an item, its place in the list, from 0. */
  readonly index?: number;
  /** For a loop or a group, its latest round. */
  body?: Round;
  fanOut?: FanOut;

  readonly dependents: StepState[];
  /** The steps that it still waits for. */
  readonly unmet: Set<StepState>;
  /** 1 while it is ready or running, plus 1 for each of its own steps that is busy. */
  busy: number;
  phase: Phase;
  /** The number of the latest attempt or round; 0 before the first. */
  attempt: number;
  /** Attempts that may still fail, counting one that is running. */
  attemptsLeft: number;
  /** Attempts that were lost, and did not count because of `recoveryMode`. */
  recoveries: number;
  /** Time spent in attempts that have ended. */
  elapsedMs: number;
  /** The entry that began the latest attempt. */
  startSeq?: number;
  readonly history: PastAttempt[];
  /** Where it, and the agents before it, went to work. It follows them there. */
  moves: readonly Move[];
  /** The entry that ended the latest attempt that was not interrupted. Outputs stay on disk. */
  resultSeq?: number;
  humanIntervention: boolean;
  /** For a human step, its latest answer. */
  choice?: string;
  /** For a loop, group or fan-out: whether that is so of any step in it. */
  outputWithheld: boolean;
  /** The requests of its agent whose answers are in the journal. */
  approvals?: Set<string>;
  /** For an agent that began a conversation: the CLI's latest id for it. */
  conversation?: string;
  /** Whether that conversation may hold a person's typing. */
  conversationWithheld?: true;
  /** Whether this run has started it, a step in it, or a step before it. It is then not reused. */
  followsNewWork: boolean;
  reusedFrom?: string;
}

/** What a reference leads to: one step, one for each item, or none if it was never made. */
export type Found = StepState | Found[] | undefined;

/** Whether `step` holds other steps, and so starts no process itself. */
export function isContainer({ step }: StepState): boolean {
  return step.forEach !== undefined || step.type === "loop" || step.type === "group";
}

/** Whether the steps that depend on `step` may go on. */
export function isDone({ phase }: StepState): boolean {
  return phase.is === "succeeded" || phase.is === "skipped";
}

/** The items of a fan-out, or the steps of the latest round. */
export function childrenOf({ fanOut, body }: StepState): StepState[] {
  return fanOut?.items ?? [...body?.steps.values() ?? []];
}

/** `step`, then each loop, group, item and fan-out around it, innermost first. */
export function* outwards(step: StepState): Generator<StepState> {
  for (let each: StepState | undefined = step; each; each = each.parent) yield each;
}

/** The item that `step` is, or is inside. */
export function nearestItem(step: StepState): StepState | undefined {
  return outwards(step).find(({ index }) => index !== undefined);
}

/**
 * The step that `target` means to a step of the round `from`. Inside a loop that is the same
 * round's or, with `previous`, the one before. From outside, it is the last round's.
 */
export function find(from: Round, target: Declared<Step>, previous = false): Found {
  for (let round: Round | undefined = from; round; round = round.owner?.round) {
    const depth = round.owner?.declared.lineage.length ?? 0;
    const holder = target.lineage[depth];
    if (!round.steps.has(holder)) continue;
    if (previous && round.owner?.step.type !== "loop") continue;
    const source = previous ? round.previous : round;
    return descend(source?.steps.get(holder), target.lineage.slice(depth + 1));
  }
}

function descend(step: StepState | undefined, rest: readonly Declared<Step>[]): Found {
  if (step?.fanOut) return step.fanOut.items.map((item) => descend(item, rest));
  if (rest.length === 0) return step;
  return descend(step?.body?.steps.get(rest[0]), rest.slice(1));
}

/** Adds `moves` to those that `step` follows. */
export function followMoves(step: StepState, moves: readonly Move[]): void {
  if (moves.length > 0) step.moves = [...new Set([...step.moves, ...moves])];
}

/** Whether `step` holds up the run until a person decides about it. */
export function needsDecision(step: StepState): boolean {
  if (!["parked", "failed", "declined"].includes(step.phase.is)) return false;
  // A refusal in a round that is over has had its effect.
  return outwards(step).every(({ round, parent }) => {
    if (!parent) return true;
    return parent.phase.is === "open" && (parent.fanOut !== undefined || parent.body === round);
  });
}
