/** Carries out an `agent` step under a host, and learns how it went from files, never the socket. */
import { closeSync, openSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Failure, messageOf } from "../failure.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import { launchHost } from "../client/launch.ts";
import { isHostAlive } from "../store/lock.ts";
import { type Outcome, readOutcome } from "../store/outcome.ts";
import { awaitReaper } from "../store/reaper.ts";
import { readRecord } from "../store/record.ts";
import { stopSession } from "../store/stop.ts";
import { readCast } from "../terminal/asciicast.ts";
import { pause } from "../wait.ts";
import { asArgument, brief, promptFor } from "./briefing.ts";
import { attentionNeeded, resolveCli } from "./clis.ts";
import { cutShort, type Execution, type ProcessAttempt, TOO_MUCH_OUTPUT } from "./execution.ts";
import { MAX_OUTPUT_BYTES } from "./job.ts";
import { PlainText } from "./plain_text.ts";
import { type AgentStep, cliOf } from "./spec.ts";
import { replyProduct } from "./text_file.ts";

const POLL_MS = 50;
/** The host enforces the timeout. One that is this late has been frozen or is stuck. */
const STUCK_MS = 10_000;
/** The host started its own count of the timeout up to this long before the runner did. */
const LAUNCH_MS = 1_000;

/** Runs an agent step, or adopts its host or its outcome. The host is gone when this returns. */
export async function executeAgent(attempt: ProcessAttempt, step: AgentStep): Promise<Execution> {
  const dir = attempt.run.stepDir(step.id);
  const id = attempt.phase.sessionId ?? "";
  const hasBegun = (): boolean => readRecord(dir)?.id === id;
  // A host records its id before it starts the child, and never runs one id twice. So it is safe
  // to launch an adopted attempt that has not begun, even against the first launch.
  if (!attempt.adopted || !hasBegun()) {
    try {
      const { warnings } = await launchHost(hostSpec(attempt, step, dir, id));
      for (const message of warnings) attempt.report({ type: "warning", step: step.id, message });
    } catch (error) {
      if (!attempt.adopted || !(isHostAlive(dir) || hasBegun())) throw error;
    }
  }
  if (!attempt.adopted || isHostAlive(dir)) {
    attempt.report({ type: "pty", step: step.id, socket: join(dir, "pty.sock") });
  }
  const recording = attempt.run.recordingPath(step.id, attempt.state.attempt);
  const { cut, waitedFor } = await watchHost(attempt, dir, recording);
  await awaitReaper(dir);
  const outcome = readOutcome(dir, id);
  const textFile = join(attempt.dir, "text");
  const lost = await writeText(textFile, outcome, recording);
  const failure = cut ?? failureOf(attempt, dir, outcome);
  if (failure?.reason === "timeout" && waitedFor) {
    failure.detail += `, waiting for a person: ${waitedFor}`;
  }
  const product = { ...replyProduct(textFile), reply_source: outcome?.turn?.source };
  if (outcome?.turn?.truncated) product.output_truncated = true;
  return { failure: failure ?? lost, product, textFile };
}

function hostSpec(attempt: ProcessAttempt, step: AgentStep, dir: string, id: string): HostSpec {
  const { run, state } = attempt;
  if ((step.continue ?? step.resume) !== undefined) {
    throw new Failure("this release cannot start an agent in an earlier conversation");
  }
  const choice = cliOf(run.state.flow, step);
  const { command, profile } = resolveCli("agent", choice, run.state.file);
  const briefing = brief(run, state);
  const common = {
    dir,
    id,
    name: run.sessionName(step.id),
    step: true,
    cwd: attempt.cwd,
    env: attempt.env,
    record: run.recordingPath(step.id, state.attempt),
    timeoutMs: step.timeoutMs,
  };
  if (profile) {
    const prompt = promptFor(step.instruction, briefing, step.output);
    return {
      ...common,
      command: step.args ?? [],
      agent: { profile: profile.name, model: choice.model, prompt },
    };
  }
  const instruction = asArgument(promptFor(step.instruction, briefing));
  return { ...common, command: [...command, ...step.args ?? [], instruction] };
}

/** What the runner saw of a host. */
interface Watch {
  /** Why the runner stopped it, other than for an interruption. */
  cut?: Execution["failure"];
  /** What its agent still needed of a person when its time ran out. */
  waitedFor?: string;
}

/** Waits until the host is gone. */
async function watchHost(attempt: ProcessAttempt, dir: string, recording: string): Promise<Watch> {
  const { id, timeoutMs = Infinity } = attempt.state.step as AgentStep;
  // Counted from now, because an adopted attempt may have been launched only just now.
  const dueAt = performance.now() + timeoutMs;
  const stuckAt = dueAt + STUCK_MS;
  let told: string | undefined;
  let waitedFor: string | undefined;
  while (isHostAlive(dir)) {
    const full = (statSync(recording, { throwIfNoEntry: false })?.size ?? 0) >= MAX_OUTPUT_BYTES;
    const cut = full
      ? TOO_MUCH_OUTPUT
      : performance.now() >= stuckAt
      ? cutShort("timeout", attempt)
      : undefined;
    if (cut || attempt.stop.aborted) {
      await stopSession(dir);
      return { cut, waitedFor };
    }
    const reason = attentionNeeded(dir);
    if (reason !== told) attempt.report({ type: "attention", step: id, reason });
    told = reason;
    // A host clears its agent's status as it ends it.
    if (reason || performance.now() < dueAt - LAUNCH_MS) waitedFor = reason;
    await pause(POLL_MS, attempt.stop);
  }
  return { waitedFor };
}

function failureOf(attempt: ProcessAttempt, dir: string, outcome?: Outcome): Execution["failure"] {
  if (!outcome) return cutShort("unknown", attempt);
  if (outcome.reason === "timeout") return cutShort("timeout", attempt);
  if (outcome.reason === "stopped") {
    return cutShort(attempt.phase.interrupted ? "interrupted" : "stopped", attempt);
  }
  const failed = (detail: string) => ({ reason: "verification_failed", detail } as const);
  const { turn, code, signal } = outcome;
  if (turn?.result === "finished") return undefined;
  if (turn) {
    return failed(turn.error ? `the turn failed: ${turn.error}` : `the turn was ${turn.result}`);
  }
  const ending = signal ? `was killed by signal ${signal}` : `exited with ${code}`;
  if (readRecord(dir)?.agent) return failed(`${ending} before its turn ended`);
  return code === 0 && !signal ? undefined : failed(ending);
}

/** Writes the turn's reply, or else the recording's text, to `path`. Says if that is not whole. */
async function writeText(
  path: string,
  outcome: Outcome | undefined,
  recording: string,
): Promise<Execution["failure"]> {
  const file = openSync(path, "w", 0o600);
  try {
    if (outcome?.turn) return void writeFileSync(file, outcome.turn.reply);
    const plain = new PlainText();
    for await (const event of readCast(recording)) {
      if (event.type === "output") writeFileSync(file, plain.push(event.text));
    }
    if (outcome?.recordingError) return { reason: "error", detail: outcome.recordingError };
  } catch (error) {
    return { reason: "error", detail: messageOf(error) };
  } finally {
    closeSync(file);
  }
}
