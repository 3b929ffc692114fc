import { decode } from "../bytes.ts";
import { yieldToEventLoop } from "../wait.ts";
import { type Answer, answerQuery, sizeReport } from "./answers.ts";
import { Emulator, type Terminal } from "./emulator.ts";
import { EscapeScanner } from "./escape_scanner.ts";
import { LazyParser, type Patience } from "./lazy_parser.ts";
import { MODE_FINALS, Modes } from "./modes.ts";
import { isNotice, Notices } from "./notices.ts";
import { OutputRing } from "./output_ring.ts";
import { isQuery, QUERY_FINALS } from "./queries.ts";
import type { Size } from "./size.ts";

/** Lines kept above the screen. */
export const HISTORY_LINES = 10_000;
/** Output kept for clients that are behind or coming back, and for the parser. */
const RING_BYTES = 6 << 20;
/** With a held-back sequence and one more piece, what waits still fits the ring. */
const PATIENCE: Patience = { unskippableBytes: 128 << 10, plainBytes: 4 << 20, chunks: 4096 };
const PIECE_BYTES = 64 << 10;
/** After this long without output the parser catches up, a piece at a time. */
const QUIET_MS = 50;
/** After about eight sequences that can each touch every cell, they are parsed and the clock read. */
const MAX_WAITING_COST = 128;
// deno-lint-ignore no-control-regex
const ASKS_FOR_SIZES = /^\x1b\[\?(?:\d+;)*2048(?:;\d+)*h$/;
/** No setting or query is longer; an image or a clipboard is not worth decoding. */
const MAX_INSPECTED_BYTES = 8 << 10;

export interface ScreenOptions {
  /** Gets the one answer to each of the child's queries, and the reports that it has asked for. */
  readonly onAnswer?: (answer: Answer) => void;
  /** Report a light theme to the child. */
  readonly light?: boolean;
  readonly history?: number;
  readonly patience?: Patience;
}

/** The model of a child's terminal: its recent output, and the screen that all of it has made. */
export class Screen implements Disposable {
  readonly output: OutputRing = new OutputRing(RING_BYTES);
  readonly modes: Modes = new Modes();
  readonly notices: Notices = new Notices();
  /** When the child last asked its terminal something, by `performance.now()`. */
  lastQueryAt = -Infinity;
  /** When the child last printed. */
  lastOutputAt = -Infinity;

  readonly #emulator: Emulator;
  readonly #scanner: EscapeScanner;
  readonly #parser: LazyParser;
  readonly #options: ScreenOptions;
  #size: Size;
  #modelAnswer = "";
  #maxCost = MAX_WAITING_COST;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(size: Size, options: ScreenOptions = {}) {
    const { history = HISTORY_LINES, patience = PATIENCE } = options;
    this.#options = options;
    this.#size = { cols: size.cols, rows: size.rows };
    this.#emulator = new Emulator(size, history);
    this.#emulator.terminal.onData((reply) => this.#modelAnswer = reply);
    this.#scanner = new EscapeScanner(
      MODE_FINALS + QUERY_FINALS,
      (start, end) => this.#inspect(start, end),
    );
    this.#parser = new LazyParser(this.#emulator, this.output, this.#scanner, history, patience);
  }

  get size(): Size {
    return this.#size;
  }

  /** How many line feeds the child has printed. */
  get lineFeeds(): number {
    return this.#scanner.lineFeeds;
  }

  /** The emulator, having parsed all output so far. Get it anew after each `await`. */
  get emulator(): Emulator {
    this.#parser.parseSome();
    return this.#emulator;
  }

  /** xterm's public view of {@linkcode emulator}, for reading only. */
  get terminal(): Terminal {
    return this.emulator.terminal;
  }

  /** The start of a character or sequence that the child has not finished printing. */
  get unfinished(): Uint8Array {
    // The start of an overlong sequence is gone, so a string that means nothing takes its rest.
    if (this.#scanner.overlong) return new TextEncoder().encode("\x1b]9999;");
    return this.output.view(this.#scanner.boundary, this.output.end).slice();
  }

  /** Takes `bytes`; only their start, if they keep the model busy for `ms`. Says how many it took. */
  write(bytes: Uint8Array, ms = Infinity): number {
    let taken = 0;
    for (let busyMs = 0; taken < bytes.length && busyMs < ms;) {
      const whole = taken === 0 && bytes.length <= PIECE_BYTES;
      const piece = whole ? bytes : bytes.subarray(taken, taken + PIECE_BYTES);
      const began = performance.now();
      taken += this.#takePiece(piece);
      if (taken < bytes.length) busyMs += performance.now() - began;
    }
    this.lastOutputAt = performance.now();
    this.#timer ??= setTimeout(() => this.#parseWhenQuiet(), QUIET_MS);
    return taken;
  }

  /** Parses what waits a piece at a time, for as long as that gains on the child. */
  async catchUp(): Promise<void> {
    for (let before = Infinity; this.#parser.waiting < before; await yieldToEventLoop()) {
      before = this.#parser.waiting;
      this.#parser.parseSome(PIECE_BYTES);
      if (this.#parser.waiting === 0) return;
    }
  }

  resize(size: Size): void {
    this.emulator.resize(size);
    this.#size = { cols: size.cols, rows: size.rows };
  }

  /** Tells the child its size, if it has asked to be told. */
  reportSize(): void {
    const { size, modes } = this;
    if (modes.isOn("?2048")) this.#options.onAnswer?.({ text: (facts) => sizeReport(size, facts) });
  }

  /** How many lines had scrolled into the history by `offset` in the output, a chunk's end. */
  scrolledAt(offset: number): number {
    return this.#parser.scrolledAt(offset);
  }

  /** The rows as text, without trailing spaces; with `scrollback`, the history before them. */
  lines({ scrollback = false } = {}): string[] {
    const { buffer: { normal, active }, rows } = this.terminal;
    const read = (grid: typeof active, from: number, length: number): string[] =>
      Array.from({ length }, (_, i) => grid.getLine(from + i)!.translateToString(true).trimEnd());
    return [...read(normal, 0, scrollback ? normal.baseY : 0), ...read(active, active.baseY, rows)];
  }

  [Symbol.dispose](): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #takePiece(piece: Uint8Array): number {
    this.output.append(piece);
    const scanned = this.#scanner.scan(piece, this.#maxCost);
    this.output.retract(piece.length - scanned);
    this.#parser.chunkScanned();
    if (this.#scanner.cost >= this.#maxCost) {
      this.#parser.parseSome();
      this.#maxCost = this.#scanner.cost + MAX_WAITING_COST;
    }
    return scanned;
  }

  #inspect(start: number, end: number): void {
    const sequence = decode(this.output.view(start, Math.min(end, start + MAX_INSPECTED_BYTES)));
    if (isQuery(sequence)) return this.#answer(sequence, end);
    if (isNotice(sequence)) return this.notices.add(end, this.output.view(start, end));
    this.modes.observe(sequence);
    if (ASKS_FOR_SIZES.test(sequence)) this.reportSize();
  }

  #answer(query: string, end: number): void {
    const { size, modes } = this;
    const { light = false, onAnswer } = this.#options;
    this.lastQueryAt = performance.now();
    this.#modelAnswer = "";
    this.#parser.parseTo(end);
    onAnswer?.(answerQuery(query, { size, modes, light, modelAnswer: this.#modelAnswer }));
  }

  #parseWhenQuiet(): void {
    const wait = this.lastOutputAt + QUIET_MS - performance.now();
    if (wait <= 0) this.#parser.parseSome(PIECE_BYTES);
    this.#timer = this.#parser.waiting > 0
      ? setTimeout(() => this.#parseWhenQuiet(), Math.max(wait, 0))
      : undefined;
  }
}
