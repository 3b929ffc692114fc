import { concat } from "../bytes.ts";

/** With a chunk of 64 KiB on top, two remembered ends are less than 128 KiB apart. */
const CUT_EVERY_BYTES = 32 << 10;

/** The last `capacity` bytes of a stream, addressed by their offset from its start. */
export class OutputRing {
  readonly #bytes: Uint8Array;
  #end = 0;
  /** The furthest that anything was written, which is past the end after {@linkcode retract}. */
  #written = 0;
  /** The ends of some recent chunks, oldest first. */
  readonly #cuts = [0];

  constructor(capacity: number) {
    this.#bytes = new Uint8Array(capacity);
  }

  /** How many bytes the stream has had. */
  get end(): number {
    return this.#end;
  }

  /** Whether everything from `offset` on is still here. */
  reaches(offset: number): boolean {
    return offset <= this.#end && offset >= this.#written - this.#bytes.length;
  }

  /** Adds `chunk`, which must fit the capacity. */
  append(chunk: Uint8Array): void {
    if (this.#end - this.#cuts[this.#cuts.length - 1] >= CUT_EVERY_BYTES) {
      this.#cuts.push(this.#end);
      if (!this.reaches(this.#cuts[0])) this.#cuts.shift();
    }
    const at = this.#end % this.#bytes.length;
    const room = this.#bytes.length - at;
    if (chunk.length <= room) this.#bytes.set(chunk, at);
    else {
      this.#bytes.set(chunk.subarray(0, room), at);
      this.#bytes.set(chunk.subarray(room));
    }
    this.#end += chunk.length;
    this.#written = Math.max(this.#written, this.#end);
  }

  /** Takes back the last `count` bytes of the last chunk. */
  retract(count: number): void {
    this.#end -= count;
  }

  /** The end of a chunk after `from` and within `limit` bytes; failing that, the limit itself. */
  cutAfter(from: number, limit: number): number {
    if (this.#end - from <= limit) return this.#end;
    const cut = this.#cuts.findLast((cut) => cut <= from + limit) ?? 0;
    return cut > from ? cut : from + limit;
  }

  /** The bytes from `from` up to `to`. They hold only until the next `append`. */
  view(from: number, to: number): Uint8Array {
    const at = from % this.#bytes.length;
    const overhang = at + (to - from) - this.#bytes.length;
    if (overhang <= 0) return this.#bytes.subarray(at, at + to - from);
    return concat([this.#bytes.subarray(at), this.#bytes.subarray(0, overhang)]);
  }
}
