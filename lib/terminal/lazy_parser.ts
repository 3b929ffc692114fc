/**
 * Feeds the emulator late, and leaves out what nobody could ever see.
 *
 * Parsing costs ten times more than passing bytes on, so output waits in the ring until the child
 * pauses or someone needs the screen. If what waits is plain and has more lines than the history
 * holds, its start would only scroll away again: it is skipped, but for its colours. So are rows
 * that are painted again further on.
 */
import type { Emulator } from "./emulator.ts";
import type { EscapeScanner } from "./escape_scanner.ts";
import type { OutputRing } from "./output_ring.ts";
import { findOverpainted } from "./redraws.ts";
import { ScrollLog } from "./scroll_log.ts";

const ESC = 0x1b, CR = 0x0d, ZERO = 0x30, SEMICOLON = 0x3b, SGR_FINAL = 0x6d;

/** Each line scrolls the screen, so this many take about 0.1 s to parse if none can be skipped. */
const MAX_WAITING_LINES = 150_000;

/** How much may wait. Tests shrink these to reach every path with short streams. */
export interface Patience {
  /** Output that cannot be skipped. It is parsed in one go, so this bounds that pause. */
  readonly unskippableBytes: number;
  /** Plain output. Less than the ring holds. */
  readonly plainBytes: number;
  readonly chunks: number;
}

/** The end of a chunk of output. */
interface Mark {
  readonly end: number;
  readonly boundary: number;
  readonly lineFeeds: number;
}

export class LazyParser {
  #parsed = 0;
  /** Those before `#next` are parsed. */
  #marks: Mark[] = [{ end: 0, boundary: 0, lineFeeds: 0 }];
  #next = 1;
  readonly #log: ScrollLog;

  constructor(
    private readonly emulator: Emulator,
    private readonly ring: OutputRing,
    private readonly scanner: EscapeScanner,
    private readonly history: number,
    private readonly patience: Patience,
  ) {
    this.#log = new ScrollLog(history);
  }

  /** How many whole bytes wait. */
  get waiting(): number {
    return this.scanner.boundary - this.#parsed;
  }

