/** A session in a few words, as `ls` and `top` show it. */
import type { ActiveRun } from "../protocol/active_run.ts";
import { describeEnding, type Listed } from "../protocol/session_info.ts";
import type { Landed } from "../protocol/task_types.ts";
import { shellQuote } from "../terminal/printable.ts";
import { needsPerson } from "../turns/needs.ts";
import { summaryOf } from "../turns/request_text.ts";
import type { Forked } from "./session.ts";

const LONG_AGO_MS = 24 * 3600 * 1000;

export function stateOf(session: Listed): string {
  if (session.state === "damaged") return "damaged";
  if (session.landed) return "landed";
  if (session.outcome) return describeEnding(session.outcome).replace(/^was /, "");
  if (session.agent?.state === "failed") return "failed";
  if (session.agent?.need === "budget") return "over budget";
  return needsPerson(session) ? "needs attention" : session.agent?.state ?? session.state;
}

/** What it asks, waits for or works on; or else what it last said; or else what it runs. */
export function latestOf(session: Listed): string {
  if (session.state === "damaged") return "";
  const { request, obstacle, lastSaid, command, profile, outcome } = session;
  if (session.landed) return session.landed.pullRequest ?? `on ${session.landed.into}`;
  if (request) return `asks: ${summaryOf(request)}`;
  if (session.agent?.state === "failed") return session.agent.reason?.replace(/\s+/g, " ") ?? "";
  if (obstacle && obstacle.kind !== "down") return obstacle.text;
  if (session.workingOn) return `on: ${session.workingOn.replace(/\s+/g, " ")}`;
  const said = outcome?.error ?? session.agent?.notice ?? lastSaid;
  if (said) return said.replace(/\s+/g, " ");
  return profile && profile !== "pattern" ? profile : command.map(shellQuote).join(" ");
}

/** Lower comes first: those that need a person, then those that are held up, then all the others. */
export function urgencyOf(session: Listed): number {
  if (needsPerson(session)) return 0;
  return session.state === "running" && session.obstacle ? 1 : 2;
}

/** Whether it ended over a day ago, and has left neither a worktree nor a message to see to. */
export function isLongOver(session: Listed): boolean {
  if (session.state !== "ended" || Date.now() - session.since < LONG_AGO_MS) return false;
  const hasWorktree = session.task && !session.task.isRemoved;
  return !hasWorktree && !session.inbox?.stranded;
}

export function describeLanding(
  name: string,
  { into, commit, isNew, pullRequest }: Landed,
): string {
  if (pullRequest) return `${name} is offered to ${into} in ${pullRequest}`;
  if (isNew) return `landed ${name} on ${into}, which is now at ${commit.slice(0, 7)}`;
  return `${into} has all the work of ${name} already`;
}

export function describeFork(source: string, { session, turn, conversation }: Forked): string {
  const how = {
    forked: "the CLI's own fork of the conversation",
    account: "a written account of the conversation",
    none: "no conversation",
  }[conversation];
  return `${session.name} goes on from ${source}${
    turn > 0 ? ` after turn ${turn}` : ""
  }, with ${how}`;
}

/** What a flow run is doing, or why it is not. */
export function latestOfRun({ state, flow, steps }: ActiveRun): string {
  const at = steps.length > 0 ? ` at ${steps.join(", ")}` : "";
  const what = state === "interrupted" ? "lost its runner" : state === "parked" ? "parked" : "";
  return `flow ${what}${at} (${flow})`.replace("  ", " ");
}
