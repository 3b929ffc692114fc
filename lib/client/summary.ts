/** A session in a few words, as `ls` and `top` show it. */
import { describeEnding, type Listed } from "../protocol/session_info.ts";
import { shellQuote } from "../terminal/printable.ts";
import { needsPerson } from "../turns/needs.ts";
import { summaryOf } from "../turns/request_text.ts";

export function stateOf(session: Listed): string {
  if (session.state === "damaged") return "damaged";
  if (session.outcome) return describeEnding(session.outcome).replace(/^was /, "");
  if (session.agent?.state === "failed") return "failed";
  return needsPerson(session) ? "needs attention" : session.agent?.state ?? session.state;
}

/** What it asks, waits for or works on; or else what it last said; or else what it runs. */
export function latestOf(session: Listed): string {
  if (session.state === "damaged") return "";
  const { request, obstacle, lastSaid, command, profile, outcome } = session;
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
