/**
 * A timer that keeps the earliest of the times that it is set for. If the process has stood still,
 * as on a busy or sleeping machine, what arrived meanwhile is read before it rings. Otherwise an old
 * screen would pass for one that has not changed in all that time.
 */

/** A timer that is this late has stood still. Input then gets this long to come in. */
const LATE_MS = 50, CATCH_UP_MS = 20;

export class Alarm {
  #pending: { id: ReturnType<typeof setTimeout>; at: number } | undefined;

  constructor(private readonly ring: () => void) {}

  /** Rings after `ms`, unless it is to ring sooner. */
  setWithin(ms: number): void {
    const at = performance.now() + ms;
    if (this.#pending && this.#pending.at <= at) return;
    this.clear();
    const ring = (): void => {
      this.#pending = undefined;
      this.ring();
    };
    const id = setTimeout(() => {
      if (performance.now() - at < LATE_MS) ring();
      else this.#pending = { id: setTimeout(ring, CATCH_UP_MS), at };
    }, ms);
    this.#pending = { id, at };
  }

  clear(): void {
    clearTimeout(this.#pending?.id);
    this.#pending = undefined;
  }
}
