/** Follows a file of lines, JSON unless told otherwise, that another process writes. */
import { parseJson } from "../../bytes.ts";

const BLOCK_BYTES = 256 << 10;
/** A longer line, such as a record that holds a video, is passed over. */
const MAX_LINE_BYTES = 64 << 20;
/** How much of what was last read is checked to be still there. */
const WITNESS_BYTES = 64;
const NEWLINE = 0x0a;

function readAt(file: Deno.FsFile, offset: number, length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  file.seekSync(offset, Deno.SeekMode.Start);
  return bytes.subarray(0, file.readSync(bytes) ?? 0);
}

/** Yields each whole line once. A file that was rewritten is read again from its start. */
export class Tail<Value = unknown> {
  readonly #path: string;
  readonly #lastBytes: number;
  readonly #parse: (line: string) => Value | undefined;
  #decoder = new TextDecoder();
  #offset = 0;
  #witness = "";
  #line = "";
  #lineBytes = 0;

  /** `lastBytes` leaves out all but the end of a file that is long when it is first read. */
  constructor(
    path: string,
    lastBytes = Infinity,
    parse = parseJson as (line: string) => Value | undefined,
  ) {
    this.#parse = parse;
    this.#path = path;
    this.#lastBytes = lastBytes;
  }

  /** The values of the lines that are new. Read them all, or drop this object. */
  *read(): Generator<Value> {
    using file = this.#open();
    if (!file) return;
    if (this.#witnessIn(file) !== this.#witness) {
      this.#offset = this.#lineBytes = 0;
      this.#line = "";
      this.#decoder = new TextDecoder();
    }
    const { size } = file.statSync();
    if (this.#offset === 0) this.#offset = Math.max(size - this.#lastBytes, 0);
    while (this.#offset < size) {
      const block = readAt(file, this.#offset, Math.min(BLOCK_BYTES, size - this.#offset));
      if (block.length === 0) break;
      this.#offset += block.length;
      yield* this.#split(block);
    }
    this.#witness = this.#witnessIn(file);
  }

  #open(): Deno.FsFile | undefined {
    try {
      return Deno.openSync(this.#path);
    } catch (error) {
      if (error instanceof Deno.errors.NotFound) return undefined;
      throw error;
    }
  }

  #witnessIn(file: Deno.FsFile): string {
    const length = Math.min(WITNESS_BYTES, this.#offset);
    return readAt(file, this.#offset - length, length).toHex();
  }

  *#split(block: Uint8Array): Generator<Value> {
    for (let start = 0; start < block.length;) {
      const newline = block.indexOf(NEWLINE, start);
      const end = newline < 0 ? block.length : newline + 1;
      const text = this.#decoder.decode(block.subarray(start, end), { stream: true });
      this.#lineBytes += end - start;
      this.#line = this.#lineBytes > MAX_LINE_BYTES ? "" : this.#line + text;
      start = end;
      if (newline < 0) return;
      const value = this.#parse(this.#line);
      this.#line = "";
      this.#lineBytes = 0;
      if (value !== undefined) yield value;
    }
  }
}
