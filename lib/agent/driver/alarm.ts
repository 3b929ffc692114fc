/** A timer that keeps the earliest of the times that it is set for. */
export class Alarm {
  #pending: { id: ReturnType<typeof setTimeout>; at: number } | undefined;

  constructor(private readonly ring: () => void) {}

  /** Rings after `ms`, unless it is to ring sooner. */
  setWithin(ms: number): void {
    const at = performance.now() + ms;
    if (this.#pending && this.#pending.at <= at) return;
    this.clear();
    const id = setTimeout(() => {
      this.#pending = undefined;
      this.ring();
    }, ms);
    this.#pending = { id, at };
  }

  clear(): void {
    clearTimeout(this.#pending?.id);
    this.#pending = undefined;
  }
}
