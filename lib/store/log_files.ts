/**
 * Where a session's log lies, and its lines.
 *
 * `turns.jsonl` holds the present conversation. When a new one takes the name, that file moves to
 * `history/START-END.jsonl`. The log is all of them in a row, and a line's `seq` is the offset of
 * its end in that row. So a reader resumes with one seek, and a log of the first release, which
 * stored no `seq`, has them too.
 */
import { exists } from "../files.ts";
import { concat, decode } from "../bytes.ts";
import { join } from "../path.ts";
import { makePrivateDir } from "./layout.ts";

const BLOCK_BYTES = 32 << 10;
/** Small, since most who read backwards want only the last few lines. */
const TAIL_BYTES = 4 << 10;
/** Far above the longest event, which holds a reply of 1 MiB. A longer line is damage. */
const MAX_LINE_BYTES = 64 << 20;
const NEWLINE = 0x0a;

/** One file of the log, and the offsets that it covers. */
export interface Segment {
  readonly path: string;
  readonly start: number;
  readonly end: number;
}

/** A whole line, and the offsets in the log at which it starts and ends. */
export interface Line {
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

export function logPath(dir: string): string {
  return join(dir, "turns.jsonl");
}

function pastSegments(dir: string): Segment[] {
  const history = join(dir, "history");
  if (!exists(history)) return [];
  return [...Deno.readDirSync(history)].flatMap(({ name }) => {
    const [, start, end] = /^(\d+)-(\d+)\.jsonl$/.exec(name) ?? [];
    return end ? { path: join(history, name), start: Number(start), end: Number(end) } : [];
  }).sort((a, b) => a.start - b.start);
}

/** The log as it is at one moment. The present file is held open, so it may be moved meanwhile. */
export class LogFiles implements Disposable {
  readonly past: Segment[];
  /** Empty if there is no such file. */
  readonly present: Segment;
  readonly #file: Deno.FsFile | undefined;

  constructor(dir: string) {
    const path = logPath(dir);
    for (;;) {
      this.past = pastSegments(dir);
      this.#file = openIfThere(path);
      if (pastSegments(dir).length === this.past.length) break;
      this.#file?.close();
    }
    const start = this.past.at(-1)?.end ?? 0;
    this.present = { path, start, end: start + (this.#file?.statSync().size ?? 0) };
  }

  /** The whole lines that end after the offset `after`, oldest first. */
  *linesAfter(after: number): Generator<Line> {
    for (const segment of this.past.filter(({ end }) => end > after)) {
      using file = openIfThere(segment.path);
      if (file) yield* forwards(file, segment, after);
    }
    if (this.#file) yield* forwards(this.#file, this.present, after);
  }

  /** The whole lines of the present conversation, newest first. */
  *linesBackwards(): Generator<Line> {
    if (this.#file) yield* backwards(this.#file, this.present, this.present.end);
  }

  /** The offset after the last whole line. A line that is being written comes after it. */
  get lastSeq(): number {
    const { start, end } = this.present;
    return this.#file ? lineStart(this.#file, this.present, end) : start;
  }

  [Symbol.dispose](): void {
    this.#file?.close();
  }
}

/** Moves the present conversation into the history. Only the host may. */
export function archiveLog(dir: string): void {
  using files = new LogFiles(dir);
  const { path, start, end } = files.present;
  if (end === start) return;
  makePrivateDir(join(dir, "history"));
  Deno.renameSync(path, join(dir, "history", `${start}-${end}.jsonl`));
}

function openIfThere(path: string): Deno.FsFile | undefined {
  try {
    return Deno.openSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
}

function read(file: Deno.FsFile, segment: Segment, from: number, to: number): Uint8Array {
  const bytes = new Uint8Array(to - from);
  file.seekSync(from - segment.start, Deno.SeekMode.Start);
  let filled = 0;
  for (let count; filled < bytes.length && (count = file.readSync(bytes.subarray(filled)));) {
    filled += count;
  }
  return bytes;
}

/** The offset after the last line feed before `offset`. */
function lineStart(file: Deno.FsFile, segment: Segment, offset: number): number {
  // The very last byte is usually the one, so the first look is a short one.
  for (let to = offset, size = 1; to > segment.start; size = Math.min(32 * size, BLOCK_BYTES)) {
    const from = Math.max(segment.start, to - size);
    const index = read(file, segment, from, to).lastIndexOf(NEWLINE);
    if (index >= 0) return from + index + 1;
    to = from;
  }
  return segment.start;
}

function* forwards(file: Deno.FsFile, segment: Segment, after: number): Generator<Line> {
  if (after >= segment.end) return;
  let start = lineStart(file, segment, Math.max(after, segment.start));
  let parts: Uint8Array[] = [];
  for (let from = start; from < segment.end; from += BLOCK_BYTES) {
    const block = read(file, segment, from, Math.min(from + BLOCK_BYTES, segment.end));
    let at = 0;
    for (let newline; (newline = block.indexOf(NEWLINE, at)) >= 0; at = newline + 1) {
      const last = block.subarray(at, newline);
      const end = from + newline + 1;
      yield { text: decode(parts.length > 0 ? concat([...parts, last]) : last), start, end };
      start = end;
      parts = [];
    }
    if (from - start < MAX_LINE_BYTES) parts.push(block.subarray(at));
  }
}

function* backwards(file: Deno.FsFile, segment: Segment, before: number): Generator<Line> {
  for (let end = lineStart(file, segment, before); end > segment.start;) {
    // One read from the start of a line gives many short lines, or one long one.
    const from = lineStart(file, segment, Math.max(segment.start, end - TAIL_BYTES));
    if (end - from <= MAX_LINE_BYTES) {
      const bytes = read(file, segment, from, end);
      for (let stop = bytes.length; stop > 0;) {
        const start = stop > 1 ? bytes.lastIndexOf(NEWLINE, stop - 2) + 1 : 0;
        yield {
          text: decode(bytes.subarray(start, stop - 1)),
          start: from + start,
          end: from + stop,
        };
        stop = start;
      }
    }
    end = from;
  }
}
