/** What happens in the fleet that is worth a notification in someone's pocket. */
import type { Sessions } from "../../client/session.ts";
import { latestOf, stateOf } from "../../client/summary.ts";
import type { Runs } from "../../flows/runs.ts";
import { merged, polled } from "../../polling.ts";
import type { SessionInfo } from "../../protocol/session_info.ts";
import { UNKNOWN_SCREEN_MS } from "../../turns/needs.ts";
import { oneLine } from "../../turns/request_text.ts";
import { pause } from "../../wait.ts";

const QUESTIONS_POLL_MS = 1000;

/** What the page's service worker shows. */
export interface News {
  readonly title: string;
  readonly body: string;
  /** A later notification of this name takes its place. */
  readonly name: string;
  /** The parts of the page's address that a tap opens. */
  readonly place: readonly string[];
}

/** The news from now on. */
export function watchNews(
  sessions: Sessions,
  runs: Runs,
  signal: AbortSignal,
): AsyncIterable<News> {
  const since = Date.now();
  return merged<News>(signal, [
    (signal) => ofSessions(sessions, since, signal),
    (signal) => ofQuestions(sessions, since, signal),
    (signal) => ofRuns(runs, signal),
  ]);
}

async function* ofSessions(
  sessions: Sessions,
  since: number,
  signal: AbortSignal,
): AsyncIterable<News> {
  /** Of each session: its trouble and its turn as last seen, and when the last told turn ended. */
  const known = new Map<string, { trouble?: string; turn?: string; endedAt: number }>();
  for await (const row of sessions.watch(signal)) {
    const { name } = row;
    const last = known.get(name);
    known.delete(name);
    if (row.state === "removed" || row.state === "damaged") continue;
    const now = { trouble: troubleOf(row), turn: row.agent?.turn, endedAt: last?.endedAt ?? since };
    known.set(name, now);
    if (!last && row.since < since) continue;
    const place = ["sessions", name];
    // A session that has been pruned meanwhile has no news.
    const session = await sessions.find(name);

    // No turn has ended while the same one goes on. A step's turns are its run's business.
    const mayHaveEnded = !row.step && (now.turn === undefined || now.turn !== last?.turn);
    const turns = mayHaveEnded && row.profile ? await session?.turns({ last: 2 }) : [];
    for (const { endedAt = 0, result, from, reply, lastMessageAt } of turns ?? []) {
      if (endedAt <= now.endedAt) continue;
      now.endedAt = endedAt;
      // An editor or a lead follows its own turn.
      if (result !== "finished" || from.kind === "editor" || from.kind === "agent") continue;
      yield { title: `${name} finished`, body: oneLine(reply.slice(lastMessageAt)), name, place };
    }

    if (now.trouble === undefined || now.trouble === last?.trouble) continue;
    if (now.trouble === "unknown") {
      await pause(UNKNOWN_SCREEN_MS, signal);
      if ((await session?.info())?.agent?.need !== "unknown") continue;
    }
    const state = row.agent?.state === "attention" ? "needs you" : stateOf(row);
    yield { title: `${name} ${state}`, body: oneLine(latestOf(row)), name, place };
  }
}

/** Something that differs for each time that a session stops for want of a person, or dies. */
function troubleOf(row: SessionInfo): string | undefined {
  const { state, request, inbox, agent, outcome } = row;
  if (state === "interrupted" || outcome?.error !== undefined) return `died ${row.epoch}`;
  if (agent?.state === "limited") return "limited";
  if (agent?.state === "failed") return inbox?.failed?.id;
  if (agent?.state !== "attention") return undefined;
  // The need for an answer lasts a moment longer than its request.
  return agent.need === "approval" || agent.need === "dialog" ? request?.request : agent.need;
}

async function* ofQuestions(
  sessions: Sessions,
  since: number,
  signal: AbortSignal,
): AsyncIterable<News> {
  let known: string[] = [];
  const polling = { everyMs: QUESTIONS_POLL_MS, signal };
  for await (const open of polled(() => sessions.questions(), polling)) {
    for (const { name, request, question, askedAt } of open) {
      if (askedAt < since || known.includes(`${name} ${request}`)) continue;
      const place = ["runs", name.split("/")[0]];
      yield { title: `${name} needs you`, body: oneLine(question), name, place };
    }
    known = open.map(({ name, request }) => `${name} ${request}`);
  }
}

async function* ofRuns(runs: Runs, signal: AbortSignal): AsyncIterable<News> {
  let known: Map<string, string> | undefined;
  for await (const listed of runs.watch(signal)) {
    for (const { run_id: name, status, succeeded, steps } of listed) {
      const hasEnded = ["succeeded", "failed", "budget_exceeded"].includes(status);
      if (!known || !hasEnded || known.get(name) === status) continue;
      const body = `${succeeded} of ${steps} steps succeeded`;
      yield {
        title: `run ${name}: ${status.replace("_", " ")}`,
        body,
        name,
        place: ["runs", name],
      };
    }
    known = new Map(listed.map(({ run_id, status }) => [run_id, status]));
  }
}
