/** Whether a person is at the keyboard of this session. */

/** `attach` is back within this long after most breaks of a link. */
const RECONNECT_MS = 15_000;

export class Drivers {
  #count = 0;
  /** The last attach to lose its connection, and until when it is expected back. */
  #expected: { client: string; until: number } | undefined;

  /** Whether someone is driving, or was cut off a moment ago. */
  get present(): boolean {
    return this.#count > 0 || performance.now() < (this.#expected?.until ?? 0);
  }

  arrive(): void {
    this.#count++;
  }

  /** A driver's connection has ended. One that has a `client` name and did not detach may return. */
  leave(client?: string, detached = true): void {
    this.#count--;
    if (client === undefined) return;
    if (!detached) this.#expected = { client, until: performance.now() + RECONNECT_MS };
    else if (this.#expected?.client === client) this.#expected = undefined;
  }
}
