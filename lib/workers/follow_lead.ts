/** How a worker's host knows that its lead has gone, even one that was killed. */
import type { Sessions } from "../client/session.ts";
import { pause } from "../wait.ts";
import { leadIdOf } from "./tree.ts";

/** A lead that has lost its host keeps its workers if it is restarted within this time. */
const RESTART_GRACE_MS = 10_000;
/** A later session of the lead's name has written its record by then. */
const SUCCESSION_MS = 100;

/** The lead that a worker's labels name. */
export interface Parent {
  readonly parent: string;
  readonly parentId: string;
}

/** Whether the lead is running, or may carry on. */
export async function leadExists(sessions: Sessions, labels: Parent): Promise<boolean> {
  const info = await sessions.find(labels.parent).then((lead) => lead?.info()).catch(() => {});
  return !!info && info.state !== "ended" && leadIdOf(info) === labels.parentId;
}

/** Calls `leave` when the lead has ended or has been down for too long, unless `signal` aborts. */
export async function followLead(
  sessions: Sessions,
  labels: Parent,
  leave: () => void,
  signal: AbortSignal,
): Promise<void> {
  let grace: ReturnType<typeof setTimeout> | undefined;
  while (!signal.aborted && await leadExists(sessions, labels)) {
    try {
      for await (const { state } of (await sessions.open(labels.parent)).watch(signal)) {
        if (state !== "running") grace ??= setTimeout(leave, RESTART_GRACE_MS);
        else grace = void clearTimeout(grace);
      }
    } catch {
      // Another session has its name now, and may have taken up its conversation.
      await pause(SUCCESSION_MS, signal);
    }
  }
  clearTimeout(grace);
  if (!signal.aborted) leave();
}
