/** Locks on directories themselves, which leave no file behind. Death releases them. */
import { statIfThere } from "./files.ts";
import { pollUntil } from "./wait.ts";

export interface LockOptions {
  /** Let others hold it too, as long as they also share it. */
  readonly shared?: boolean;
  /** How long to wait for it. By default, for ever. */
  readonly waitMs?: number;
  /** Aborting it ends the wait, and throws. */
  readonly signal?: AbortSignal;
  /** Called if it is not to be had at once. */
  waiting?(): void;
}

/** Locks `path`. Gives `undefined` if the time ran out, or if that directory is no longer there. */
export async function lockDirectory(
  path: string,
  { shared = false, waitMs = Infinity, signal, waiting }: LockOptions = {},
): Promise<Disposable | undefined> {
  let dir: Deno.FsFile;
  try {
    dir = Deno.openSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
  const take = (): boolean => dir.tryLockSync(!shared);
  let isHeld = take();
  if (!isHeld) {
    waiting?.();
    isHeld = await pollUntil(() => signal?.aborted || take(), waitMs) && !signal?.aborted;
  }
  if (isHeld && statIfThere(path)?.ino === dir.statSync().ino) return dir;
  dir.close();
  signal?.throwIfAborted();
  return undefined;
}

/** Whether someone has a lock on `path` that is not shared. */
export function isDirectoryLocked(path: string): boolean {
  using dir = Deno.openSync(path);
  return !dir.tryLockSync(false);
}
