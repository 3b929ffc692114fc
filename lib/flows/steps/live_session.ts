/** The session of an agent step that is running. */
import { LocalSessions } from "../../client/local/local_sessions.ts";
import type { Session } from "../../client/session.ts";
import { Failure } from "../../failure.ts";
import type { SessionInfo } from "../../protocol/session_info.ts";
import { summaryOf } from "../../turns/request_text.ts";
import type { StoredRun } from "../journal/stored_run.ts";

/** The sessions of the run's data directory, on which the run acts as itself. */
export function sessionsOf(run: StoredRun): LocalSessions {
  return new LocalSessions(run.dataDir, { kind: "flow", name: run.id });
}

/** The session of `step` and where it stands, if it has a live host and its files can be read. */
export async function liveSession(
  run: StoredRun,
  step: string,
): Promise<{ session: Session; info: SessionInfo } | undefined> {
  try {
    const session = await sessionsOf(run).find(run.sessionName(step));
    const info = await session?.info();
    return session && info?.state === "running" ? { session, info } : undefined;
  } catch (error) {
    if (error instanceof Failure) return undefined;
    throw error;
  }
}

/** Why the step waits for a person, if it does. */
export function attentionOf(info: SessionInfo): string | undefined {
  if (!info.needsPerson) return undefined;
  if (info.request) return summaryOf(info.request);
  return info.agent?.reason || info.obstacle?.text || "it waits for an answer";
}
