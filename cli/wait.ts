import { Failure, messageOf } from "../lib/failure.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG, timeoutFlag } from "./command.ts";
import { TIMED_OUT } from "./exit_codes.ts";
import { print, printJson, warn } from "./print.ts";
import { sessionsFor, whereabouts } from "./sessions.ts";
import { type Condition, CONDITIONS, waitFor } from "./waiting.ts";

export default defineCommand({
  operands: ["SESSION..."],
  details:
    "Prints the name of each as it gets there. Exits 124 at the timeout, and 1 if it can no\n" +
    "longer happen, as when a turn fails, or a session ends or loses its host. A lead\nneeds attention when one of its workers does. RUN/STEP may be a human step.",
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
    const awaited = await Promise.all(
      [...new Set(operands)].map(async (name) => ({ name, wait: await waitFor(sessions, name) })),
    );
    const where = whereabouts(invocation);

    const done = new AbortController();
    const timer = seconds === undefined
      ? undefined
      : setTimeout(() => done.abort(), 1000 * seconds);
    const reached: { name: string; reached: Condition }[] = [];
    const failures: unknown[] = [];
    await Promise.all(awaited.map(async ({ name, wait }) => {
      try {
        const condition = await wait({ wanted, where, signal: done.signal, tell: warn });
        if (!condition || (flags.any && reached.length > 0)) return;
        reached.push({ name, reached: condition });
        if (!flags.json) print(name);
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
