/** Which session a starting host is: the one that was interrupted in its directory, or a new one. */
import { Failure, messageOf, NameTaken } from "../failure.ts";
import { writeConnectionFile } from "../store/connection_file.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import { makePrivateDir, sessionFile } from "../store/layout.ts";
import { writeLaunch } from "../store/launch_file.ts";
import { type Lock, retakeLock, takeLock } from "../store/lock.ts";
import { readOutcome } from "../store/outcome.ts";
import { awaitReaper } from "../store/reaper.ts";
import { readRecord, writeRecord } from "../store/record.ts";
import { takeStopRequest } from "../store/stop.ts";
import { pause } from "../wait.ts";

const REMOVAL_MS = 100;

export interface Identity {
  readonly id: string;
  /** 1 for a new session. */
  readonly epoch: number;
  readonly key: string;
  readonly socket: string;
  readonly startedAt: number;
}

/** A host's hold on its directory. */
export class SessionLock implements Disposable {
  #lock: Lock | undefined;
  #keeping: Promise<boolean> | undefined;

  constructor(private readonly dir: string, lock: Lock) {
    this.#lock = lock;
  }

  get inPlace(): boolean {
    return this.#lock?.inPlace ?? false;
  }

  /** Makes the lock again if it was deleted. Says whether the directory is still session `id`'s. */
  keep(id: string): Promise<boolean> {
    if (this.inPlace) return Promise.resolve(true);
    return this.#keeping ??= this.#retake(id).finally(() => this.#keeping = undefined);
  }

  [Symbol.dispose](): void {
    this.#lock?.[Symbol.dispose]();
    this.#lock = undefined;
  }

  async #retake(id: string): Promise<boolean> {
    // A directory that is being removed loses its lock before the rest, and must not get it back.
    await pause(REMOVAL_MS);
    try {
      const lock = this.#lock && readRecord(this.dir)?.id === id && await retakeLock(this.dir);
      if (!lock) return false;
      const replaced = this.#lock ?? lock;
      this.#lock &&= lock;
      replaced[Symbol.dispose]();
      return true;
    } catch {
      return false;
    }
  }
}

/** Makes this process the only host of the session directory, once the last one's child is gone. */
export async function lockSession({ dir, name }: HostSpec): Promise<SessionLock> {
  let lock: Lock | undefined;
  try {
    makePrivateDir(dir);
    lock = await takeLock(dir);
  } catch (error) {
    throw new Failure(`cannot use the session directory ${dir}: ${messageOf(error)}`);
  }
  if (!lock) {
    throw new NameTaken(
      `session "${name}" is running; attach to it, stop it or choose another name`,
    );
  }
  takeStopRequest(dir);
  await awaitReaper(dir);
  return new SessionLock(dir, lock);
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
  const { dir, name, cwd, agent, labels, step = false } = spec;
  const { id, epoch, key, socket, startedAt } = identity;
  writeConnectionFile(sessionFile(dir, "connection.json"), { socket, session: id, epoch, key });
  if (!step) writeLaunch(spec, id);
  writeRecord(dir, {
    ...{ id, epoch, name, cwd, socket, step, startedAt, labels },
    // A profile's arguments are relaykit's own business, and a step's hold its whole instruction.
    command: agent?.profile || step ? command.slice(0, 1) : command,
    agent: agent && (agent.profile ?? "pattern"),
  });
}
