/** Which session a starting host is: the one that was interrupted in its directory, or a new one. */
import { Failure, messageOf } from "../failure.ts";
import { writeConnectionFile } from "../store/connection_file.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import { makePrivateDir, sessionFile } from "../store/layout.ts";
import { takeLock } from "../store/lock.ts";
import { readOutcome } from "../store/outcome.ts";
import { awaitReaper } from "../store/reaper.ts";
import { readRecord, writeRecord } from "../store/record.ts";
import { takeStopRequest } from "../store/stop.ts";

export interface Identity {
  readonly id: string;
  /** 1 for a new session. */
  readonly epoch: number;
  readonly key: string;
  readonly socket: string;
  readonly startedAt: number;
}

/** Makes this process the only host of the session directory, once the last one's child is gone. */
export async function lockSession({ dir, name }: HostSpec): Promise<Disposable> {
  let lock: Disposable | undefined;
  try {
    makePrivateDir(dir);
    lock = await takeLock(dir);
  } catch (error) {
    throw new Failure(`cannot use the session directory ${dir}: ${messageOf(error)}`);
  }
  if (!lock) {
    throw new Failure(`session "${name}" is running; attach to it, stop it or choose another name`);
  }
  takeStopRequest(dir);
  await awaitReaper(dir);
  return lock;
}

/** Decides the identity, and writes nothing. */
export function chooseIdentity(spec: HostSpec): Identity {
  const last = readRecord(spec.dir);
  if (last && last.id === spec.id) throw new Failure(`session ${spec.id} has run already`);
  const interrupted = !spec.id && last && !readOutcome(spec.dir, last.id) ? last : undefined;
  return {
    id: spec.id ?? interrupted?.id ?? crypto.randomUUID(),
    epoch: (interrupted?.epoch ?? 0) + 1,
    key: crypto.getRandomValues(new Uint8Array(24)).toHex(),
    socket: spec.socket ?? sessionFile(spec.dir, "pty.sock"),
    startedAt: interrupted?.startedAt ?? Date.now(),
  };
}

/** Records the session on disk. Its child may start only after this. */
export function publishIdentity(spec: HostSpec, identity: Identity, command: string[]): void {
  const { dir, name, cwd, agent, step = false } = spec;
  const { id, epoch, key, socket, startedAt } = identity;
  writeConnectionFile(sessionFile(dir, "connection.json"), { socket, session: id, epoch, key });
  writeRecord(dir, {
    ...{ id, epoch, name, cwd, socket, step, startedAt },
    // A profile's arguments are relaykit's own business, and a step's hold its whole instruction.
    command: agent?.profile || step ? command.slice(0, 1) : command,
    agent: agent && (agent.profile ?? "pattern"),
  });
}
