import { commandLine, remedyFor, type Whereabouts } from "../lib/client/command_line.ts";
import { stepRequest } from "../lib/client/requests.ts";
import type { StepQuestion } from "../lib/client/session.ts";
import { isLongOver, latestOf, latestOfRun, stateOf, urgencyOf } from "../lib/client/summary.ts";
import { roughly } from "../lib/duration.ts";
import type { ActiveRun } from "../lib/protocol/active_run.ts";
import { describeInbox, type Listed } from "../lib/protocol/session_info.ts";
import { printable } from "../lib/terminal/printable.ts";
import { runNeedsPerson } from "../lib/turns/needs.ts";
import { summaryOf } from "../lib/turns/request_text.ts";
import { type Nested, nestedName, underLeads } from "../lib/workers/tree.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { note, print, printJson, table, warn } from "./print.ts";
import { sessionsFor, whereabouts } from "./sessions.ts";

const HEADINGS = ["NAME", "STATE", "FOR", "BRANCH", "INBOX", "LATEST"];
const LATEST_WIDTH = 60;

export default defineCommand({
  details:
    "Lists every session, and the flow runs and steps under way. Those that need a person\n" +
    "come first, and what to do about each follows the table.",
  flags: {
    all: { help: "Also those that ended over a day ago, as --json always does" },
    ...JSON_FLAG,
    ...SSH_FLAG,
  },
  examples: ["relaykit ls", "relaykit ls --json"],
  async run(invocation): Promise<number> {
    await using sessions = await sessionsFor(invocation);
    const [listed, questions, runs] = await Promise.all([
      sessions.list(),
      sessions.questions(),
      sessions.activeRuns(),
    ]);
    const { all, json } = invocation.flags;
    const shown = all || json ? listed : listed.filter((row) => !isLongOver(row));
    const nested = underLeads(shown.toSorted((a, b) => urgencyOf(a) - urgencyOf(b)), (row) => row);
    const rows = nested.map(({ row }) => row);
    for (const row of rows) {
      const error = row.state === "damaged" ? row.error : row.inboxError;
      if (error) warn(error);
    }
    if (json) printJson([...questions.map(questionJson), ...rows, ...runs.map(runJson)]);
    else if (rows.length + questions.length + runs.length === 0) {
      note("No sessions. 'relaykit new' starts one.");
    } else {
      print(
        table([
          HEADINGS,
          ...questions.map(questionRow),
          ...runs.filter(runNeedsPerson).map(runRow),
          ...nested.map(sessionRow),
          ...runs.filter((run) => !runNeedsPerson(run)).map(runRow),
        ]),
      );
      const advice = rows.flatMap((row) => adviceFor(row, whereabouts(invocation)) ?? []);
      for (const { name, state } of runs.filter(runNeedsPerson)) {
        const command = commandLine(
          { dataDir: whereabouts(invocation).dataDir },
          "flows",
          "status",
          name,
        );
        advice.push(`${name}: the run is ${state} (${command} has the ways on)`);
      }
      if (advice.length > 0) print(["", ...advice.map(printable)].join("\n"));
    }
    const hidden = listed.length - shown.length;
    if (hidden > 0) print(`\n${hidden} more ended over a day ago; 'relaykit ls --all' lists them.`);
    return 0;
  },
});

function shortened(text: string): string {
  const characters = [...text];
  return characters.slice(0, LATEST_WIDTH).join("") + (characters.length > LATEST_WIDTH ? "…" : "");
}

function sessionRow({ row: session, depth }: Nested<Listed>): string[] {
  if (session.state === "damaged") return [session.name, "damaged"];
  const { since, branch = "-", inbox } = session;
  const name = nestedName(session.name, depth);
  const queue = inbox ? describeInbox(inbox) || "-" : "damaged";
  const latest = shortened(latestOf(session));
  return [name, stateOf(session), roughly(Date.now() - since), branch, queue, latest];
}

function runRow(run: ActiveRun): string[] {
  const age = roughly(Date.now() - run.startedAt);
  return [run.name, run.state, age, "-", "-", shortened(latestOfRun(run))];
}

/** A run is no session, and `run` tells it from one. */
function runJson(run: ActiveRun): object {
  return { ...run, run: true, since: run.startedAt, needsPerson: runNeedsPerson(run) };
}

function questionRow({ name, question, askedAt }: StepQuestion): string[] {
  const waited = roughly(Date.now() - askedAt);
  return [name, "needs attention", waited, "-", "-", shortened(`asks: ${question}`)];
}

/** A human step has no session, but it is listed with the fields that tell of any other request. */
function questionJson(question: StepQuestion): object {
  const { name, askedAt, ...asked } = stepRequest(question);
  return {
    name,
    state: "running",
    step: true,
    since: askedAt,
    needsPerson: true,
    agent: { type: "status", state: "attention", need: "dialog", reason: asked.question },
    request: { type: "request", ...asked, at: askedAt },
  };
}

function adviceFor(session: Listed, where: Whereabouts): string | undefined {
  if (session.state !== "running" || !session.obstacle) return undefined;
  const { name, obstacle, request } = session;
  const answer = request ? `${commandLine(where, "answer", name)}, or ` : "";
  const text = request ? `asks: ${summaryOf(request)}` : obstacle.text;
  return `${name}: ${text} (${answer}${remedyFor(where, name, obstacle)})`;
}