  /** Notes the chunk that was just scanned, and parses what can wait no longer. */
  chunkScanned(): void {
    const { boundary, lineFeeds, plainSince } = this.scanner;
    const { unskippableBytes, chunks } = this.patience;
    this.#marks.push({ end: this.ring.end, boundary, lineFeeds });
    if (this.waiting > unskippableBytes && this.#parsed < plainSince) this.#skipRedraws();
    if (this.waiting > unskippableBytes) this.#parseChunksPast(plainSince);
    if (this.#tooMuchWaits()) this.#skipAhead();
    while (this.#tooMuchWaits()) this.#parseChunk();
    if (this.#next > chunks) {
      this.#marks = this.#marks.slice(this.#next - 1);
      this.#next = 1;
    }
  }

  /** Parses about `bytes` more, or everything. */
  parseSome(bytes = Infinity): void {
    this.#parseChunksPast(Math.min(this.scanner.plainSince, this.#parsed + bytes));
    this.#skipAhead();
    const goal = this.#parsed + bytes;
    while (this.#next < this.#marks.length && this.#parsed <= goal) this.#parseChunk();
  }

  /** Parses up to `offset`, the end of a sequence in the chunk that is being scanned. */
  parseTo(offset: number): void {
    while (this.#next < this.#marks.length) this.#parseChunk();
    this.#feed(offset);
  }

  /** How many lines had scrolled into the history by `offset`, the end of a chunk. */
  scrolledAt(offset: number): number {
    this.parseSome();
    return this.#log.at(offset);
  }

  #tooMuchWaits(): boolean {
    const lineFeeds = this.scanner.lineFeeds - this.#marks[this.#next - 1].lineFeeds;
    return this.waiting > this.patience.plainBytes || lineFeeds > MAX_WAITING_LINES ||
      this.#marks.length - this.#next > this.patience.chunks;
  }

  #parseChunksPast(offset: number): void {
    while (this.#next < this.#marks.length && this.#parsed < offset) this.#parseChunk();
  }

  #parseChunk(): void {
    const mark = this.#marks[this.#next++];
    this.#feed(mark.boundary);
    this.#log.note(mark.end, this.emulator.scrolled);
  }

  #feed(offset: number): void {
    if (offset <= this.#parsed) return;
    // A full reset wipes out all that came before it.
    const { lastResetAt } = this.scanner;
    if (lastResetAt > this.#parsed && lastResetAt < offset) {
      this.#parsed = lastResetAt;
    }
    this.emulator.parse(this.ring.view(this.#parsed, offset));
    this.#parsed = offset;
  }

  #skipAhead(): void {
    if (this.#parsed < this.scanner.plainSince || !this.emulator.scrollsWhole) return;
    // One screen of line feeds reaches the bottom row; the rest replace every line that is kept.
    const needed = this.history + 2 * this.emulator.terminal.rows;
    let last = this.#next - 1;
    while (this.scanner.lineFeeds - this.#marks[last + 2]?.lineFeeds >= needed) last++;
    if (last < this.#next) return;

    // Parsing resumes at a carriage return, where the column is known.
    const [from, to] = [this.#marks[last].boundary, this.#marks[last + 1].boundary];
    const carriageReturn = this.ring.view(from, to).indexOf(CR);
    if (carriageReturn < 0) return;
    this.#carryPen(from + carriageReturn, last);
    this.emulator.countSkipped(this.#marks[last].lineFeeds - this.#marks[this.#next - 1].lineFeeds);
    this.#log.note(this.#marks[this.#next].end, this.emulator.scrolled);
    this.#next = last + 1;
    this.#parsed = from + carriageReturn;
  }

  #skipRedraws(): void {
    const start = this.#parsed;
    const waiting = this.ring.view(start, this.scanner.plainSince);
    for (const found of findOverpainted(waiting, this.emulator.terminal.cols)) {
      // Nothing before a full reset is parsed in any case.
      if (this.scanner.lastResetAt >= start + found.to) continue;
      this.#parseChunksWithin(start + found.from);
      this.#feed(start + found.from);
      if (!this.emulator.isBetweenSequences) continue;
      if (found.emptiesRows && this.emulator.hasWrappedRows) continue;
      this.emulator.parse(coloursOf(waiting.subarray(found.penFrom, found.to)));
      this.#parsed = start + found.to;
      this.#parseChunksWithin(this.#parsed);
    }
  }

  #parseChunksWithin(offset: number): void {
    while (this.#marks[this.#next]?.boundary <= offset) this.#parseChunk();
  }

  /** Parses the colours up to `cut`, from the last reset on. `last` is the last mark before it. */
  #carryPen(cut: number, last: number): void {
    const chunk = (i: number): Uint8Array =>
      this.ring.view(
        Math.max(this.#marks[i].boundary, this.#parsed),
        i === last ? cut : Math.max(this.#marks[i + 1].boundary, this.#parsed),
      );
    let first = last;
    while (first >= this.#next && !hasReset(chunk(first))) first--;
    for (let i = first; i <= last; i++) this.emulator.parse(coloursOf(chunk(i)));
  }
}

/** Whether plain output holds an SGR that starts by resetting the pen. */
function hasReset(plain: Uint8Array): boolean {
  for (let at = plain.indexOf(ESC); at >= 0; at = plain.indexOf(ESC, at + 1)) {
    const next = plain[at + 2] === ZERO ? plain[at + 3] : plain[at + 2];
    if (next === SGR_FINAL || next === SEMICOLON) return true;
  }
  return false;
}

/** The SGR sequences of output that has only CSI ones, without all that lies between them. */
function coloursOf(output: Uint8Array): Uint8Array {
  const colours = new Uint8Array(output.length);
  let length = 0;
  for (let start = output.indexOf(ESC); start >= 0; start = output.indexOf(ESC, start + 1)) {
    let final = start + 2;
    while (output[final] <= SEMICOLON) final++;
    if (output[final] !== SGR_FINAL) continue;
    for (let at = start; at <= final; at++) colours[length++] = output[at];
  }
  return colours.subarray(0, length);
}
