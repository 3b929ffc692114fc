import { concat, decode } from "../bytes.ts";
import { runPromisesNext } from "../terminal/poller.ts";
import { decodeFrame, encodeFrame, type Frame, frameLength, ProtocolError } from "./frames.ts";
import type { ClientMessage } from "./client_messages.ts";
import type { HostMessage } from "./messages.ts";

/** The read buffer grows to this while reads keep filling it, and further only for one frame. */
const BUSY_BUFFER_BYTES = 256 << 10;
const IDLE_BUFFER_BYTES = 4 << 10;
/** Small writes that wait are joined into one of up to this size. */
const JOINED_BYTES = 64 << 10;
const DONE = Promise.resolve();
const NOTHING = new Uint8Array();

/** A stream of bytes each way: a socket, or the stdio of `ssh`. */
export interface Link {
  read(buffer: Uint8Array): Promise<number | null>;
  /** The same with a callback, if the link can do that without a promise. */
  readThen?(buffer: Uint8Array, done: (count: number | null) => void): void;
  /** May take only the start of `bytes`. */
  write(bytes: Uint8Array): Promise<number>;
  /** Writes what is taken without waiting, if the link can do that. */
  writeNow?(bytes: Uint8Array): number;
  close(): void;
}

/** Takes one item. A promise holds back the next, and "stop" ends the reading. */
export type Handler<Item> = (item: Item) => void | "stop" | Promise<void>;

/**
 * One connection, in either dialect. A broken link is not an error here: reads give `undefined`
 * and writes are dropped. Only one read may be pending, and what it gives holds until the next.
 */
export class Channel implements Disposable {
  /** Since when the unsent bytes have waited with none being taken, by `performance.now()`. */
  waitingSince = 0;
  /** Called when the peer has taken some bytes that had to wait. */
  onProgress: (() => void) | undefined;
  /** Why a write failed, if one did. */
  writeError: unknown;
  readonly #link: Link;
  readonly #unwritable = new AbortController();
  #closed = false;
  #broken = false;
  #buffer = new Uint8Array(IDLE_BUFFER_BYTES);
  #unread = NOTHING;
  #filledBuffer = false;
  #queue: Uint8Array[] = [];
  #unsent = 0;
  #sending: Promise<void> | undefined;

  constructor(link: Link) {
    this.#link = link;
  }

  /** Aborts when this end closes, or a write fails. What the peer sent can still be read then. */
  get signal(): AbortSignal {
    return this.#unwritable.signal;
  }

  /** How many bytes wait for the peer to read. */
  get unsent(): number {
    return this.#unsent;
  }

