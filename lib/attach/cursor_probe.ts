/** Asks the person's terminal which row its cursor is on, and keeps the answer from the child. */
import { decode } from "../bytes.ts";
import type { Key } from "../terminal/keys.ts";

export const CURSOR_QUERY = "\x1b[6n";
/**
 * How long an answer is waited for, and how long a late one is still known for what it is. It may
 * have a slow link to cross, and a paint without it repeats or loses lines of the scrollback.
 */
const PATIENCE_MS = 1500, MEMORY_MS = 5000;
// deno-lint-ignore no-control-regex
const ANSWER = /^\x1b\[(\d+);\d+R$/;

export class CursorProbe {
  /** When each question that has had no answer was asked. */
  #asked: number[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;

  /** `done` gets the row, from 0, or `undefined` if the wait was given up. */
  constructor(private readonly done: (row: number | undefined) => void) {}

  get waiting(): boolean {
    return this.#timer !== undefined;
  }

  /** Starts to wait. The caller writes the query. */
  expect(): void {
    this.cancel();
    this.#asked.push(performance.now());
    this.#timer = setTimeout(() => this.#finish(undefined), PATIENCE_MS);
  }

  /** Takes the answers out of `keys`. Any other key ends the wait, so that it is not held up. */
  sift(keys: Key[]): Key[] {
    if (this.#asked.length === 0) return keys;
    this.#asked = this.#asked.filter((at) => performance.now() - at < MEMORY_MS);
    const rest = keys.filter(({ bytes }) => {
      const row = this.#asked.length > 0 && ANSWER.exec(decode(bytes))?.[1];
      if (row && this.#asked.shift() && this.#asked.length === 0) {
        this.#finish(Math.max(+row - 1, 0));
      }
      return !row;
    });
    if (rest.length > 0) this.#finish(undefined);
    return rest;
  }

  cancel(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #finish(row: number | undefined): void {
    if (!this.waiting) return;
    this.cancel();
    this.done(row);
  }
}
