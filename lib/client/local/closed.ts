/**
 * Sessions that an editor has closed. The directory of one moves to `closed/`, out of `ls`,
 * and comes back when the editor loads it again.
 */
import { dirname, join } from "../../path.ts";
import type { AgentSpec } from "../../protocol/agent_spec.ts";
import { isSafeName, makePrivateDir, sessionDir, subdirectories } from "../../store/layout.ts";
import { isHostAlive, takeLock } from "../../store/lock.ts";
import { readRecord } from "../../store/record.ts";
import { eventsBackwards, readLogSpan } from "../../store/turn_log.ts";
import { readTurns } from "../../store/turn_records.ts";

/** The conversation under a name, whether its session is open or closed. */
export interface StoredConversation {
  readonly closed: boolean;
  /** How it was launched. */
  readonly agent: AgentSpec;
  readonly command: string[];
  readonly cwd: string;
  readonly firstPrompt?: string;
  /** Whether any prompt has reached the agent, so that it has something to remember. */
  readonly spoken: boolean;
  /** When its last turn last moved. */
  readonly updatedAt?: number;
}

export function closedRoot(dataDir: string): string {
  return join(dataDir, "closed");
}

export function closedNames(dataDir: string): string[] {
  return subdirectories(closedRoot(dataDir)).filter(isSafeName);
}

export function readConversation(dataDir: string, name: string): StoredConversation | undefined {
  const closed = !readRecord(sessionDir(dataDir, name));
  const dir = closed ? join(closedRoot(dataDir), name) : sessionDir(dataDir, name);
  const { header } = readLogSpan(dir);
  if (!header) return undefined;
  const [first] = readTurns(dir, { first: 1 });
  const spoken = first?.submitted || readTurns(dir).some(({ submitted }) => submitted);
  const [last] = readTurns(dir, { last: 1 });
  const updatedAt = last?.endedAt ?? eventsBackwards(dir).find(() => true)?.at;
  const { agent, command, cwd } = header;
  return { closed, agent, command, cwd, firstPrompt: first?.prompt, spoken, updatedAt };
}

/** Takes a session out of the listings, unless someone is running it. Says whether it is out. */
export async function putAway(dataDir: string, name: string): Promise<boolean> {
  const dir = sessionDir(dataDir, name);
  if (!readRecord(dir)) return true;
  using lock = isHostAlive(dir) ? undefined : await takeLock(dir);
  if (!lock) return false;
  makePrivateDir(closedRoot(dataDir));
  Deno.renameSync(dir, join(closedRoot(dataDir), name));
  return true;
}

export function bringBack(dataDir: string, name: string): void {
  const dir = sessionDir(dataDir, name);
  makePrivateDir(dirname(dir));
  Deno.renameSync(join(closedRoot(dataDir), name), dir);
}

/** Removes all that is kept of a session, unless someone is running it. Says whether it did. */
export async function erase(dataDir: string, name: string): Promise<boolean> {
  if (!await putAway(dataDir, name)) return false;
  Deno.removeSync(join(closedRoot(dataDir), name), { recursive: true });
  (await import("../../history/turn_index.ts")).forgetRemoved(dataDir);
  return true;
}
