/** Carries out an `agent` step as a session. Nothing here needs that session's socket. */
import { closeSync, openSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LocalSessions } from "../client/local_sessions.ts";
import type { Session } from "../client/session.ts";
import { Failure, messageOf, NameTaken } from "../failure.ts";
import { needsPerson, type Outcome, type SessionInfo } from "../protocol/session_info.ts";
import type { StartSpec } from "../protocol/start_spec.ts";
import { readCast } from "../terminal/asciicast.ts";
import { pause } from "../wait.ts";
import { asArgument, brief, promptFor } from "./briefing.ts";
import { resolveCli } from "./clis.ts";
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
  const session = await startOrAdopt(attempt, step);
  const { state, socket } = await session.info();
  if (!attempt.adopted || state === "running") {
    attempt.report({ type: "pty", step: step.id, socket });
  }
  const recording = attempt.run.recordingPath(step.id, attempt.state.attempt);
  const { cut, waitedFor } = await watchHost(attempt, session, recording);
  await session.gone();
  const info = await session.info();
  const { outcome } = info;
  const textFile = join(attempt.dir, "text");
  const lost = await writeText(textFile, outcome, recording);
  const failure = cut ?? failureOf(attempt, info);
  if (failure?.reason === "timeout" && waitedFor) {
    failure.detail += `, waiting for a person: ${waitedFor}`;
  }
  const product = { ...replyProduct(textFile), reply_source: outcome?.turn?.source };
  if (outcome?.turn?.truncated) product.output_truncated = true;
  return { failure: failure ?? lost, product, textFile };
}

/**
 * A host records its id before it starts the child, and never runs one id twice. So it is safe to
 * start an adopted attempt that has not begun, even against the first runner's launch.
 */
async function startOrAdopt(attempt: ProcessAttempt, step: AgentStep): Promise<Session> {
  const { run, phase, adopted } = attempt;
  const sessions = new LocalSessions(run.dataDir, { kind: "flow", name: run.id });
  const id = phase.sessionId ?? "";
  const begun = async (): Promise<Session | undefined> => {
    const session = adopted ? await sessions.find(run.sessionName(step.id)) : undefined;
    return session?.id === id ? session : undefined;
  };
  try {
    const session = await begun() ?? await sessions.start(startSpec(attempt, step, id));
    for (const message of session.warnings) {
      attempt.report({ type: "warning", step: step.id, message });
    }
    return session;
  } catch (error) {
    // The first runner's host may hold the name, and be about to record its id.
    const deadline = performance.now() + (adopted && error instanceof NameTaken ? STUCK_MS : 0);
    for (;; await pause(POLL_MS)) {
      const session = await begun();
      if (session) return session;
      if (performance.now() >= deadline) throw error;
    }
  }
}

function startSpec(attempt: ProcessAttempt, step: AgentStep, id: string): StartSpec {
  const { run, state } = attempt;
  if ((step.continue ?? step.resume) !== undefined) {
    throw new Failure("this release cannot start an agent in an earlier conversation");
  }
  const choice = cliOf(run.state.flow, step);
  const { command, profile } = resolveCli("agent", choice, run.state.file);
  const briefing = brief(run, state);
  const common = {
    id,
    name: run.sessionName(step.id),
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
async function watchHost(
  attempt: ProcessAttempt,
  session: Session,
  recording: string,
): Promise<Watch> {
  const { id, timeoutMs = Infinity } = attempt.state.step as AgentStep;
  // Counted from now, because an adopted attempt may have been launched only just now.
  const dueAt = performance.now() + timeoutMs;
  const stuckAt = dueAt + STUCK_MS;
  const watch: Watch = {};
  const cutting = new AbortController();
  const guard = setInterval(() => {
    const size = statSync(recording, { throwIfNoEntry: false })?.size ?? 0;
    if (size >= MAX_OUTPUT_BYTES) watch.cut = TOO_MUCH_OUTPUT;
    else if (performance.now() >= stuckAt) watch.cut = cutShort("timeout", attempt);
    if (watch.cut) cutting.abort();
  }, POLL_MS);
  let told: string | undefined;
  try {
    for await (const info of session.watch(AbortSignal.any([attempt.stop, cutting.signal]))) {
      if (info.state !== "running") return watch;
      const reason = needsPerson(info) ? info.agent?.reason || "it waits for an answer" : undefined;
      if (reason !== told) attempt.report({ type: "attention", step: id, reason });
      told = reason;
      // A host clears its agent's status as it ends it.
      if (reason || performance.now() < dueAt - LAUNCH_MS) watch.waitedFor = reason;
    }
  } finally {
    clearInterval(guard);
  }
  if ((await session.info()).state === "running") await session.stop();
  return watch;
}

function failureOf(
  attempt: ProcessAttempt,
  { outcome, profile }: SessionInfo,
): Execution["failure"] {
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
  if (profile) {
    return failed(
      outcome.error ? `the turn failed: ${outcome.error}` : `${ending} before its turn ended`,
    );
  }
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
