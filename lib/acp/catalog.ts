/**
 * Which sessions an editor can name. One that an editor started has its name as its id. When it is
 * closed, its directory moves to `closed/`, where nothing lists it and `session/load` finds it.
 */
import type { SessionInfo } from "@agentclientprotocol/sdk";
import { dirname, join } from "node:path";
import type { TurnLogHeader } from "../store/turn_log.ts";
import { Failure } from "../failure.ts";
import { makePrivateDir, sessionDir } from "../store/layout.ts";
import { listSessions } from "../client/listing.ts";
import { isHostAlive, takeLock } from "../store/lock.ts";
import { readRecord, type SessionRecord } from "../store/record.ts";
import { rpcError } from "./errors.ts";
import { pastOf } from "./history.ts";
import type { AcpOptions } from "./options.ts";

const OWN_NAME = /^acp-[0-9a-f]{8}$/;

/** A session on disk. */
export interface Entry {
  readonly name: string;
  readonly header: TurnLogHeader;
  readonly closed: boolean;
}

/** An editor keeps ids for months, so a name is never one that a later session would take. */
export function newName(): string {
  return `acp-${crypto.randomUUID().slice(0, 8)}`;
}

/** The id of a joined session. It does not fit a later session of the same name. */
export function joinedId({ name, id }: SessionRecord): string {
  return `${name}#${id.slice(0, 8)}`;
}

function closedDir(dataDir: string, name: string): string {
  return join(dataDir, "closed", name);
}

/** Whether a session that was launched as `header` says is of the agent that `options` serve. */
function isServed({ agent, command }: AcpOptions, header: TurnLogHeader): boolean {
  if (!agent || agent.profile) return !agent || agent.profile === header.agent.profile;
  return !header.agent.profile && JSON.stringify(command) === JSON.stringify(header.command);
}

/** The session that `id` names, if `options` serve it. */
export function findEntry(options: AcpOptions, id: string): Entry | undefined {
  const { dataDir, join: joined } = options;
  if (joined === undefined && !OWN_NAME.test(id)) return undefined;
  const name = joined ?? id;
  const record = readRecord(sessionDir(dataDir, name));
  if (joined && !(record && id.startsWith(joinedId(record)))) return undefined;
  const { header } = pastOf(record ? sessionDir(dataDir, name) : closedDir(dataDir, name));
  return header && isServed(options, header) ? { name, header, closed: !record } : undefined;
}

/** The sessions that `options` serve, the most recent first. */
export function listEntries(options: AcpOptions): SessionInfo[] {
  const { dataDir, join: joined } = options;
  const infos = listSessions(dataDir).flatMap((session) => {
    if (session.state === "damaged") return [];
    const { name, dir, record } = session;
    if (joined ? name !== joined : !OWN_NAME.test(name)) return [];
    try {
      const { header, title, updatedAt = record.startedAt } = pastOf(dir);
      if (!header || !isServed(options, header)) return [];
      const sessionId = joined ? joinedId(record) : name;
      return { sessionId, cwd: record.cwd, title, updatedAt: new Date(updatedAt).toISOString() };
    } catch (error) {
      // A later release's log says so when it is loaded, and does not hide the others.
      if (error instanceof Failure) return [];
      throw error;
    }
  });
  return infos.sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
}

/** Takes a session out of the listings, unless someone is running it. Says whether it is out. */
export async function putAway(dataDir: string, name: string): Promise<boolean> {
  const dir = sessionDir(dataDir, name), closed = closedDir(dataDir, name);
  if (!readRecord(dir)) return true;
  using lock = isHostAlive(dir) ? undefined : await takeLock(dir);
  if (!lock) return false;
  makePrivateDir(dirname(closed));
  Deno.renameSync(dir, closed);
  return true;
}

export function bringBack(dataDir: string, name: string): void {
  const dir = sessionDir(dataDir, name);
  makePrivateDir(dirname(dir));
  Deno.renameSync(closedDir(dataDir, name), dir);
}

/** Removes all that relaykit keeps of a session that an editor started. */
export async function erase(dataDir: string, name: string): Promise<void> {
  if (!await putAway(dataDir, name)) {
    throw rpcError("request", `session ${name} is running for someone else; stop it first`);
  }
  Deno.removeSync(closedDir(dataDir, name), { recursive: true });
}
