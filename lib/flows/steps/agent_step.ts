/** Carries out an `agent` step as a session. Nothing here needs that session's socket. */
import { closeSync, openSync, statSync, writeFileSync } from "node:fs";
import type { Session } from "../../client/session.ts";
import { messageOf, NameTaken } from "../../failure.ts";
import type { Outcome } from "../../protocol/outcome.ts";
import type { SessionInfo } from "../../protocol/session_info.ts";
import type { StartSpec } from "../../protocol/start_spec.ts";
import { readCast } from "../../terminal/asciicast.ts";
import { pause } from "../../wait.ts";
import { followAgentLog, workOf } from "./agent_log.ts";
import { asArgument, brief, promptFor } from "./briefing.ts";
import { resolveCli } from "../file/clis.ts";
import { cutShort, type Execution, type ProcessAttempt, TOO_MUCH_OUTPUT } from "./execution.ts";
import { MAX_OUTPUT_BYTES } from "./job.ts";
import { attentionOf, sessionsOf } from "./live_session.ts";
import { PlainText } from "./plain_text.ts";
import { withoutDirectory } from "../../agent/launch/user_args.ts";
import { openingOf } from "./conversation.ts";
import { type AgentStep, cliOf } from "../file/spec.ts";
import { journaledText, textFileOf } from "./outputs.ts";

const POLL_MS = 50;
/** The host enforces the timeout. One that is this late has been frozen or is stuck. */
const STUCK_MS = 10_000;
/** The host started its own count of the timeout up to this long before the runner did. */
const LAUNCH_MS = 1_000;

const REPLY_NOT_WHOLE: Execution["failure"] = {
  reason: "error",
  detail: "part of its reply is lost, being too long or scrolled by unseen; have it write a file",
};

/** Runs an agent step, or adopts its host or its outcome. The host is gone when this returns. */
export async function executeAgent(attempt: ProcessAttempt, step: AgentStep): Promise<Execution> {
  const session = await startOrAdopt(attempt, step);
  const { state, socket, profile } = await session.info();
  if (!attempt.adopted || state === "running") {
    attempt.report({ type: "pty", step: step.id, socket });
  }
  const recording = attempt.run.recordingPath(step.id, attempt.state.attempt);
  const [{ cut, waitedFor }, conversation] = await Promise.all([
    watchHost(attempt, session, recording),
    profile ? followAgentLog(attempt, session) : undefined,
  ]);
  await session.gone();
  const info = await session.info();
  const { outcome } = info;
  const textFile = textFileOf(step, attempt.dir);
  const lost = await writeText(textFile, outcome, recording);
  const failure = cut ?? failureOf(attempt, info);
  if (failure?.reason === "timeout" && waitedFor) failure.detail += `, ${waitedFor}`;
  const product = { ...journaledText(step, attempt.dir), reply_source: outcome?.turn?.source };
  const { pending = 0, uncertain = 0, stranded = 0 } = info.inbox ?? {};
  if (pending + uncertain + stranded > 0) {
    const message = "it ended with a message undelivered; 'relaykit inbox' shows it";
    attempt.report({ type: "warning", step: step.id, message });
  }
  const agent = profile ? await workOf(attempt, session, conversation) : undefined;
  return { failure: failure ?? lost, product, textFile, agent };
}

/**
 * A host records its id before it starts the child, and never runs one id twice. So it is safe to
 * start an adopted attempt that has not begun, even against the first runner's launch.
 */
async function startOrAdopt(attempt: ProcessAttempt, step: AgentStep): Promise<Session> {
  const { run, phase, adopted } = attempt;
  const sessions = sessionsOf(run);
  const id = phase.sessionId ?? "";
  const begun = async (): Promise<Session | undefined> => {
    const session = adopted ? await sessions.find(run.sessionName(step.id)) : undefined;
    return session?.id === id ? session : undefined;
  };
  try {
    const session = await begun() ?? await sessions.start(await startSpec(attempt, step, id));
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

async function startSpec(attempt: ProcessAttempt, step: AgentStep, id: string): Promise<StartSpec> {
  const { run, state } = attempt;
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
    const { account, ...opening } = await openingOf(attempt, step, profile);
    const instruction = account ? `${account}\n\n${step.instruction}` : step.instruction;
    const prompt = promptFor(instruction, briefing, step.output);
    const { args = [], allowRun, allowEdit } = step;
    // The arguments that took the first agent to a directory of its own must not move this one on.
    const hasFollowed = step.continue !== undefined && state.moves.length > 0;
    return {
      ...common,
      command: hasFollowed ? withoutDirectory(args, profile.arguments) : args,
      agent: {
        profile: profile.name,
        model: choice.model,
        prompt,
        allowRun,
        allowEdit,
        ...opening,
      },
    };
  }
  const instruction = asArgument(promptFor(step.instruction, briefing));
  return { ...common, command: [...command, ...step.args ?? [], instruction] };
}

/** What the runner saw of a host. */
interface Watch {
  /** Why the runner stopped it, other than for an interruption. */
  cut?: Execution["failure"];
  /** What its agent was waiting for when its time ran out, as a clause. */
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
  let toldWaiting: string | undefined;
  try {
    for await (const info of session.watch(AbortSignal.any([attempt.stop, cutting.signal]))) {
      if (info.state !== "running") return watch;
      const reason = attentionOf(info);
      if (reason && !attempt.isInteractive) {
        watch.cut = withoutPerson(info, reason);
        break;
      }
      const hasOptions = info.obstacle?.kind === "request";
      if (reason !== told) attempt.report({ type: "attention", step: id, reason, hasOptions });
      told = reason;
      const limit = info.obstacle?.kind === "limit" ? info.obstacle.text : undefined;
      const waiting = limit ?? info.agent?.waiting;
      if (waiting !== toldWaiting) attempt.report({ type: "waiting", step: id, reason: waiting });
      toldWaiting = waiting;
      // A host clears its agent's status as it ends it.
      const cause = reason ? `waiting for a person: ${reason}` : limit && `since ${limit}`;
      if (cause || performance.now() < dueAt - LAUNCH_MS) watch.waitedFor = cause;
    }
  } finally {
    clearInterval(guard);
  }
  if (await session.isRunning()) await session.stop();
  return watch;
}

function withoutPerson({ request }: SessionInfo, reason: string): Execution["failure"] {
  const remedy = request?.kind === "approval"
    ? `allow that in the step's "allowRun" or "allowEdit"`
    : "settle that in the CLI's own settings before the run, as the manual does for a fresh clone";
  const detail = `it needs a person, and the run is not interactive: ${reason}; ${remedy}`;
  return {
    reason: "needs_person",
    detail: [detail, request?.text, request?.unmatched].filter(Boolean).join("\n"),
  };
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
  if (turn?.cancelledBy === "denial") return failed("the turn ended at a refused approval");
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
    if (outcome?.turn) {
      writeFileSync(file, outcome.turn.reply);
      return outcome.turn.truncated ? REPLY_NOT_WHOLE : undefined;
    }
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
