/** The one answer to "who needs a person". */
import type { ActiveRun } from "../protocol/active_run.ts";
import type { AgentStatus } from "../protocol/agent_messages.ts";
import type { Listed, Obstacle, SessionInfo } from "../protocol/session_info.ts";
import { timeOf } from "./turn_text.ts";

/** A CLI's screen can be unknown for a moment as it starts. A need that lasts this long is real. */
export const UNKNOWN_SCREEN_MS = 2000;

/**
 * Whether a running session waits for a person: its agent asks, is stuck or has failed; or its
 * program, whose turns are not followed, waits at a dialog.
 */
export function waitsForPerson(agent: AgentStatus | undefined, obstacle?: Obstacle): boolean {
  if (!agent) return obstacle?.kind === "screen";
  return agent.state === "attention" || agent.state === "failed";
}

/** A run that goes on needs nobody itself. Those of its steps that do are counted each on its own. */
export function runNeedsPerson({ state }: ActiveRun): boolean {
  return state !== "running";
}

export function needsPerson(session: Listed): boolean {
  return session.state === "running" && waitsForPerson(session.agent, session.obstacle);
}

/** Whether the agent is at rest after a failure, and nothing that was sent since will move it on. */
export function isStoppedByFailure({ agent, inbox }: SessionInfo): boolean {
  return agent?.state === "failed" && (!inbox || inbox.pending === inbox.behindFailure);
}

/** What a `limited` agent waits for, in words that follow its name. */
export function describeLimit({ limit }: AgentStatus): string {
  const time = limit?.resetAt === undefined ? "its end" : timeOf(limit.resetAt).slice(0, 16);
  return `waits at a usage limit until ${time}`;
}
