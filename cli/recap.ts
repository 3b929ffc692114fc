import { commandLine, remedyFor, type Whereabouts } from "../lib/client/command_line.ts";
import { stateOf } from "../lib/client/summary.ts";
import { durationMs } from "../lib/duration.ts";
import { Failure } from "../lib/failure.ts";
import { type RunRecap, withRuns } from "../lib/flows/recap.ts";
import type { SessionRecap } from "../lib/history/recap.ts";
import { recapLines } from "../lib/history/recap_text.ts";
import { printable } from "../lib/terminal/printable.ts";
import { describeCost } from "../lib/turns/cost.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { note, print, printJson, warn } from "./print.ts";
import { sessionsFor, whereabouts } from "./sessions.ts";

const DEFAULT_AGE = "24h";

export default defineCommand({
  operands: ["[SESSION...]"],
  details:
    "For each session and run: what was asked and how it ended, the files that changed, what\n" +
    "rules allowed, and the cost. What needs a person comes first. It calls no model.",
  flags: {
    since: {
      value: "AGE",
      help: `Such as 12h or 7d (default: ${DEFAULT_AGE}, or all of a SESSION)`,
    },
    ...JSON_FLAG,
    ...SSH_FLAG,
  },
  examples: ["relaykit recap --since 12h", "relaykit recap login"],
  async run(invocation): Promise<number> {
    const { operands, flags, dataDir } = invocation;
    const names = operands.length > 0 ? operands : undefined;
    const age = flags.since ?? (names ? undefined : DEFAULT_AGE);
    const options = { names, since: age === undefined ? 0 : Date.now() - ageMs(age) };
    await using sessions = await sessionsFor(invocation);
    const ofSessions = await sessions.recap(options);
    // The far side adds its own runs.
    const recap = flags.ssh
      ? { runs: [], ...ofSessions }
      : await withRuns(ofSessions, dataDir, options);
    const known = [...recap.sessions, ...recap.runs].map(({ name }) => name.split("/")[0]);
    // A name that has nothing to tell may be no session at all, which this then says.
    for (const name of operands) if (!known.includes(name.split("/")[0])) await sessions.open(name);
    recap.warnings.forEach(warn);
    if (flags.json) printJson(recap);
    else if (known.length === 0) note(age ? `Nothing has happened in ${age}.` : "No turns yet.");
    else {
      const where = whereabouts(invocation);
      const blocks = [
        ...recap.runs.map((run) => ({ isNeedy: run.needsPerson, lines: runLines(run, where) })),
        ...recap.sessions.map((each) => (
          { isNeedy: each.info?.needsPerson ?? false, lines: sessionLines(each, where) }
        )),
      ].sort((a, b) => Number(b.isNeedy) - Number(a.isNeedy));
      const turns = recap.sessions.reduce((sum, { turns }) => sum + turns.length, 0);
      const total = [
        countOf(recap.sessions.length, "session"),
        recap.runs.length > 0 && countOf(recap.runs.length, "run"),
        countOf(turns, "turn"),
        recap.cost && describeCost(recap.cost),
      ].filter(Boolean).join(", ");
      const texts = blocks.map(({ lines }) => lines.map(printable).join("\n  "));
      print([...texts, printable(`In all: ${total}`)].join("\n\n"));
    }
    return 0;
  },
});

function ageMs(age: string): number {
  const ms = durationMs(age);
  if (ms !== undefined) return ms;
  throw new Failure(`--since takes a time such as 12h or 7d, not "${age}"`, "usage");
}

function countOf(count: number, thing: string): string {
  return `${count} ${thing}${count === 1 ? "" : "s"}`;
}

function sessionLines(session: SessionRecap, where: Whereabouts): string[] {
  const { name, agent, info } = session;
  const heading = `${name} (${[agent, info?.branch].filter(Boolean).join(", ")})`;
  const lines = [`${heading}: ${info ? stateOf(info) : "ended"}`];
  if (info?.obstacle) {
    const { obstacle, request } = info;
    const remedy = request ? commandLine(where, "answer", name) : remedyFor(where, name, obstacle);
    lines.push(`now: ${obstacle.text} (${remedy})`);
  }
  const { pending = 0, stranded = 0 } = info?.inbox ?? {};
  if (pending + stranded > 0) lines.push(`not begun: ${countOf(pending + stranded, "message")}`);
  return [...lines, ...recapLines(session)];
}

function runLines({ name, status, steps, cost, setbacks }: RunRecap, where: Whereabouts): string[] {
  const { dataDir, ssh } = where;
  const command = commandLine({ dataDir }, "flows", "status", name);
  return [
    `run ${name}: ${status}, ${steps.succeeded} of ${countOf(steps.all, "step")} succeeded`,
    ...setbacks,
    ...setbacks.length > 0 ? [`see ${command}${ssh ? ` on ${ssh}` : ""}`] : [],
    ...cost ? [`cost: ${describeCost(cost)}`] : [],
  ];
}
