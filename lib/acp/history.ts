/** What a session's turn log means to an editor. */
import { type TurnLogHeader, TurnLogReader } from "../store/turn_log.ts";
import type { AgentEvent } from "../protocol/agent_messages.ts";
import { titleOf } from "./tool_calls.ts";

export interface Past {
  readonly header?: TurnLogHeader;
  readonly title?: string;
  readonly updatedAt?: number;
  /** Whether any prompt has reached the agent, so that it has something to remember. */
  readonly spoken: boolean;
}

export function pastOf(dir: string): Past {
  const log = new TurnLogReader(dir);
  let title, updatedAt, spoken = false;
  for (const event of log.read()) {
    updatedAt = event.at;
    if (event.type === "prompt") title ??= titleOf(event.text);
    spoken ||= event.type === "turn" && event.state !== "queued";
  }
  return { header: log.header, title, updatedAt, spoken };
}

/** The events of the turns that have ended. A host itself brings a client up to date on the rest. */
export function* endedTurns(dir: string): Generator<AgentEvent> {
  const ends = new TurnLogReader(dir).read().filter((event) => event.type === "end");
  const ended = new Set(ends.map(({ turn }) => turn));
  for (const event of new TurnLogReader(dir).read()) {
    if ("turn" in event && event.turn && ended.has(event.turn)) yield event;
  }
}
