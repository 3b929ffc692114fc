import { remedyFor, type Whereabouts } from "../lib/client/command_line.ts";
import type { Session } from "../lib/client/session.ts";
import { stateOf } from "../lib/client/summary.ts";
import { Failure, messageOf } from "../lib/failure.ts";
import { needsPerson, type SessionInfo } from "../lib/protocol/session_info.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG, timeoutFlag } from "./command.ts";
import { TIMED_OUT } from "./exit_codes.ts";
import { print, printJson, warn } from "./print.ts";
import { sessionsFor, whereabouts } from "./sessions.ts";

/** An obstacle that goes within this time is not worth a line. */
const PATIENCE_MS = 1000;

const CONDITIONS = {
  idle: ({ agent, inbox }: SessionInfo) => agent?.state === "idle" && inbox?.pending === 0,
  attention: needsPerson,
  end: ({ state }: SessionInfo) => state === "ended",
} as const;
type Condition = keyof typeof CONDITIONS;

export default defineCommand({
  operands: ["SESSION..."],
  details:
    "Prints the name of each as it gets there. Exits 124 at the timeout, and 1 if it can no\n" +
    "longer happen, as when a session ends or loses its host first.",
  flags: {
    any: { help: "Return at the first, not the last" },
    for: {
      value: "STATES",
      help: "Any of idle,attention,end (default: idle, with an empty inbox)",
    },
    timeout: { value: "SECONDS", help: "Give up after this long" },
    ...JSON_FLAG,
    ...SSH_FLAG,
  },
  examples: ["relaykit wait api web", "relaykit wait api web --any --for idle,attention"],
  async run(invocation): Promise<number> {
    const { operands, flags } = invocation;
    const wanted = conditionsOf(flags.for ?? "idle");
    const seconds = timeoutFlag(flags.timeout);
    await using sessions = await sessionsFor(invocation);
    const awaited = await Promise.all([...new Set(operands)].map((name) => sessions.open(name)));

    const done = new AbortController();
    const timer = seconds === undefined
      ? undefined
      : setTimeout(() => done.abort(), 1000 * seconds);
    const reached: { name: string; reached: Condition }[] = [];
    const failures: unknown[] = [];
    await Promise.all(awaited.map(async (session) => {
      try {
        const condition = await until(session, wanted, whereabouts(invocation), done.signal);
        if (!condition || (flags.any && reached.length > 0)) return;
        reached.push({ name: session.name, reached: condition });
        if (!flags.json) print(session.name);
        if (flags.any) done.abort();
      } catch (error) {
        failures.push(error);
        if (!flags.any) done.abort();
      }
    }));
    clearTimeout(timer);

    if (flags.json) printJson(reached);
    if (reached.length >= (flags.any ? 1 : awaited.length)) return 0;
    if (failures.length >= (flags.any ? awaited.length : 1)) {
      failures.slice(0, -1).map(messageOf).forEach(warn);
      throw failures.at(-1);
    }
    const late = awaited.filter((session) => !reached.some(({ name }) => name === session.name));
    warn(`still waiting after ${seconds} s for ${late.map(({ name }) => name).join(", ")}`);
    return TIMED_OUT;
  },
});

function conditionsOf(list: string): Condition[] {
  const words = list.split(",").map((word) => word.trim());
  if (words.every((word) => Object.hasOwn(CONDITIONS, word))) return words as Condition[];
  throw new Failure(`--for takes any of idle,attention,end, not "${list}"`, "usage");
}

/** The first of `wanted` that holds, or nothing once `signal` has aborted. Throws if none can. */
async function until(
  session: Session,
  wanted: Condition[],
  where: Whereabouts,
  signal: AbortSignal,
): Promise<Condition | undefined> {
  const { name } = session;
  const judge = (info: SessionInfo): Condition | undefined => {
    const condition = wanted.find((each) => CONDITIONS[each](info));
    if (condition) return condition;
    if (info.state !== "running") throw new Failure(`"${name}" is not running: ${stateOf(info)}`);
    if (info.profile || wanted.includes("end")) return undefined;
    throw new Failure(`"${name}" has no agent, so only --for end can be seen`);
  };
  // Even with no time to wait, what holds already counts.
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
      const tell = (): void =>
        warn(`${name}: ${obstacle!.text} (${remedyFor(where, name, obstacle!)})`);
      told = { text: obstacle?.text, timer: obstacle && setTimeout(tell, PATIENCE_MS) };
    }
  } finally {
    clearTimeout(told.timer);
  }
}
