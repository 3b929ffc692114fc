/**
 * Finds the escape sequences in a child's output, ten times faster than a terminal parses them.
 * It follows the states of the DEC parser, so that it and a terminal agree on where each one ends.
 */
import { endOfPlainRun } from "./plain_run.ts";

/** A sequence longer than this, such as an image, is passed on in parts and never inspected. */
export const MAX_SEQUENCE_BYTES = 1 << 20;

const ESC = 0x1b, BEL = 0x07, CAN = 0x18, SUB = 0x1a;
const BACKSLASH = 0x5c, CSI_OPENER = 0x5b, OSC_OPENER = 0x5d, SGR_FINAL = 0x6d;
/** DCS, SOS, PM and APC, which run until the string terminator. */
const STRING_OPENERS = [0x50, 0x58, 0x5e, 0x5f];

/**
 * What a sequence may cost a screen model, by its final byte. These erase, scroll, switch screens
 * or repeat, so a few bytes can touch every cell. Of several full resets only the last is parsed.
 */
const COSTS = new Uint8Array(256);
for (const final of "@IJLMSTZbh}~8") COSTS[final.charCodeAt(0)] = 16;
const RESET_FINAL = 0x63;
COSTS[RESET_FINAL] = 1;

const GROUND = 0, ESCAPE = 1, INTERMEDIATE = 2, CSI = 3, OSC = 4, STRING = 5, STRING_ESCAPE = 6;

/** How many of the three bytes in `tail` begin a UTF-8 character that is not complete yet. */
function unfinishedBytes(tail: number): number {
  for (let count = 1; count <= 3; count++, tail >>= 8) {
    const byte = tail & 0xff;
    if (byte < 0x80) return 0;
    if (byte >= 0xc0) return count < (byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2) ? count : 0;
  }
  return 0;
}

/** Scans a stream that arrives in chunks cut anywhere. All positions are offsets in the stream. */
export class EscapeScanner {
  /** The end of the last whole character or sequence. */
  boundary = 0;
  /** From here on the stream is plain: only text, tabs, line ends and colours (SGR). */
  plainSince = 0;
  /** How many line feeds there have been. */
  lineFeeds = 0;
  /** The sum of what the sequences so far may cost a screen model. */
  cost = 0;
  /** The start of the last full reset, `ESC c`. */
  lastResetAt = 0;

  readonly #wanted = new Uint8Array(128);
  readonly #visit: (start: number, end: number) => void;
  #state = GROUND;
  #start = 0;
  #onlyDigits = true;
  #offset = 0;
  #tail = 0;

  /** `visit` gets each CSI sequence that ends in one of `finals`, every other sequence, and bells. */
  constructor(finals: string, visit: (start: number, end: number) => void) {
    for (const final of finals) this.#wanted[final.charCodeAt(0)] = 1;
    this.#visit = visit;
  }

  /** Whether the boundary lies inside a sequence that was too long to hold back. */
  get overlong(): boolean {
    return this.#state !== GROUND && this.boundary > this.#start;
  }

  /** Scans `chunk`, but stops once {@linkcode cost} reaches `maxCost`. Gives the bytes scanned. */
  scan(chunk: Uint8Array, maxCost = Infinity): number {
    let i = 0;
    for (; i < chunk.length && this.cost < maxCost; i++) {
      if (this.#state === GROUND) i = endOfPlainRun(chunk, i, this);
      if (i < chunk.length) this.#step(chunk[i], this.#offset + i);
    }
    const length = Math.min(i, chunk.length);
    for (let i = Math.max(length - 3, 0); i < length; i++) {
      this.#tail = (this.#tail << 8 | chunk[i]) & 0xffffff;
    }
    this.#offset += length;
    const holding = this.#state !== GROUND && this.#offset - this.#start <= MAX_SEQUENCE_BYTES;
    this.boundary = holding ? this.#start : this.#offset - unfinishedBytes(this.#tail);
    if (this.overlong) this.plainSince = this.#offset;
    return length;
  }

  #step(byte: number, at: number): void {
    const state = this.#state;
    if (state === STRING_ESCAPE) return this.#afterStringEscape(byte, at);
    if (byte === ESC) {
      if (state === OSC || state === STRING) this.#state = STRING_ESCAPE;
      else this.#begin(at);
    } else if (state === GROUND && byte === BEL) {
      this.#start = at;
      this.#finish(at, true);
    } else if (state === GROUND || byte === CAN || byte === SUB) this.#finish(at, false);
    else if (state === CSI) this.#inCsi(byte, at);
    else if (state === OSC || state === STRING) {
      if (state === OSC && byte === BEL) this.#finish(at, true);
    } else this.#inEscape(byte, at);
  }

  #begin(at: number): void {
    if (this.#state !== GROUND) this.plainSince = at;
    this.#state = ESCAPE;
    this.#start = at;
    this.#onlyDigits = true;
  }

  #inEscape(byte: number, at: number): void {
    const opening = this.#state === ESCAPE;
    if (byte < 0x20 || byte === 0x7f) this.#onlyDigits = false;
    else if (byte < 0x30) this.#state = INTERMEDIATE;
    else if (opening && byte === CSI_OPENER) this.#state = CSI;
    else if (opening && byte === OSC_OPENER) this.#state = OSC;
    else if (opening && STRING_OPENERS.includes(byte)) this.#state = STRING;
    else {
      if (byte === RESET_FINAL && at === this.#start + 1) this.lastResetAt = this.#start;
      this.cost += COSTS[byte];
      this.#finish(at, byte < 0x80);
    }
  }

  #inCsi(byte: number, at: number): void {
    if (byte >= 0x30 && byte <= 0x3b) return;
    if (byte < 0x40 || byte === 0x7f) this.#onlyDigits = false;
    else if (byte === SGR_FINAL && this.#onlyDigits) this.#state = GROUND;
    else {
      this.cost += COSTS[byte];
      this.#finish(at, byte < 0x80 && this.#wanted[byte] === 1);
    }
  }

  /** ESC ends a string. With a backslash it is the terminator, else it opens the next sequence. */
  #afterStringEscape(byte: number, at: number): void {
    if (byte === BACKSLASH) return this.#finish(at, true);
    this.#finish(at - 2, true);
    this.#begin(at - 1);
    this.#step(byte, at);
  }

  #finish(last: number, report: boolean): void {
    this.#state = GROUND;
    this.plainSince = last + 1;
    if (report && last - this.#start < MAX_SEQUENCE_BYTES) this.#visit(this.#start, last + 1);
  }
}