  /** Reads a line of at most `limit` bytes, without its line feed. */
  async readLine(limit: number): Promise<string | undefined> {
    for (;;) {
      const end = this.#unread.subarray(0, limit + 1).indexOf(0x0a);
      if (end >= 0) return decode(this.#take(end + 1).subarray(0, end));
      if (this.#unread.length > limit) throw new ProtocolError("the greeting is too long");
      if (!await this.#fill(limit + 1)) return undefined;
    }
  }

  /** Reads whatever bytes come next. */
  async readBytes(): Promise<Uint8Array | undefined> {
    if (this.#unread.length === 0 && !await this.#fill(1)) return undefined;
    return this.#take(this.#unread.length);
  }

  async readFrame(): Promise<Frame | undefined> {
    for (;;) {
      const length = frameLength(this.#unread);
      if (length && length <= this.#unread.length) return decodeFrame(this.#take(length));
      if (!await this.#fill(length ?? 0)) return undefined;
    }
  }

  /** Gives `handle` each frame until the stream ends. Quicker than {@linkcode readFrame}. */
  forEachFrame(handle: Handler<Frame>): Promise<void> {
    return this.#forEach(() => frameLength(this.#unread), (bytes) => handle(decodeFrame(bytes)));
  }

  /** Gives `handle` whatever bytes come, until the stream ends. */
  forEachChunk(handle: Handler<Uint8Array>): Promise<void> {
    return this.#forEach(() => this.#unread.length || undefined, handle);
  }

  /** Sends `bytes` after all earlier ones. They must stay unchanged until it resolves. */
  write(bytes: Uint8Array): Promise<void> {
    const taken = this.#writeNow(bytes);
    if (taken < bytes.length) this.#enqueue(bytes.subarray(taken));
    return this.drained();
  }

  /** Like {@linkcode write}, for `bytes` that may change once it returns. It copies what must wait. */
  writeBorrowed(bytes: Uint8Array): void {
    const taken = this.#writeNow(bytes);
    if (taken < bytes.length) this.#enqueue(bytes.slice(taken));
  }

  send(json: ClientMessage | HostMessage): Promise<void> {
    return this.write(encodeFrame({ type: "message", json }));
  }

  /** Resolves once nothing waits to be sent. */
  drained(): Promise<void> {
    return this.#sending ?? DONE;
  }

  /** Aborts the signal if the peer is gone altogether, and has not only stopped sending. */
  async probe(): Promise<void> {
    await this.#link.write(new Uint8Array()).catch((error) => this.#fail(error));
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = this.#broken = true;
    this.#unwritable.abort();
    this.#link.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  #take(count: number): Uint8Array {
    const unread = this.#unread;
    // Most reads bring one whole item, and each new view costs a key a microsecond or two.
    const takesAll = count === unread.length;
    this.#unread = takesAll ? NOTHING : unread.subarray(count);
    return takesAll ? unread : unread.subarray(0, count);
  }

  /** No promise stands between a read and its handler: each costs a key some microseconds. */
  #forEach(nextLength: () => number | undefined, handle: Handler<Uint8Array>): Promise<void> {
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const proceed = (more: boolean): void => {
      try {
        let result: ReturnType<typeof handle> = undefined;
        while (more && !result) {
          const length = nextLength();
          if (!length || length > this.#unread.length) return this.#fillThen(length ?? 0, proceed);
          result = handle(this.#take(length));
        }
        if (result instanceof Promise) result.then(() => proceed(true), reject);
        else resolve();
      } catch (error) {
        reject(error);
      }
      runPromisesNext();
    };
    proceed(true);
    return promise;
  }

  #fill(needed: number): Promise<boolean> {
    return new Promise((resolve) =>
      this.#fillThen(needed, (more) => {
        resolve(more);
        runPromisesNext();
      })
    );
  }

  /** Reads once more, into a buffer with room for `needed` bytes. Tells `done` whether any came. */
  #fillThen(needed: number, done: (more: boolean) => void): void {
    const kept = this.#unread.length;
    const size = Math.max(needed, this.#filledBuffer ? BUSY_BUFFER_BYTES : 0);
    if (size > this.#buffer.length) this.#buffer = new Uint8Array(size);
    if (kept > 0 && this.#unread.byteOffset + +(this.#unread.buffer !== this.#buffer.buffer) > 0) {
      this.#buffer.set(this.#unread);
    }
    const filled = (count: number | null): void => {
      this.#unread = this.#buffer.subarray(0, kept + (count ?? 0));
      this.#filledBuffer = this.#unread.length === this.#buffer.length;
      done(count !== null);
    };
    const room = kept === 0 ? this.#buffer : this.#buffer.subarray(kept);
    if (this.#closed) filled(null);
    else if (this.#link.readThen) this.#link.readThen(room, filled);
    // A reset, or our own close, ends the stream like any other end.
    else this.#link.read(room).then(filled, () => filled(null));
  }

  /** Gives how many of `bytes` need not wait. A broken link drops them all. */
  #writeNow(bytes: Uint8Array): number {
    if (this.#broken || bytes.length === 0) return bytes.length;
    if (this.#sending) return 0;
    try {
      return this.#link.writeNow?.(bytes) ?? 0;
    } catch {
      return 0; // The write that follows meets the same error.
    }
  }

  #enqueue(bytes: Uint8Array): void {
    this.#queue.push(bytes);
    this.#unsent += bytes.length;
    this.#sending ??= this.#sendQueue();
  }

  async #sendQueue(): Promise<void> {
    this.waitingSince = performance.now();
    runPromisesNext();
    try {
      while (this.#queue.length > 0) {
        for (let bytes = this.#nextToSend(); bytes.length > 0;) {
          const count = await this.#link.write(bytes);
          bytes = bytes.subarray(count);
          this.#unsent -= count;
          this.waitingSince = performance.now();
          this.onProgress?.();
        }
      }
    } catch (error) {
      this.#fail(error);
      [this.#queue, this.#unsent] = [[], 0];
    }
    this.#sending = undefined;
  }

  #nextToSend(): Uint8Array {
    let [count, length] = [1, this.#queue[0].length];
    while (count < this.#queue.length && (length += this.#queue[count].length) <= JOINED_BYTES) {
      count++;
    }
    const parts = this.#queue.splice(0, count);
    return count === 1 ? parts[0] : concat(parts);
  }

  #fail(error: unknown): void {
    this.writeError ??= error;
    this.#broken = true;
    this.#unwritable.abort();
  }
}
