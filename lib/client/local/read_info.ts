/** Puts together where a session stands from the files in its directory. */
import { isDirectoryLocked } from "../../directory_lock.ts";
import { statIfThere } from "../../files.ts";
import { Failure, messageOf } from "../../failure.ts";
import { branchAt } from "../../git/branch.ts";
import type { AgentStatus } from "../../protocol/agent_messages.ts";
import type { Obstacle, SessionInfo } from "../../protocol/session_info.ts";
import { readAgentStatus } from "../../store/agent_status.ts";
import { readBlocked } from "../../store/blocked.ts";
import { afterEnd, EMPTY_INBOX, Inbox } from "../../store/inbox.ts";
import { dataDirOf, sessionFile } from "../../store/layout.ts";
import { hostPid, isHostAlive } from "../../store/lock.ts";
import { LogFiles } from "../../store/log_files.ts";
import { readOutcome } from "../../store/outcome.ts";
import { readRecord, type SessionRecord } from "../../store/record.ts";
import { recentEvents } from "../../store/turn_log.ts";
import { readLanded } from "../../tasks/land/landed_file.ts";
import { SETUP_ID, taskInfo } from "../../tasks/task.ts";
import { describeLimit, waitsForPerson } from "../../turns/needs.ts";

const LAST_SAID_LENGTH = 500;
/** How far back to look for the last reply, so that a long turn does not slow a listing. */
const MAX_EVENTS_BACK = 200;

/** Which session: the name finds its directory, and the id tells it from a later one there. */
export interface Place {
  readonly dir: string;
  readonly name: string;
  readonly id: string;
}

/** The record of the session at `place`. Throws if it is gone, or another has taken its name. */
export function ownRecord({ dir, name, id }: Place): SessionRecord {
  const record = readRecord(dir);
  if (!record) throw new Failure(`session "${name}" has been pruned or closed; start a new one`);
  if (record.id !== id) throw new Failure(`another session has taken the place of "${name}"`);
  return record;
}

/** Whether the session `id` runs, has lost its host or has ended, and then how. */
export function readState(dir: string, id: string): Pick<SessionInfo, "state" | "outcome"> {
  // The outcome is written before the lock is let go, so it is read after the lock.
  const alive = isHostAlive(dir);
  const outcome = readOutcome(dir, id);
  return { state: outcome ? "ended" : alive ? "running" : "interrupted", outcome };
}

export function readInfo(dir: string, record: SessionRecord): SessionInfo {
  const { state, outcome } = readState(dir, record.id);
  const running = state === "running";
  // A message leaves the inbox after its turn has begun, so this order never shows a false rest.
  const inbox = readInbox(dir, state === "ended");
  const { agent: profile, ...stored } = record;
  const { since, directory = record.cwd, ...status } = (profile && readAgentStatus(dir)) || {};
  const agent = running && "state" in status ? status as AgentStatus : undefined;
  const obstacle = obstacleOf({ dir, state, agent, ...inbox });
  const task = taskInfo(dataDirOf(dir, record.name), record.cwd);
  const landing = state === "ended" ? readLanded(dir, record.id) : undefined;
  return {
    ...stored,
    directory,
    profile,
    dir,
    state,
    since: outcome?.endedAt ?? (agent && since) ?? lastSignOfLife(dir, running && !profile) ??
      record.startedAt,
    pid: running ? hostPid(dir) : undefined,
    needsPerson: running && waitsForPerson(agent, obstacle),
    agent,
    outcome,
    ...inbox,
    ...readLog(dir, profile !== undefined, agent),
    task: task && { ...task, from: task.from ?? landing?.from },
    landed: landing?.destination,
    branch: branchAt(directory),
    obstacle,
  };
}

/** For a program that simply runs, when its host started; else when its state was last written. */
function lastSignOfLife(dir: string, sinceStart: boolean): number | undefined {
  const modified = (file: "agent.json" | "connection.json"): number | undefined =>
    statIfThere(sessionFile(dir, file))?.mtime?.getTime();
  return (sinceStart ? undefined : modified("agent.json")) ?? modified("connection.json");
}

function readInbox(dir: string, hasEnded: boolean): Pick<SessionInfo, "inbox" | "inboxError"> {
  try {
    using inbox = Inbox.existing(dir);
    const summary = inbox?.summary() ?? EMPTY_INBOX;
    return { inbox: hasEnded ? afterEnd(summary) : summary };
  } catch (error) {
    return { inboxError: messageOf(error) };
  }
}

function readLog(
  dir: string,
  hasTurns: boolean,
  agent: AgentStatus | undefined,
): Pick<SessionInfo, "seq" | "request" | "lastSaid" | "workingOn"> {
  using files = new LogFiles(dir);
  const seq = files.lastSeq;
  let asking = agent?.need === "approval" || agent?.need === "dialog";
  let request, lastSaid, workingOn;
  const types = /"type":"(prompt|end|request|resolved)"/;
  const limit = (): number => !hasTurns ? 0 : asking ? Infinity : MAX_EVENTS_BACK;
  for (const event of recentEvents(files, types, limit)) {
    if (asking && (event.type === "request" || event.type === "resolved")) {
      asking = false;
      if (event.type === "request") request = event;
    } else if (event.type === "prompt" && event.turn === agent?.turn) {
      workingOn ??= event.text.slice(0, LAST_SAID_LENGTH).toWellFormed();
    } else if (event.type === "end" && lastSaid === undefined) {
      const message = event.reply.slice(event.lastMessageAt).trim() || event.error || "";
      lastSaid = message.slice(0, LAST_SAID_LENGTH).toWellFormed();
    }
    if (!asking && lastSaid !== undefined) break;
  }
  return { seq, request, workingOn, lastSaid: lastSaid || undefined };
}

function obstacleOf(
  { dir, state, agent, inbox }: Pick<SessionInfo, "dir" | "state" | "agent" | "inbox">,
): Obstacle | undefined {
  if (state === "ended") return undefined;
  if (state === "interrupted") return { kind: "down", text: "its host is down" };
  const blockage = readBlocked(dir);
  if (blockage) return blockage;
  if (agent?.state === "limited") return { kind: "limit", text: `it ${describeLimit(agent)}` };
  if (agent?.need === "budget") return { kind: "budget", text: `${agent.reason}` };
  if (agent?.state === "attention") {
    const kind = agent.need === "login" ? "login" : agent.need === "unknown" ? "screen" : "request";
    return { kind, text: `the agent needs attention: ${agent.reason}` };
  }
  if (agent?.state === "failed") {
    const held = inbox?.behindFailure ?? 0;
    const behind = held === 1 ? "; 1 message waits behind it" : `; ${held} messages wait behind it`;
    // A prompt that was sent afterwards is about to go ahead, unless something else holds it up.
    const what = inbox?.failed?.id === SETUP_ID ? "" : "a turn failed: ";
    const text = `${what}${agent.reason}${held > 0 ? behind : ""}`;
    if (!inbox || inbox.pending === held) return { kind: "failed", text };
  }
  if (agent?.waiting) return { kind: "waiting", text: agent.waiting };
  if (agent?.turn || !inbox?.pending) return undefined;
  if (isDirectoryLocked(dir)) return { kind: "waiting", text: "its work is being landed" };
  if (inbox.hold) return { kind: "hold", text: "the inbox is on hold" };
  if (agent?.draft) {
    return { kind: "draft", text: "the agent's input holds a draft, someone's unsent text" };
  }
  return undefined;
}
