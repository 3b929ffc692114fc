import type { Session } from "../client/session.ts";
import type { SessionEvent } from "../protocol/events.ts";

/** The events of the turn in progress, or else the open request, and the `seq` that they go up to. */
export async function unfinishedWork(
  session: Session,
): Promise<{ seq: number; open: SessionEvent[] }> {
  let { seq } = await session.info();
  let open: SessionEvent[] = [];
  for await (const event of session.events({ after: "last-turn", until: "now" })) {
    seq = Math.max(seq, event.seq);
    if (event.type === "end") open = [];
    else if (event.type !== "status") open.push(event);
  }
  return { seq, open };
}
