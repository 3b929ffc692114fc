/** A socket or a terminal that is read and written by libc, and waited for by the poller. */
import { lastError, libc, POLLIN, POLLOUT } from "./libc.ts";
import { platform } from "../platform.ts";
import {
  AFTER_FLOOD_MS,
  attend,
  readiness,
  runPromisesNext,
  stopWaitingFor,
  whenReady,
} from "./poller.ts";

const INTERRUPTED = 4;
/** A read this long is probably part of a flood. */
const FLOOD_BYTES = 4 << 10;

/** Owns a descriptor. To be written to, it must be one that does not block. */
export class Descriptor implements Disposable {
  #closed = false;

  constructor(readonly fd: number) {}

  /** Reads into `buffer`. Gives `null` at the end of the stream, however that came. */
  read(buffer: Uint8Array): Promise<number | null> {
    return new Promise((resolve) =>
      this.readThen(buffer, (count) => {
        resolve(count);
        runPromisesNext();
      })
    );
  }

  /** {@linkcode read} with a callback, which is never called at once. */
  readThen(buffer: Uint8Array, done: (count: number | null) => void): void {
    if (this.#closed) return queueMicrotask(() => done(null));
    whenReady(this.fd, POLLIN, () => {
      if (this.#closed) return done(null);
      const count = libc.read(this.fd, buffer as Uint8Array<ArrayBuffer>, BigInt(buffer.length));
      if (count < 0 && mayRetry()) return this.readThen(buffer, done);
      if (count >= FLOOD_BYTES) attend(AFTER_FLOOD_MS);
      done(count > 0 ? count : null);
    });
  }

  /** Writes as much of `bytes` as is taken without waiting. Throws if the other end has gone. */
  writeNow(bytes: Uint8Array): number {
    if (this.#closed) throw new Deno.errors.BadResource("it is closed");
    const count = libc.write(this.fd, bytes as Uint8Array<ArrayBuffer>, BigInt(bytes.length));
    if (count >= 0) return count;
    if (mayRetry()) return 0;
    throw new Deno.errors.BrokenPipe("the other end has gone");
  }

  /** Writes the start of `bytes`, once there is room. */
  async write(bytes: Uint8Array): Promise<number> {
    for (;;) {
      const count = this.writeNow(bytes);
      if (count > 0 || bytes.length === 0) return count;
      await readiness(this.fd, POLLOUT);
    }
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    stopWaitingFor(this.fd);
    libc.close(this.fd);
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

function mayRetry(): boolean {
  const error = lastError();
  return error === platform.wouldBlock || error === INTERRUPTED;
}
