/** Where a fork came from, which is noted in its labels. */
import type { SessionInfo } from "../../protocol/session_info.ts";
import type { TurnRecord } from "../../turns/record.ts";
import type { Session, Sessions } from "../session.ts";

export function originLabels({ name, id }: SessionInfo, turn: number): Record<string, string> {
  return { forkOf: name, forkOfId: id, forkTurn: `${turn}` };
}

/** The turns of `session`, or its first `count`, after those that it was forked with. */
export async function turnsWithOrigins(
  sessions: Pick<Sessions, "find">,
  session: Session,
  count = Infinity,
): Promise<TurnRecord[]> {
  const own = (await session.turns()).slice(0, count);
  const { forkOf, forkOfId, forkTurn } = (await session.info()).labels ?? {};
  const origin = forkOf === undefined
    ? undefined
    : await sessions.find(forkOf).catch(() => undefined);
  // One that has been pruned has taken its turns along.
  if (!origin || origin.id !== forkOfId) return own;
  return [...await turnsWithOrigins(sessions, origin, Number(forkTurn)), ...own];
}
