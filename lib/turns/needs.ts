/** The one answer to "who needs a person": an agent that asks or has failed, and a human step. */
import type { AgentStatus } from "../protocol/agent_messages.ts";
import type { Listed } from "../protocol/session_info.ts";

/** Whether a running agent that has this status waits for something that only a person can give. */
export function statusNeedsPerson(status: Pick<AgentStatus, "state"> | undefined): boolean {
  return status?.state === "attention" || status?.state === "failed";
}

export function needsPerson(session: Listed): boolean {
  return session.state === "running" && statusNeedsPerson(session.agent);
}

/** The names of all that need a person, given the sessions and the open questions of human steps. */
export function whoNeedsPerson(
  sessions: readonly Listed[],
  questions: readonly { readonly name: string }[],
): string[] {
  return [...questions, ...sessions.filter(needsPerson)].map(({ name }) => name);
}
