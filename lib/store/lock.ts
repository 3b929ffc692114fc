/** The lock that says whether a host is alive, and the ways to get that host's attention. */
import { basename, dirname } from "../path.ts";
import { pollUntil } from "../wait.ts";
import { ringBell } from "./bell.ts";
import { sessionFile } from "./layout.ts";
import { assertOwn } from "./ownership.ts";

/** Whoever only asks whether a host is alive holds the lock for an instant; this outlasts that. */
const PATIENCE_MS = 300;
const LEAVING_MS = 500;

/** A lock that is held. Death releases it. */
export interface Lock extends Disposable {
  /** Whether its file is still the one in the directory. A deleted lock excludes nobody. */
  readonly inPlace: boolean;
}

/** Takes the lock of `dir`, or gives `undefined` if a host has it. */
export async function takeLock(dir: string): Promise<Lock | undefined> {
  // Checked again, now that it exists: another user may have made it since it was first looked for.
  assertOwn(dirname(dir), basename(dir));
  // A host whose lock was deleted still answers its bell, and then makes the file again.
  if (!fileAt(sessionFile(dir, "lock")) && ringBell(dir)) return undefined;
  return await retakeLock(dir);
}

/** Takes the lock of `dir` for the host that had it until its file was deleted. */
export async function retakeLock(dir: string): Promise<Lock | undefined> {
  const path = sessionFile(dir, "lock");
  const file = Deno.openSync(path, { write: true, create: true, mode: 0o600 });
  const lock = {
    get inPlace(): boolean {
      return isSameFile(fileAt(path), file.statSync());
    },
    [Symbol.dispose]: () => file.close(),
  };
  // `prune` may have removed the file meanwhile.
  if (await pollUntil(() => file.tryLockSync(true), PATIENCE_MS) && lock.inPlace) {
    file.writeSync(new TextEncoder().encode(`${Deno.pid}\n`.padStart(11)));
    return lock;
  }
  file.close();
  return undefined;
}

/** Whether a host holds the lock of `dir`, or held it until the file was deleted. */
export function isHostAlive(dir: string): boolean {
  try {
    using file = Deno.openSync(sessionFile(dir, "lock"));
    return !file.tryLockSync(false);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return ringBell(dir);
    throw error;
  }
}

/** Whether the host of `dir` is gone, or goes in a moment: it closes its socket before its lock. */
export function hostHasLeft(dir: string): Promise<boolean> {
  return pollUntil(() => !isHostAlive(dir), LEAVING_MS);
}

/** The pid that the live host of `dir` has in its own PID namespace. */
export function hostPid(dir: string): number | undefined {
  if (!isHostAlive(dir) || !fileAt(sessionFile(dir, "lock"))) return undefined;
  const pid = Number(Deno.readTextFileSync(sessionFile(dir, "lock")));
  return Number.isInteger(pid) && pid > 0 ? pid : undefined;
}

/** Sends `signal` to the host of `dir`, if it is seen to be that host. Says whether it did. */
export function signalHost(dir: string, signal: Deno.Signal): boolean {
  try {
    const pid = hostPid(dir);
    if (!pid || !hasOpen(pid, sessionFile(dir, "lock"))) return false;
    Deno.kill(pid, signal);
    return true;
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return false;
    throw error;
  }
}

/** Wakes whoever follows the session in `dir`. */
export function wakeFollowers(dir: string): void {
  try {
    Deno.utimeSync(sessionFile(dir, "lock"), new Date(), new Date());
  } catch {
    // Followers also look unasked, only less often.
  }
}

/** Whether the process that this one knows as `pid` has `path` open. */
function hasOpen(pid: number, path: string): boolean {
  // macOS has no PID namespaces, so the holder of a lock has the pid that it wrote there.
  if (Deno.build.os !== "linux") return true;
  try {
    // More than one number means that /proc shows an outer namespace, whose pids are not ours.
    if (/^NSpid:\s+\d+[ \t]+\d/m.test(Deno.readTextFileSync("/proc/self/status"))) return false;
    const wanted = fileAt(path);
    return [...Deno.readDirSync(`/proc/${pid}/fd`)]
      .some(({ name }) => isSameFile(fileAt(`/proc/${pid}/fd/${name}`), wanted));
  } catch {
    return false; // There is no such process, or it is another user's.
  }
}

function fileAt(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.statSync(path);
  } catch {
    return undefined;
  }
}

function isSameFile(a: Deno.FileInfo | undefined, b: Deno.FileInfo | undefined): boolean {
  return a !== undefined && b !== undefined && a.dev === b.dev && a.ino === b.ino;
}
