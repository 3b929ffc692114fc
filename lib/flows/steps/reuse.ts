/** Takes over the finished steps of an earlier run, as far as an edit has left them unchanged. */
import { existsSync, linkSync } from "node:fs";
import { dirname, join } from "node:path";
import { Failure } from "../../failure.ts";
import { makePrivateDir } from "../../store/layout.ts";
import { type Draft, Product } from "../journal/entries.ts";
import { isInfluenced } from "./influence.ts";
import type { StoredRun } from "../journal/stored_run.ts";
import { isSameJson } from "../file/exact_json.ts";
import { isRefusal } from "../file/choices.ts";
import { cliOf } from "../file/spec.ts";
import { isContainer, outwards, type StepState } from "../journal/step_state.ts";
import { settingsOf } from "./surroundings.ts";
import { OUTPUT_FILES, textFileOf } from "./outputs.ts";
import { inputsOf } from "./values.ts";

/**
 * The entry that completes `state` with its result in `old`, if that still stands. It does not once
 * a step before it has run again, because steps also pass their work on through files.
 */
export function reuseEntry(run: StoredRun, old: StoredRun, state: StepState): Draft | undefined {
  const { id } = state.step;
  const before = old.state.steps.get(id);
  if (state.followsNewWork || before?.phase.is !== "succeeded" || isContainer(before)) return;
  try {
    // The work of a step in a worktree is in the old run's worktree.
    if (settingsOf(run, state).worktree !== undefined) return;
    if (!isSameJson(essenceOf(run, state), essenceOf(old, before))) return;
  } catch (error) {
    if (error instanceof Failure) return; // A value is missing. An attempt will say which.
    throw error;
  }
  const result = old.resultOf(before);
  if (result?.output === undefined) return;
  if (before.choice && isRefusal(run.state.plan, state.declared, before.choice)) return;
  const isExcerpt = result.output_truncated ?? result.output_bytes ?? result.stderr_bytes;
  if (isExcerpt && !keepOutputFiles(run, old, before)) return;

  const { output_withheld, completionReason, disposition, verification } = result;
  const product = Product.parse(result);
  if (output_withheld) run.withhold(id, 0, product);
  const payload = {
    ...output_withheld ? {} : product,
    completionReason,
    disposition,
    verification,
    output_withheld,
    human_intervention: isInfluenced(old, before) || undefined,
    conversation: result.conversation,
    answered_by: result.answered_by,
    reused_from: result.reused_from ?? old.id,
  };
  return { entry_type: "step.completed", step_id: id, attempt: 0, payload };
}

/** All that decides what a step does. Its limits on time and attempts, and its place, do not. */
function essenceOf(run: StoredRun, state: StepState): unknown {
  const { step } = state;
  const { flow, cwd, file } = run.state;
  const limits = { timeoutMs: 0, maxIterations: 0, maxParallel: 0, when: 0 };
  const cli = step.type === "agent" || step.type === "llm" ? cliOf(flow, step) : undefined;
  const waitedFor = outwards(state).flatMap(({ declared, round }) =>
    declared.needs.keys().map((need) => round.steps.get(need)!)
  );
  return {
    step: { ...step, ...limits },
    cli,
    cliFrom: cli?.cli?.includes("/") ? dirname(file) : undefined,
    cwd,
    settings: settingsOf(run, state),
    inputs: inputsOf(run, state),
    after: Object.fromEntries(waitedFor.map((need) => [need.step.id, need.phase.is])),
  };
}

/** Later steps read all that a step printed, of which the journal may have only the end. */
function keepOutputFiles(run: StoredRun, old: StoredRun, { step, attempt }: StepState): boolean {
  const from = old.attemptDir(step.id, attempt);
  const to = run.attemptDir(step.id, 0);
  if (!existsSync(textFileOf(step, from))) return false;
  makePrivateDir(to);
  for (const name of OUTPUT_FILES) {
    const [source, link] = [join(from, name), join(to, name)];
    if (existsSync(source) && !existsSync(link)) linkSync(source, link);
  }
  return true;
}
