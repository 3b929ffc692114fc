/** Whether a person could have influenced a step. */
import { readDriveMark } from "../store/drive_mark.ts";
import { Refusal } from "./fault.ts";
import type { Run } from "./run.ts";
import type { StepState } from "./state.ts";

/** Either witness is enough: the mark outlives a crash, and the journal outlives the mark. */
export function isInfluenced(run: Run, { step, humanIntervention }: StepState): boolean {
  if (step.type !== "agent") return false;
  return humanIntervention || readDriveMark(run.stepDir(step.id)) !== "absent";
}

/** The refusal to go on past an influenced step. */
export function influenceRefusal(run: Run, step: string): Refusal {
  const cause = readDriveMark(run.stepDir(step)) === "unreadable"
    ? "has a drive mark that cannot be read"
    : "was open to a person's typing";
  const reason = `step "${step}" ${cause}; pass --allow-human-influenced to go on`;
  return new Refusal("human_influenced_run", reason);
}
