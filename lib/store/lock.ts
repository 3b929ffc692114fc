/**
 * The lock that says whether a host is alive, and the doorbell that makes it look at its directory.
 *
 * The doorbell is SIGURG. It works with the socket gone, and a process that does not expect it
 * ignores it, so a stale pid does no harm.
 */
import { pollUntil } from "../wait.ts";
import { sessionFile } from "./layout.ts";

/** Whoever only asks whether a host is alive holds the lock for an instant; this outlasts that. */
const PATIENCE_MS = 300;
const LEAVING_MS = 500;

/** Takes the lock of `dir`, or gives `undefined` if a host has it. Death releases it. */
export async function takeLock(dir: string): Promise<Disposable | undefined> {
  const path = sessionFile(dir, "lock");
  const file = Deno.openSync(path, { write: true, create: true, mode: 0o600 });
  // `prune` may have removed the file meanwhile, and a lock on a removed file excludes nobody.
  if (await pollUntil(() => file.tryLockSync(true), PATIENCE_MS) && file.statSync().nlink !== 0) {
    file.writeSync(new TextEncoder().encode(`${Deno.pid}\n`.padStart(11)));
    return file;
  }
  file.close();
  return undefined;
}

/** Whether a host holds the lock of `dir`. */
export function isHostAlive(dir: string): boolean {
  try {
    using file = Deno.openSync(sessionFile(dir, "lock"));
    return !file.tryLockSync(false);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return false;
    throw error;
  }
}

/** Whether the host of `dir` is gone, or goes in a moment: it closes its socket before its lock. */
export function hostHasLeft(dir: string): Promise<boolean> {
  return pollUntil(() => !isHostAlive(dir), LEAVING_MS);
}

/** The pid of the live host of `dir`. */
export function hostPid(dir: string): number | undefined {
  if (!isHostAlive(dir)) return undefined;
  const pid = Number(Deno.readTextFileSync(sessionFile(dir, "lock")));
  return Number.isInteger(pid) && pid > 0 ? pid : undefined;
}

/** Sends `signal` to the host of `dir`, if one is alive. */
export function signalHost(dir: string, signal: Deno.Signal): void {
  try {
    const pid = hostPid(dir);
    if (pid) Deno.kill(pid, signal);
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
}

/** Makes the host of `dir` look for a stop request, new messages and a missing socket. */
export function ringHost(dir: string): void {
  signalHost(dir, "SIGURG");
}

/** Calls `listener` when the doorbell of any host in this process rings. */
export function onDoorbell(listener: () => void): Disposable {
  Deno.addSignalListener("SIGURG", listener);
  return { [Symbol.dispose]: () => Deno.removeSignalListener("SIGURG", listener) };
}
