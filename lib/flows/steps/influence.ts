/** Whether a person could have influenced a step, and whose output may echo their typing. */
import { readDriveMark } from "../../store/drive_mark.ts";
import { Refusal } from "../file/fault.ts";
import { boundFields } from "../file/plan.ts";
import type { StoredRun } from "../journal/stored_run.ts";
import { conversationStarter, lookUp } from "../journal/run_state.ts";
import { outwards, type StepState } from "../journal/step_state.ts";
import { stepsIn } from "./values.ts";

/** Check both: a crash can precede the journal entry, and the mark can be deleted. */
export function isInfluenced(run: StoredRun, { step, humanIntervention }: StepState): boolean {
  if (step.type !== "agent") return false;
  return humanIntervention || readDriveMark(run.stepDir(step.id)) !== "absent";
}

/** The refusal to go on past an influenced step. */
export function influenceRefusal(run: StoredRun, step: string): Refusal {
  const cause = readDriveMark(run.stepDir(step)) === "unreadable"
    ? "has a drive mark that cannot be read"
    : "was open to a person's typing";
  const reason = `step "${step}" ${cause}; pass --allow-human-influenced to go on`;
  return new Refusal("human_influenced_run", reason);
}

/**
 * Whether what `state` prints may hold a person's typing. A terminal echoes typing into a step's
 * output, a later step may print a value that it was given, and an agent recalls its conversation.
 */
export function mayEchoTyping(run: StoredRun, state: StepState): boolean {
  if (isInfluenced(run, state)) return true;
  const starter = conversationStarter(run.state, state);
  if (starter.conversationWithheld) return true;
  return [...outwards(state), ...outwards(starter)].some((each) => takesWithheldValue(run, each));
}

/** The answer for a fan-out is the same for each of its items, and may take long to find. */
const takesWithheld = new WeakMap<StepState, boolean>();

function takesWithheldValue(run: StoredRun, state: StepState): boolean {
  const known = takesWithheld.get(state);
  if (known !== undefined) return known;
  const takes = boundFields(state.step).some(({ binding: { step, previous }, path: [field] }) => {
    if (step === undefined || field === "when" || field === "until") return false;
    const sources = stepsIn(lookUp(run.state, state.round, step, previous));
    return sources.some((source) => source.outputWithheld);
  });
  takesWithheld.set(state, takes);
  return takes;
}
