/** Carries out the steps that need no terminal, and subprocess gates. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../../failure.ts";
import { brief, checkInputReaches, commandVariables } from "./briefing.ts";
import { cutShort, type Execution, type ProcessAttempt, TOO_MUCH_OUTPUT } from "./execution.ts";
import { Job, type JobEnd, type JobSpec, MAX_OUTPUT_BYTES } from "./job.ts";
import type { CommandStep, LlmStep } from "../file/spec.ts";
import { journaledStderr, journaledText } from "./outputs.ts";
import { readTail } from "./text_file.ts";
import type { Verdict } from "./verify.ts";

/** How much of each stream of a gate that failed is journaled, and told to the next attempt. */
const GATE_TAIL_BYTES = 4 * 1024;

type JobStep = CommandStep | LlmStep;

/** Runs a `deterministic` or `llm` step as `job`, or adopts it. */
export async function executeJob(
  attempt: ProcessAttempt,
  step: JobStep,
  job: Job,
): Promise<Execution> {
  if (!attempt.adopted) await job.start(await jobSpec(attempt, step));
  const end = await job.wait(step.timeoutMs, attempt.stop);
  const textFile = job.file("stdout");
  const failure = failureOf(attempt, job, end);
  if (!existsSync(textFile)) return { failure, product: {}, textFile };
  const report = step.type === "llm" &&
    await (await import("./llm_job.ts")).takeReport(attempt, step, textFile);
  const { output: text, ...rest } = {
    ...journaledText(step, attempt.dir),
    ...journaledStderr(attempt.dir),
  };
  if (step.type === "llm") {
    const { agent, failure: unread } = report || {};
    return { failure: failure ?? unread, product: { output: text, ...rest }, textFile, agent };
  }
  const output = { exit_code: end.reason === "exited" ? end.code : null, stdout_tail: text };
  if (step.onNonZero !== "record") return { failure, product: { output, ...rest }, textFile };
  // A step that reads this output wants to know why the command failed.
  const recorded = { output: { ...output, stderr_tail: rest.stderr_tail ?? "" }, ...rest };
  const onlyExitCode = failure?.reason === "verification_failed";
  return { failure: onlyExitCode ? undefined : failure, product: recorded, textFile };
}

async function jobSpec(attempt: ProcessAttempt, step: JobStep): Promise<JobSpec> {
  const { run, state } = attempt;
  const briefing = brief(run, state);
  const common = { cwd: attempt.cwd, timeoutMs: step.timeoutMs };
  if (step.type === "deterministic") {
    checkInputReaches(step.command, briefing);
    const env = { ...attempt.env, ...commandVariables(briefing) };
    return { ...common, command: ["/bin/sh", "-c", "--", step.command], env };
  }
  const { llmJob } = await import("./llm_job.ts");
  return { ...common, ...await llmJob(attempt, step, briefing) };
}

function failureOf(attempt: ProcessAttempt, job: Job, end: JobEnd): Execution["failure"] {
  if (end.reason !== "exited") {
    if (end.reason === "unknown" && job.loss) return { reason: "error", detail: job.loss };
    return cutShort(end.reason === "stopped" ? "interrupted" : end.reason, attempt);
  }
  const sizes = [job.file("stdout"), job.file("stderr")].map((file) => Deno.statSync(file).size);
  if (Math.max(...sizes) >= MAX_OUTPUT_BYTES) return TOO_MUCH_OUTPUT;
  if (job.loss) return { reason: "error", detail: job.loss };
  if (end.code !== 0) return { reason: "verification_failed", detail: `exited with ${end.code}` };
}

function tailOf(job: Job, stream: "stdout" | "stderr"): string {
  const path = job.file(stream);
  if (!existsSync(path)) return "";
  const { text, truncated } = readTail(path, GATE_TAIL_BYTES);
  return truncated ? `[only the end; all of it is in ${path}]\n${text}` : text;
}

/**
 * Runs a `subprocess_gate` on the text in `textFile`, or gives `undefined` if the run is
 * interrupted first. An earlier runner's gate is adopted; if it was lost, the gate runs again.
 */
export async function runGate(
  attempt: ProcessAttempt,
  command: string,
  textFile: string,
  timeoutMs: number | undefined,
): Promise<Verdict | undefined> {
  const { run, state, stop } = attempt;
  const dir = join(attempt.dir, "gate");
  const job = new Job(dir);
  const wait = (): Promise<JobEnd> => job.wait(timeoutMs, stop);
  let end = existsSync(dir) ? await wait() : undefined;
  if (!end || end.reason === "stopped" || end.reason === "unknown") {
    await job.sweep();
    if (stop.aborted) return undefined;
    if (end) Deno.removeSync(dir, { recursive: true });
    const briefing = brief(run, state);
    if (command.includes("FLOWS_INPUT")) checkInputReaches(command, briefing);
    const variables = { ...attempt.env, ...commandVariables(briefing) };
    await job.start({
      command: ["/bin/sh", "-c", "--", command],
      cwd: attempt.cwd,
      env: { ...variables, FLOWS_OUTPUT_FILE: textFile },
      stdin: textFile,
      timeoutMs,
    });
    end = await wait();
  }
  if (end.reason === "exited" && end.code === 0) return { passed: true };
  await job.sweep();
  if (end.reason === "stopped") return undefined;
  if (end.reason === "unknown") throw new Failure("its gate was killed");
  const how = end.reason === "exited" ? `exited with ${end.code}` : "timed out";
  const said = `${tailOf(job, "stdout")}${tailOf(job, "stderr")}`.trim();
  return { passed: false, detail: `the gate ${how}${said && `:\n${said}`}` };
}
