/** Ways to wait that end with an `AbortSignal` and leave no timer or listener behind. */

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function pause(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const timer = setTimeout(done, ms);
    signal?.addEventListener("abort", done);
    function done(): void {
      clearTimeout(timer);
      signal?.removeEventListener("abort", done);
      resolve();
    }
  });
}

/** Waits for `work`, but no longer than `ms`. Gives `undefined` if the time ran out. */
export async function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  const finished = new AbortController();
  try {
    return await Promise.race([work, pause(ms, finished.signal).then(() => undefined)]);
  } finally {
    finished.abort();
  }
}

/** Checks `condition` until it holds or `ms` have passed, and says whether it held. */
export async function pollUntil(condition: () => boolean, ms: number): Promise<boolean> {
  const deadline = performance.now() + ms;
  for (let gap = 2; !condition(); gap = Math.min(gap * 2, 50)) {
    if (performance.now() >= deadline) return false;
    await pause(gap);
  }
  return true;
}

/** Lets whatever else is ready run first. */
export function yieldToEventLoop(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

/** Calls `listener` when `signal` aborts, or now if it has. Dispose the result to stop waiting. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): Disposable {
  if (signal?.aborted) listener();
  else signal?.addEventListener("abort", listener, { once: true });
  return { [Symbol.dispose]: () => signal?.removeEventListener("abort", listener) };
}

/** Wakes one loop that sleeps until there may be work. A ring while it is awake is remembered. */
export class Bell {
  #rung = false;
  #wake: (() => void) | undefined;

  ring(): void {
    if (this.#wake) this.#wake();
    else this.#rung = true;
    this.#wake = undefined;
  }

  wait(): Promise<void> {
    if (!this.#rung) return new Promise((resolve) => this.#wake = resolve);
    this.#rung = false;
    return Promise.resolve();
  }
}
