/** Sees one attempt through: its process, its verification, and what may be journaled of it. */
import { messageOf } from "../../failure.ts";
import { makePrivateDir } from "../../store/layout.ts";
import { Product } from "../journal/entries.ts";
import type { Attempt, Execution, ProcessAttempt, Result } from "./execution.ts";
import { uncounted } from "../file/budget.ts";
import { applyGate } from "./gates.ts";
import { askPerson } from "./human_step.ts";
import { isInfluenced, mayEchoTyping } from "./influence.ts";
import { Job } from "./job.ts";
import { executeJob } from "./job_step.ts";
import { liveSession } from "./live_session.ts";
import { type HumanStep, type ProcessStep, verificationOf } from "../file/spec.ts";
import { directoryAround, prepareSurroundings } from "./surroundings.ts";

/**
 * Runs or adopts an attempt. Gives `undefined` if the run was interrupted at a question or in a
 * gate: the attempt then stays open, so that a resume does not repeat the finished work.
 */
export async function runAttempt(
  attempt: Attempt,
  step: ProcessStep | HumanStep,
): Promise<Result | undefined> {
  const job = new Job(attempt.dir);
  let result: Result | undefined;
  try {
    makePrivateDir(attempt.dir);
    // A choice and its note are a planned decision, and belong in the journal.
    if (step.type === "human") return await askAboutFiles(attempt, step);
    result = await runProcess(attempt, step, job);
  } catch (error) {
    // Ctrl+C also reaches a `git` that is making the step's worktree.
    const wasInterrupted = attempt.stop.aborted && !attempt.adopted;
    result = {
      completionReason: wasInterrupted ? "interrupted" : "error",
      detail: messageOf(error),
    };
  }
  if (!result) return undefined;
  // Nothing of a failed attempt may run beside its retry, or gain a mark after it has been read.
  if (result.completionReason !== "success") await job.sweep();
  if (step.type === "agent") await (await liveSession(attempt.run, step.id))?.session.stop();
  return withholdInfluencedOutput(attempt, result);
}

async function runProcess(
  begun: Attempt,
  step: ProcessStep,
  job: Job,
): Promise<Result | undefined> {
  const warn = (message: string): void => begun.report({ type: "warning", step: step.id, message });
  const attempt = { ...begun, ...await prepareSurroundings(begun, warn) };
  const before = await attempt.files.before(attempt, attempt.cwd);
  const execution = step.type === "agent"
    ? await (await import("./agent_step.ts")).executeAgent(attempt, step)
    : await executeJob(attempt, step, job);
  const { agent } = execution;
  const lack = step.type !== "deterministic" &&
    uncounted(attempt.run.state.flow.budget, agent?.cost);
  if (lack) warn(`its ${lack} are not known, so the budget does not count them`);
  const result = await judge({ ...attempt, cwd: agent?.moved?.to ?? attempt.cwd }, step, execution);
  if (!result) return undefined;
  const files = agent?.files ?? await attempt.files.since(before, attempt.adopted);
  return { ...result, ...agent, files };
}

/** An answer is to the files as they were when the question was asked. */
async function askAboutFiles(attempt: Attempt, step: HumanStep): Promise<Result | undefined> {
  const before = await attempt.files.before(attempt, directoryAround(attempt.run, attempt.state));
  const result = await askPerson(attempt, step);
  return result && { ...result, files: before && { before, after: before } };
}

async function judge(
  attempt: ProcessAttempt,
  step: ProcessStep,
  execution: Execution,
): Promise<Result | undefined> {
  const { failure, product } = execution;
  if (failure) return { completionReason: failure.reason, ...product, detail: failure.detail };

  const verdict = await applyGate(attempt, step, execution);
  if (!verdict) return undefined;
  const gate = verificationOf(step).type;
  const verification = { gate, verdict: verdict.passed ? "pass" : "fail" } as const;
  if (!verdict.passed) {
    const { detail } = verdict;
    return { completionReason: "verification_failed", verification, ...product, detail };
  }
  const passed = { completionReason: "success", verification, ...product } as const;
  const { json } = verdict;
  if (json === undefined) return passed;
  if (step.type === "deterministic") return { ...passed, output: { ...product.output!, json } };
  return { ...passed, output: json, output_truncated: undefined, output_bytes: undefined };
}

/** Keeps a product that may hold a person's typing beside the journal, not in it. */
function withholdInfluencedOutput({ run, state }: Attempt, result: Result): Result {
  if (!mayEchoTyping(run, state)) return result;
  run.withhold(state.step.id, state.attempt, Product.parse(result));
  const { completionReason, verification, conversation, usage, cost, moved, files } = result;
  const human_intervention = isInfluenced(run, state) || undefined;
  return {
    completionReason,
    verification,
    conversation,
    usage,
    cost,
    moved,
    files,
    human_intervention,
    output_withheld: true,
  };
}
