/** Waits for a session, or for a flow's human step, to come to one of some states. */
import { Failure } from "../lib/failure.ts";
import type { Obstacle, SessionInfo } from "../lib/protocol/session_info.ts";
import { isStoppedByFailure } from "../lib/turns/needs.ts";
import { pause } from "../lib/wait.ts";
import { worksUnder } from "../lib/workers/tree.ts";
import { commandLine, remedyFor, type Whereabouts } from "../lib/client/command_line.ts";
import type { Session, Sessions } from "../lib/client/session.ts";
import { stateOf } from "../lib/client/summary.ts";

/** An obstacle that goes within this time is not worth a line. */
const LASTING_MS = 1000;
/** A human step has no session to watch, so its question is looked for this often. */
const QUESTION_MS = 250;

export const CONDITIONS = {
  idle: ({ agent, inbox }: SessionInfo) => agent?.state === "idle" && inbox?.pending === 0,
  attention: ({ needsPerson }: SessionInfo) => needsPerson,
  end: ({ state }: SessionInfo) => state === "ended",
} as const;
export type Condition = keyof typeof CONDITIONS;

export interface WaitOptions {
  readonly wanted: readonly Condition[];
  readonly where: Whereabouts;
  readonly signal: AbortSignal;
  /** Hears of each thing that holds the session up for a while. */
  tell(message: string): void;
}

/** Gives the first of `wanted` that holds, or nothing once `signal` has aborted. Throws if none can. */
export type Wait = (options: WaitOptions) => Promise<Condition | undefined>;

/** The way to wait for `name`. Throws if it is neither a session nor a human step that asks. */
export async function waitFor(sessions: Sessions, name: string): Promise<Wait> {
  const isAsking = async (): Promise<boolean> =>
    name.includes("/") && (await sessions.questions()).some((question) => question.name === name);
  if (await isAsking()) return (options) => untilAnswered(name, isAsking, options);
  const session = await sessions.open(name);
  return async (options) => {
    const over = new AbortController();
    const inner = { ...options, signal: AbortSignal.any([options.signal, over.signal]) };
    const ofWorkers = options.wanted.includes("attention") &&
      untilWorkerNeedsPerson(sessions, await session.info(), inner.signal);
    const own = untilCondition(session, inner);
    try {
      // Even with no time to wait, what holds already counts, so neither may give up for the other.
      return await Promise.race([
        own.then((reached) => reached ?? (ofWorkers || undefined)),
        ...ofWorkers ? [ofWorkers.then((reached) => reached ?? own)] : [],
      ]);
    } finally {
      over.abort();
    }
  };
}

/** A human step needs attention until it is answered, and has then ended. */
async function untilAnswered(
  name: string,
  isAsking: () => Promise<boolean>,
  { wanted, where, signal, tell }: WaitOptions,
): Promise<Condition | undefined> {
  if (wanted.includes("attention")) return "attention";
  tell(`${name}: it waits for an answer (${commandLine(where, "answer", name)})`);
  for (; await isAsking(); await pause(QUESTION_MS, signal)) if (signal.aborted) return undefined;
  return wanted.includes("end") ? "end" : "idle";
}

/** A lead cannot go on while one of its workers waits for a person. */
async function untilWorkerNeedsPerson(
  sessions: Sessions,
  lead: SessionInfo,
  signal: AbortSignal,
): Promise<Condition | undefined> {
  if (!lead.labels?.leadId) return undefined;
  for (const rows of [await sessions.list(), sessions.watch(signal)]) {
    for await (const row of rows) {
      if (row.state === "running" && row.needsPerson && worksUnder(lead, row)) return "attention";
    }
  }
}

async function untilCondition(
  session: Session,
  { wanted, where, signal, tell }: WaitOptions,
): Promise<Condition | undefined> {
  const { name } = session;
  const describe = (obstacle: Obstacle): string =>
    `${name}: ${obstacle.text} (${remedyFor(where, name, obstacle)})`;
  const judge = (info: SessionInfo): Condition | undefined => {
    const condition = wanted.find((each) => CONDITIONS[each](info));
    if (condition) return condition;
    if (info.state !== "running") throw new Failure(`"${name}" is not running: ${stateOf(info)}`);
    if (wanted.includes("idle") && (isStoppedByFailure(info) || info.obstacle?.kind === "budget")) {
      throw new Failure(describe(info.obstacle!), "failed", "turn-failed");
    }
    const canBeSeen = wanted.includes("end") || (info.step && wanted.includes("attention"));
    if (info.profile || canBeSeen) return undefined;
    throw new Failure(`"${name}" has no agent, so only --for end can be seen`);
  };
  const already = judge(await session.info());
  if (already) return already;
  let told: { text?: string; timer?: ReturnType<typeof setTimeout> } = {};
  try {
    for await (const info of session.watch(signal)) {
      const condition = judge(info);
      if (condition) return condition;
      const { obstacle } = info;
      if (obstacle?.text === told.text) continue;
      clearTimeout(told.timer);
      const timer = obstacle && setTimeout(() => tell(describe(obstacle)), LASTING_MS);
      told = { text: obstacle?.text, timer };
    }
  } finally {
    clearTimeout(told.timer);
  }
}
