import type { Session } from "../client/session.ts";
import type { SessionEvent } from "../protocol/events.ts";
import type { TurnRecord } from "../turns/record.ts";

/** What an editor that comes to a session has to be shown, up to the event of this `seq`. */
export interface WorkSoFar {
  readonly seq: number;
  /** The turns that have ended. */
  readonly ended: readonly TurnRecord[];
  /** The events of the turn in progress, or else the open request. */
  readonly open: SessionEvent[];
}

/** With `last`, only so many turns are read. */
export async function workSoFar(session: Session, last?: number): Promise<WorkSoFar> {
  const { seq, request } = await session.info();
  // The log may have grown since, and what it has gained is followed as it comes.
  const turns = (await session.turns({ last })).filter((turn) => turn.seq <= seq);
  const running = turns.find(({ endSeq = Infinity }) => endSeq > seq);
  if (!running) return { seq, ended: turns, open: request && !request.turn ? [request] : [] };
  const open = [];
  for await (const event of session.events({ after: running.seq - 1, until: "now" })) {
    if (event.seq <= seq) open.push(event);
  }
  return { seq, ended: turns.slice(0, turns.indexOf(running)), open };
}
