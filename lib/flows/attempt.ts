/** Sees one attempt through: its process, its verification, and what may be journaled of it. */
import { messageOf } from "../failure.ts";
import { makePrivateDir } from "../store/layout.ts";
import { isHostAlive } from "../store/lock.ts";
import { stopSession } from "../store/stop.ts";
import { executeAgent } from "./agent_step.ts";
import { type Completion, Product } from "./entries.ts";
import type { Attempt, Execution } from "./execution.ts";
import { isInfluenced } from "./influence.ts";
import { Job } from "./job.ts";
import { executeJob, runGate } from "./job_step.ts";
import { verificationOf } from "./spec.ts";
import { stepOf } from "./state.ts";
import { verify } from "./verify.ts";

/** How an attempt ended. What follows from that is for the scheduler to say. */
export type Result = Omit<Completion, "disposition" | "next_attempt_at_ms">;

/**
 * Runs or adopts an attempt. Gives `undefined` if the run was interrupted in its gate: the attempt
 * then stays open, so that a resume checks the finished work and does not repeat it.
 */
export async function runAttempt(attempt: Attempt): Promise<Result | undefined> {
  const { step } = attempt.state;
  const job = new Job(attempt.dir);
  let result: Result | undefined;
  try {
    makePrivateDir(attempt.dir);
    const execution = step.type === "agent"
      ? await executeAgent(attempt, step)
      : await executeJob(attempt, step, job);
    result = await judge(attempt, execution);
  } catch (error) {
    result = { completionReason: "error", detail: messageOf(error) };
  }
  if (!result) return undefined;
  // Nothing of a failed attempt may run beside its retry, or gain a mark after it has been read.
  if (result.completionReason !== "success") await job.sweep();
  const dir = attempt.run.stepDir(step.id);
  if (isHostAlive(dir)) await stopSession(dir);
  return withoutTyping(attempt, result);
}

async function judge(attempt: Attempt, execution: Execution): Promise<Result | undefined> {
  const { failure, product, textFile } = execution;
  const { step } = attempt.state;
  if (failure) return { completionReason: failure.reason, ...product, detail: failure.detail };

  const check = verificationOf(step);
  const yielded = step.type === "deterministic" ? product.output : undefined;
  const verdict = check.type === "subprocess_gate"
    ? await runGate(attempt, check.command, textFile)
    : await verify(check, { path: textFile, yielded });
  if (!verdict) return undefined;
  const verification = { gate: check.type, verdict: verdict.passed ? "pass" : "fail" } as const;
  if (!verdict.passed) {
    const { detail } = verdict;
    return { completionReason: "verification_failed", verification, ...product, detail };
  }
  const passed = { completionReason: "success", verification, ...product } as const;
  const { json } = verdict;
  if (json === undefined) return passed;
  if (yielded) return { ...passed, output: { ...yielded, json } };
  return { ...passed, output: json, output_truncated: undefined };
}

/**
 * A terminal echoes typing into the step's output, and a later step may print its input. So the
 * product of an influenced step, and of any step that its output reaches, stays off the journal.
 */
function withoutTyping({ run, state }: Attempt, result: Result): Result {
  const influenced = isInfluenced(run, state);
  const sources = Object.values(state.step.input ?? {}).map(({ step }) => stepOf(run.state, step));
  if (!influenced && !sources.some((source) => source.outputWithheld)) return result;
  run.withhold(state.step.id, state.attempt, Product.parse(result));
  const { completionReason, verification } = result;
  const human_intervention = influenced || undefined;
  return { completionReason, verification, human_intervention, output_withheld: true };
}
