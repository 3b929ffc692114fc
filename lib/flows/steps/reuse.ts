/** Takes over the finished steps of an earlier run, as far as their results still stand. */
import { existsSync, linkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Failure } from "../../failure.ts";
import { checkoutOf } from "../../git/branch.ts";
import type { Checkpoint } from "../../protocol/checkpoint.ts";
import { makePrivateDir } from "../../store/layout.ts";
import { isRefusal } from "../file/choices.ts";
import { isSameJson } from "../file/exact_json.ts";
import { cliOf } from "../file/spec.ts";
import { type Completion, type Draft, Product } from "../journal/entries.ts";
import { isContainer, outwards, type StepState } from "../journal/step_state.ts";
import type { StoredRun } from "../journal/stored_run.ts";
import { isInfluenced } from "./influence.ts";
import { OUTPUT_FILES, textFileOf } from "./outputs.ts";
import { isWithin } from "./rerun.ts";
import type { Standing } from "./same_files.ts";
import { settingsOf } from "./surroundings.ts";
import { inputsOf } from "./values.ts";

/** An earlier run, and which of its results stand for the present files. */
export interface Reuse {
  readonly old: StoredRun;
  readonly standings: ReadonlyMap<string, Standing>;
}

/**
 * The entry that completes `state` with its result in the old run; or else, if it had one there, why
 * it must run again.
 */
export function tryReuse(
  run: StoredRun,
  { old, standings }: Reuse,
  state: StepState,
): { entry?: Draft; why?: string } {
  const before = old.state.steps.get(state.step.id);
  if (state.attempt > 0 || before?.phase.is !== "succeeded" || isContainer(before)) return {};
  const result = old.resultOf(before)!;
  const standing = standings.get(state.step.id);
  try {
    const why = whyNotTheSame(run, state, old, before) ?? whyNotHere(run, state, result, standing);
    if (why) return { why };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { why: `its values cannot be compared: ${error.message}` };
  }
  const isExcerpt = result.output_truncated ?? result.output_bytes ?? result.stderr_bytes;
  if (result.output === undefined || (isExcerpt && !keepOutputFiles(run, old, before))) {
    return { why: "its output is no longer on disk" };
  }
  const on = standing && "on" in standing ? standing.on : undefined;
  return { entry: takeOver(run, old, before, result, on) };
}

function whyNotTheSame(
  run: StoredRun,
  state: StepState,
  old: StoredRun,
  before: StepState,
): string | undefined {
  const { from, plan } = run.state;
  if (from && isWithin(state, from.step)) return "--from names it";
  // Steps also pass their work on through files.
  if (state.followsNewWork) return "a step before it has run again";
  if (before.choice && isRefusal(plan, state.declared, before.choice)) {
    return `its answer, "${before.choice}", was a refusal`;
  }
  const [essence, oldEssence] = [essenceOf(run, state), essenceOf(old, before)];
  const changed = Object.keys(essence).find((part) => !isSameJson(essence[part], oldEssence[part]));
  return changed && `${changed} changed`;
}

function whyNotHere(
  run: StoredRun,
  state: StepState,
  { moved }: Completion,
  standing: Standing | undefined,
): string | undefined {
  if (moved) return `its work is in ${moved.to}`;
  if (standing) return "why" in standing ? standing.why : undefined;
  const isInGit = checkoutOf(resolve(run.state.cwd, ...settingsOf(run, state).cwds));
  return isInGit ? "the files that it ran on were not recorded" : undefined;
}

function takeOver(
  run: StoredRun,
  old: StoredRun,
  before: StepState,
  result: Completion,
  reused_on: Checkpoint | undefined,
): Draft {
  const { id } = before.step;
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
    files: result.files,
    reused_from: result.reused_from ?? old.id,
    reused_on,
  };
  return { entry_type: "step.completed", step_id: id, attempt: 0, payload };
}

/** All that decides what a step does. Its limits on time and attempts, and its place, do not. */
function essenceOf(run: StoredRun, state: StepState): Record<string, unknown> {
  const { step } = state;
  const { flow, cwd, file } = run.state;
  const limits = { timeoutMs: 0, maxIterations: 0, maxParallel: 0, when: 0 };
  const cli = step.type === "agent" || step.type === "llm" ? cliOf(flow, step) : undefined;
  const waitedFor = outwards(state).flatMap(({ declared, round }) =>
    declared.needs.keys().map((need) => round.steps.get(need)!)
  );
  return {
    "its definition has": { ...step, ...limits },
    "its CLI has": [cli, cli?.cli?.includes("/") ? dirname(file) : undefined],
    "its directory or variables have": [cwd, settingsOf(run, state)],
    "its inputs have": inputsOf(run, state),
    "the steps before it have": Object.fromEntries(
      waitedFor.map((need) => [need.step.id, need.phase.is]),
    ),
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
