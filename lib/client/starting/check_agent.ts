/** Tries an installed CLI against its profile, step by step, as far as it gets. */
import type { Profile } from "../../agent/profiles/profile.ts";
import { decode } from "../../bytes.ts";
import { Failure, messageOf } from "../../failure.ts";
import type { AgentStatus } from "../../protocol/agent_messages.ts";
import { findExecutable } from "../../terminal/executable.ts";
import { pause } from "../../wait.ts";
import type { Session, Sessions } from "../session.ts";

const VERSION_MS = 30_000, START_MS = 60_000, KEY_MS = 15_000, TURN_MS = 180_000;
/** Keys that are closer together than this are one key, or a paste, to some CLIs. */
const KEY_GAP_MS = 200;
const DRAFT = "relaykit check";
const PROMPT = "Reply with the one word: ready";

/** One thing that was tried. `note` is worth knowing and no fault; `blocked` needs the user. */
export interface Finding {
  readonly check: string;
  readonly result: "ok" | "note" | "blocked" | "differs";
  readonly detail: string;
  /** What the CLI showed, where that is not what its profile expects. */
  readonly screen?: string[];
}

async function checkVersion(program: string, { testedVersion, env }: Profile): Promise<Finding> {
  const options = { args: ["--version"], env, signal: AbortSignal.timeout(VERSION_MS) };
  const { stdout } = await new Deno.Command(program, { ...options, stdin: "null" }).output();
  const version = /\d+\.\d+\.\d+/.exec(decode(stdout))?.[0];
  const check = "version";
  if (version === testedVersion) return { check, result: "ok", detail: `${version}, as tested` };
  const order = version?.localeCompare(testedVersion!, "en", { numeric: true });
  const detail = order
    ? `${version} is ${order > 0 ? "newer" : "older"} than the tested ${testedVersion}`
    : `it does not say its version; ${testedVersion} was tested`;
  return { check, result: "note", detail };
}

/** The agent's status once it `fits`, or nothing if it does not within `ms`. */
async function statusThat(
  session: Session,
  ms: number,
  fits: (status: AgentStatus) => boolean,
): Promise<AgentStatus | undefined> {
  for await (const { agent } of session.watch(AbortSignal.timeout(ms))) {
    const status = agent && { ...agent, type: "status" as const };
    if (status && fits(status)) return status;
  }
}

async function differs(session: Session, check: string, detail: string): Promise<Finding> {
  return { check, result: "differs", detail, screen: await session.screen() };
}

async function checkStart(session: Session): Promise<Finding> {
  const check = "start";
  const status = await statusThat(
    session,
    START_MS,
    ({ state }) => state === "idle" || state === "attention",
  );
  if (status?.state === "idle") return { check, result: "ok", detail: "its input is recognised" };
  if (status?.need === "login" || status?.need === "dialog") {
    const detail = `${status.reason}; start it here once yourself, and check again`;
    return { check, result: "blocked", detail };
  }
  const { outcome } = await session.info();
  return await differs(
    session,
    check,
    outcome?.error ?? "nothing on its screen fits screen.input or screen.prompt",
  );
}

async function checkTyping(session: Session, { keys }: Profile): Promise<Finding> {
  const check = "typing";
  await session.type(DRAFT);
  if (!await statusThat(session, KEY_MS, ({ draft }) => !!draft)) {
    return await differs(session, check, "typed text does not show as a draft");
  }
  for (const key of keys.clear) {
    await pause(KEY_GAP_MS);
    await session.type(key);
  }
  if (!await statusThat(session, KEY_MS, ({ state, draft }) => state === "idle" && !draft)) {
    return await differs(session, check, "keys.clear does not empty the input");
  }
  return { check, result: "ok", detail: "a draft is seen, and can be cleared" };
}

async function checkTurn(session: Session, { evidence }: Profile): Promise<Finding> {
  const check = "turn";
  try {
    const turn = await session.prompt(PROMPT);
    const { result, source, error } = await turn.wait({
      signal: AbortSignal.timeout(TURN_MS),
      onObstacle({ kind, text }): void {
        if (kind === "limit") throw new Failure(text);
      },
    });
    if (result !== "finished") return await differs(session, check, error ?? "it was cancelled");
    if (evidence && source === "screen") {
      return await differs(
        session,
        check,
        "the CLI's own record did not arrive, so the screen was read",
      );
    }
    const how = source === "exact" ? "is exact" : "is read from the screen";
    return { check, result: "ok", detail: `it ends, and its reply ${how}` };
  } catch (error) {
    return await differs(session, check, `it did not end: ${messageOf(error)}`);
  }
}

/** Starts the CLI in `cwd` among `sessions`. Its model gets a prompt only `withTurn`. */
export async function* checkAgent(
  sessions: Sessions,
  profile: Profile,
  { cwd, withTurn }: { cwd: string; withTurn: boolean },
): AsyncGenerator<Finding> {
  const program = findExecutable(profile.command[0], cwd, profile.env.PATH);
  if (!program) {
    return yield {
      check: "program",
      result: "blocked",
      detail: `${profile.command[0]} is not on PATH`,
    };
  }
  if (profile.testedVersion) yield await checkVersion(program, profile);
  const session = await sessions.start({ agent: { profile: profile.name }, cwd, tethered: true });
  try {
    for (const check of [checkStart, checkTyping, ...withTurn ? [checkTurn] : []]) {
      const finding = await check(session, profile);
      yield finding;
      if (finding.result !== "ok") return;
    }
    if (!withTurn) {
      yield { check: "turn", result: "note", detail: "not tried; --turn sends a prompt" };
    }
  } finally {
    await session.stop();
  }
}
