/** Checks that a run may be resumed as a person asks, and gives the entries that say so. */
import { Failure } from "../../failure.ts";
import { type Actor, whyNotSteering } from "../../protocol/actor.ts";
import { isRefusal } from "../file/choices.ts";
import { type Decision, type Draft, WHOLE_RUN } from "../journal/entries.ts";
import { influenceRefusal, isInfluenced } from "../steps/influence.ts";
import type { StoredRun } from "../journal/stored_run.ts";
import { hasEnded, stepOf } from "../journal/run_state.ts";
import { childrenOf, needsDecision, type StepState } from "../journal/step_state.ts";

/** What a person allows and decides in resuming a run. */
export interface Resumption {
  allowHumanInfluenced?: boolean;
  decisions: Readonly<Record<string, Decision>>;
  from?: Actor;
}

/** The entries that resume `run`. Throws, with nothing written, if it may not be resumed so. */
export function resumeEntries(
  run: StoredRun,
  { allowHumanInfluenced, decisions, from }: Resumption,
): Draft[] {
  const { state } = run;
  const influenced = [...state.steps.values()].filter((step) => isInfluenced(run, step))
    .map(({ step }) => step.id);
  if (influenced.length > 0 && !allowHumanInfluenced) throw influenceRefusal(run, influenced[0]);

  const decided = Object.entries(decisions).flatMap(([id, decision]) =>
    subjectsOf(run, id).map(({ step, attempt }): Draft => (
      { entry_type: "step.decided", step_id: step.id, attempt, payload: { decision } }
    ))
  );
  const subjects = new Set<unknown>();
  for (const { step_id } of decided) {
    if (subjects.has(step_id)) throw new Failure(`--decide covers "${step_id}" twice`, "usage");
    subjects.add(step_id);
    // To skip a question is to answer it.
    const forbidden = stepOf(state, step_id!).step.type === "human" && whyNotSteering(from);
    if (forbidden) throw new Failure(forbidden, "failed", "agent-cannot-answer");
  }
  if (hasEnded(state) && decided.length === 0 && influenced.length === 0) return [];
  refuseIgnoredAnswers(run);
  const payload = influenced.length > 0 ? { allow_human_influenced: influenced } : {};
  return [{ entry_type: "run.resumed", ...WHOLE_RUN, payload }, ...decided];
}

/** A journal may hold a "reject" that was taken as leave to go on. No more may follow from it. */
function refuseIgnoredAnswers({ id, state }: StoredRun): void {
  for (const { step, declared, phase, choice } of state.steps.values()) {
    if (phase.is !== "succeeded" || !choice || !isRefusal(state.plan, declared, choice)) continue;
    throw new Failure(
      `step "${step.id}" was answered "${choice}", so the run must not go on; ` +
        `to be asked again, start a new one with --reuse ${id}`,
    );
  }
}

/** The step `id` or, for a loop, group or fan-out, the steps that it is stuck behind. */
function subjectsOf(run: StoredRun, id: string): StepState[] {
  const stuckIn = (step: StepState): StepState[] => {
    if (run.state.due.has(step)) return [];
    if (step.phase.is === "open") return childrenOf(step).flatMap(stuckIn);
    return needsDecision(step) && !run.state.due.has(step.parent!) ? [step] : [];
  };
  const phase = run.state.steps.get(id)?.phase.is;
  const subjects = phase ? stuckIn(stepOf(run.state, id)) : [];
  if (subjects.length > 0) return subjects;
  const standing = phase === "declined" ? "in a round that is over" : phase ?? "not in the flow";
  throw new Failure(`--decide is for a parked or failed step, and "${id}" is ${standing}`, "usage");
}
