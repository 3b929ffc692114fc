import { concat } from "../bytes.ts";

/** The last `capacity` bytes of a stream, addressed by their offset from its start. */
export class OutputRing {
  readonly #bytes: Uint8Array;
  #end = 0;

  constructor(capacity: number) {
    this.#bytes = new Uint8Array(capacity);
  }

  /** How many bytes the stream has had. */
  get end(): number {
    return this.#end;
  }

  /** Whether everything from `offset` on is still here. */
  reaches(offset: number): boolean {
    return offset <= this.#end && offset >= this.#end - this.#bytes.length;
  }

  /** Adds `chunk`, which must fit the capacity. */
  append(chunk: Uint8Array): void {
    const at = this.#end % this.#bytes.length;
    const room = this.#bytes.length - at;
    if (chunk.length <= room) this.#bytes.set(chunk, at);
    else {
      this.#bytes.set(chunk.subarray(0, room), at);
      this.#bytes.set(chunk.subarray(room));
    }
    this.#end += chunk.length;
  }

  /** The bytes from `from` up to `to`. They hold only until the next `append`. */
  view(from: number, to: number): Uint8Array {
    const at = from % this.#bytes.length;
    const overhang = at + (to - from) - this.#bytes.length;
    if (overhang <= 0) return this.#bytes.subarray(at, at + to - from);
    return concat([this.#bytes.subarray(at), this.#bytes.subarray(0, overhang)]);
  }
}
