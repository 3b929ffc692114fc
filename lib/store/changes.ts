/**
 * Wakes the followers of a session when it changes.
 *
 * Whoever changes a session touches its `lock`, and a host that dies closes it. Followers watch that
 * file. They must not watch the whole directory: Deno
 * opens each file that it reports, which would hang on the bell and drop SQLite's locks on the inbox.
 */
import { statIfThere } from "../files.ts";
import { Bell, onAbort } from "../wait.ts";
import { sessionFile } from "./layout.ts";

/**
 * Some changes give no notice: any on a network file system, and a host's death on macOS. So a
 * follower also looks this often.
 */
const RECHECK_MS = 2000;
/** A dying host closes its lock a moment before the lock is released. */
const RELEASE_MS = 25;

/** Stands among the changed directories when it is time for such a look. */
export const RECHECK = "";

export class Changes implements Disposable {
  readonly #watchers = new Map<string, { watcher: Deno.FsWatcher; inode: number }>();
  readonly #changed = new Set<string>();
  readonly #bell = new Bell();
  readonly #recheck = setInterval(() => this.#wake(RECHECK), RECHECK_MS);
  readonly #abort: Disposable;
  readonly #timers = new Set<ReturnType<typeof setTimeout>>();

  /** Once `signal` has aborted, `next` waits no more. */
  constructor(private readonly signal?: AbortSignal) {
    this.#abort = onAbort(signal, () => this.#bell.ring());
  }

  /**
   * Watches the session in `dir`, and says whether it was being watched already. Call it before each
   * reading of the session, since its files may have been replaced.
   */
  watchSession(dir: string): boolean {
    return this.#watch(sessionFile(dir, "lock"), dir);
  }

  unwatchSession(dir: string): void {
    this.#unwatch(sessionFile(dir, "lock"));
  }

  /** Watches for directories that come and go in `dir`. */
  watchParent(dir: string): void {
    this.#watch(dir, dir);
  }

  /** Waits for a change, or for the time to look again. Gives the directories that changed. */
  async next(): Promise<Set<string>> {
    if (!this.signal?.aborted) await this.#bell.wait();
    const changed = new Set(this.#changed);
    this.#changed.clear();
    return changed;
  }

  /** Counts `dir` as changed after `ms`. */
  wakeIn(ms: number, dir: string): void {
    const timer = setTimeout(() => {
      this.#timers.delete(timer);
      this.#wake(dir);
    }, ms);
    this.#timers.add(timer);
  }

  [Symbol.dispose](): void {
    clearInterval(this.#recheck);
    for (const timer of this.#timers) clearTimeout(timer);
    this.#abort[Symbol.dispose]();
    for (const path of this.#watchers.keys()) this.#unwatch(path);
  }

  #watch(path: string, dir: string): boolean {
    try {
      const inode = statIfThere(path)?.ino ?? undefined;
      if (inode !== undefined && inode === this.#watchers.get(path)?.inode) return true;
      this.#unwatch(path);
      if (inode === undefined) return false;
      const watcher = Deno.watchFs(path, { recursive: false });
      this.#watchers.set(path, { watcher, inode });
      this.#listen(path, dir, watcher).catch(() => this.#unwatch(path));
    } catch {
      // It has just been removed, or the system has no more watches to give.
    }
    return false;
  }

  #unwatch(path: string): void {
    const watched = this.#watchers.get(path);
    this.#watchers.delete(path);
    try {
      watched?.watcher.close();
    } catch {
      // A watcher that failed has closed itself.
    }
  }

  #wake(dir: string): void {
    this.#changed.add(dir);
    this.#bell.ring();
  }

  async #listen(path: string, dir: string, watcher: Deno.FsWatcher): Promise<void> {
    for await (const { kind } of watcher) {
      if (this.#watchers.get(path)?.watcher !== watcher) return;
      // An access is the closing of a file that was written to.
      if (kind === "access") this.wakeIn(RELEASE_MS, dir);
      else this.#wake(dir);
      // The next file of that name may get the same inode number.
      if (kind === "remove" && path !== dir) return this.#unwatch(path);
    }
  }
}
