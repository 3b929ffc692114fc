/** One step as a person reads it: its item, its task, and the output of each attempt. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../failure.ts";
import { didYouMean } from "../../suggest.ts";
import { conditionText } from "../file/drawing.ts";
import { type Step, verificationOf } from "../file/spec.ts";
import type { Verification } from "../file/spec_gates.ts";
import type { Completion } from "../journal/entries.ts";
import type { StepState } from "../journal/step_state.ts";
import type { StoredRun } from "../journal/stored_run.ts";
import { textFileOf } from "../steps/outputs.ts";
import { readTail } from "../steps/text_file.ts";
import { asText, itemValue } from "../steps/values.ts";
import type { StepDetail } from "./types.ts";

const ITEM_NAME_CHARS = 60;
const LIVE_TAIL_BYTES = 64 * 1024;

/** The step `id` of `run`. Throws if it has none. */
export function stepNamed(run: StoredRun, id: string): StepState {
  const state = run.state.steps.get(id);
  if (state) return state;
  const hint = didYouMean(id, run.state.steps.keys().take(1000).toArray());
  throw new Failure(`run "${run.id}" has no step "${id}"${hint}`, "usage", "no-such-step");
}

/** The start of the value of a fan-out's item, on one line. */
export function itemName(run: StoredRun, state: StepState): string | undefined {
  if (state.index === undefined) return undefined;
  try {
    const text = asText(itemValue(run, state)).trim();
    const start = text.slice(0, ITEM_NAME_CHARS).replace(/\s+/g, " ").toWellFormed();
    return text.length > ITEM_NAME_CHARS ? `${start}…` : start;
  } catch (error) {
    if (error instanceof Failure) return undefined; // Its list has been deleted from the disk.
    throw error;
  }
}

/** The check on the step's output, if it has one. */
export function gateOf(step: Step): Verification | undefined {
  if (step.type !== "deterministic" && step.type !== "llm" && step.type !== "agent") return;
  const gate = verificationOf(step);
  return gate.type === "exit_code" ? undefined : gate;
}

export function stepDetail(run: StoredRun, id: string): StepDetail {
  const state = stepNamed(run, id);
  const { step, history, phase } = state;
  const attempts = history.map(({ attempt, seq }) =>
    endedAttempt(run, step, attempt, run.resultAt(seq))
  );
  if (phase.is === "running") attempts.push(liveAttempt(run, state));
  const when = step.when && conditionText(step.when);
  const result = run.resultOf(state);
  return { id, type: step.type, task: taskOf(step), when, gate: gateOf(step), result, attempts };
}

/** An attempt at `step` that ended with `result`. */
export function endedAttempt(
  run: StoredRun,
  step: Step,
  attempt: number,
  result: Completion,
): StepDetail["attempts"][number] {
  const file = result.output_truncated && textFileOf(step, run.attemptDir(step.id, attempt));
  return {
    attempt,
    result,
    text: outputText(step, result),
    stderr: result.stderr_tail ?? "",
    file,
  };
}

function liveAttempt(run: StoredRun, { step, attempt }: StepState): StepDetail["attempts"][number] {
  const [text, stderr] = ["stdout", "stderr"].map((name) => {
    const path = join(run.attemptDir(step.id, attempt), name);
    return existsSync(path) ? { path, ...readTail(path, LIVE_TAIL_BYTES) } : undefined;
  });
  const file = text?.truncated ? text.path : undefined;
  return { attempt, text: text?.text ?? "", stderr: stderr?.text ?? "", file };
}

function outputText({ type }: Step, { output }: Completion): string {
  if (output === undefined || typeof output === "string") return output ?? "";
  if (type === "human") return Object(output).note ?? "";
  return type === "deterministic" ? Object(output).stdout_tail : JSON.stringify(output, null, 2);
}

function taskOf(step: Step): string | undefined {
  switch (step.type) {
    case "deterministic":
      return step.command;
    case "llm":
      return step.prompt;
    case "agent":
      return step.instruction;
    case "human":
      return step.question;
    case "loop":
      return `Repeat until ${conditionText(step.until)}`;
    default:
      return undefined;
  }
}
