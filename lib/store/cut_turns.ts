/** Ends, in a session's log, what a host that was killed has left open. */
import type { AgentEvent } from "../protocol/agent_messages.ts";
import { endOf, type TurnRecord } from "../turns/record.ts";
import { readLogSpan, TurnLog } from "./turn_log.ts";
import { readTurns } from "./turn_records.ts";

/** The events that close `open`, which are turns with no end. */
export function eventsThatClose(open: readonly TurnRecord[]): AgentEvent[] {
  const cut = { result: "failed", error: "its host went away", interrupted: true } as const;
  return open.map((turn) => endOf({ ...turn, ...cut })!);
}

/** For a session that is stopped with no host to do this. Hold its lock. */
export function closeCutTurns(dir: string, session: string): void {
  const { header } = readLogSpan(dir);
  const open = header ? readTurns(dir, { last: 2 }).filter(({ result }) => !result) : [];
  if (open.length === 0) return;
  const asked = open.flatMap(({ requests }) => requests.filter(({ verdict }) => !verdict))
    .map(({ request }): AgentEvent => ({ type: "resolved", request }));
  const log = new TurnLog(dir, { ...header!, session }, true);
  for (const event of [...asked, ...eventsThatClose(open)]) {
    log.append(event, { from: { kind: "host" } });
  }
}
