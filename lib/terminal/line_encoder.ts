/** Turns the emulator's rows back into text and escape sequences. */
import type { Emulator, ExtendedPen, Line, Pen } from "./emulator.ts";

// The layout of a cell's three words, from xterm.js.
const CODE_POINT = 0x1fffff, COMBINED = 0x200000, HAS_TEXT = 0x3fffff, WIDTH_SHIFT = 22;
const COLOUR = 0x3ffffff, COLOUR_KIND = 0x3000000, BASIC = 0x1000000, INDEXED = 0x2000000;
const UNDERLINE = 0x10000000, HAS_EXTENDED = 0x10000000;
const FG_STYLES = [[0x8000000, 1], [0x20000000, 5], [0x4000000, 7], [1 << 30, 8], [1 << 31, 9]];
const BG_STYLES = [[0x8000000, 2], [0x4000000, 3], [1 << 30, 53]];
/** Terminals disagree about the width of emoji, which start here. */
const FIRST_EMOJI = 0x1f000;

function colourParameters(word: number, base: 30 | 40 | 50): string {
  const [kind, index] = [word & COLOUR_KIND, word & 0xff];
  if (kind === 0) return "";
  if (kind === BASIC) return `;${base + (index & 7) + (index & 8 ? 60 : 0)}`;
  // Underline colours are newer than the rest, and terminals that lack them skip the colon form.
  const parts = kind === INDEXED ? [5, index] : [2, word >> 16 & 0xff, word >> 8 & 0xff, index];
  return base === 50
    ? `;58:${parts.join(":").replace(/^2:/, "2::")}`
    : `;${base + 8};${parts.join(";")}`;
}

function sgr(fg: number, bg: number, extended: number): string {
  let parameters = "0";
  for (const [bit, code] of FG_STYLES) if (fg & bit) parameters += `;${code}`;
  for (const [bit, code] of BG_STYLES) if (bg & bit) parameters += `;${code}`;
  const underline = extended >> 26 & 7;
  if (fg & UNDERLINE) parameters += underline > 1 ? `;4:${underline}` : ";4";
  return `\x1b[${parameters}${colourParameters(fg, 30)}${colourParameters(bg, 40)}` +
    `${colourParameters(extended, 50)}m`;
}

/** How to end a row. */
export interface RowOptions {
  /** Cut the row after this many columns. */
  readonly cols?: number;
  /** The row that this one wraps into, if it should be left to wrap by itself. */
  readonly wrapsInto?: Line;
  /** The row is on a screen of known width, so columns may be given after doubtful characters. */
  readonly placed?: boolean;
}

/** Collects output for a terminal whose pen starts plain, and keeps track of that pen. */
export class LineEncoder {
  #bytes = new Uint8Array(1 << 14);
  #length = 0;
  #fg = 0;
  #bg = 0;
  #extended = 0;
  #link = 0;
  readonly #utf8 = new TextEncoder();
  /** By `fg`, the sequences of pens that have nothing else: most text has few of them. */
  readonly #simplePens = new Map<number, string>();

  constructor(private readonly emulator: Emulator) {}

  get length(): number {
    return this.#length;
  }

  /** Hands over what has been collected. */
  take(): Uint8Array {
    const taken = this.#bytes.slice(0, this.#length);
    this.#length = 0;
    return taken;
  }

  text(text: string): void {
    const bytes = this.#reserve(3 * text.length);
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code < 0x80) bytes[this.#length++] = code;
      else {
        this.#length += this.#utf8.encodeInto(text.slice(i), bytes.subarray(this.#length)).written;
        return;
      }
    }
  }

  /** Switches to `pen`, or to the plain one. */
  pen(pen: Pen = { fg: 0, bg: 0 }): void {
    this.#switchPen(pen.fg >>> 0, pen.bg >>> 0, pen.bg & HAS_EXTENDED ? pen.extended : undefined);
  }

  /** Prints the cells of `line` from column `from` up to `to`. */
  cells(line: Line, from: number, to: number, placed = false): void {
    const data = line._data;
    for (let x = from; x < to;) {
      // An empty cell shows only its background, whatever pen it was left with.
      const content = data[3 * x], filled = content & HAS_TEXT;
      const fg = filled && data[3 * x + 1],
        bg = filled ? data[3 * x + 2] : data[3 * x + 2] & COLOUR;
      if (fg !== this.#fg || bg !== this.#bg || bg & HAS_EXTENDED) {
        this.#switchPen(fg, bg, bg & HAS_EXTENDED ? line._extendedAttrs[x] : undefined);
      }
      const code = content & HAS_TEXT, width = content >>> WIDTH_SHIFT || 1;
      if (code < 0x80 || x + width > to) {
        this.#reserve(1)[this.#length++] = code < 0x80 && code || 0x20;
        x++;
        continue;
      }
      this.text(code & COMBINED ? line._combined[x] : String.fromCodePoint(code & CODE_POINT));
      x += width;
      if (placed && code >= FIRST_EMOJI && x < to) this.text(`\x1b[${x + 1}G`);
    }
  }

  /** Prints `line` into an empty row, from its first column. */
  row(line: Line, { cols = line.length, wrapsInto, placed }: RowOptions = {}): void {
    const data = line._data;
    const width = Math.min(cols, line.length);
    if (wrapsInto) {
      const gap = !(data[3 * width - 3] & HAS_TEXT) && cellStart(line, width - 1) === width - 1 &&
        wrapsInto._data[0] >>> WIDTH_SHIFT === 2 &&
        !((data[3 * width - 1] ^ wrapsInto._data[2]) & COLOUR);
      return this.cells(line, 0, gap ? width - 1 : width, placed);
    }
    const erased = data[3 * width - 1] & COLOUR;
    let end = width;
    while (end > 0 && !(data[3 * end - 3] & HAS_TEXT) && (data[3 * end - 1] & COLOUR) === erased) {
      end--;
    }
    if (end > 0 && end < width && data[3 * end - 3] >>> WIDTH_SHIFT === 2) end++;
    // A row that the one above wraps into exists only once something is printed in it.
    if (line.isWrapped) end ||= 1;
    this.cells(line, 0, end, placed);
    // Wrapping at the bottom fills the new row with the pen's background, so that too is erased.
    if (end < width && (erased || line.isWrapped)) {
      this.#switchPen(0, erased, undefined);
      this.text("\x1b[K");
    }
    this.pen();
  }

  #switchPen(fg: number, bg: number, extendedPen: ExtendedPen | undefined): void {
    const extended = extendedPen?._ext ?? 0, link = extendedPen?._urlId ?? 0;
    if (fg !== this.#fg || bg !== this.#bg || extended !== this.#extended) {
      let sequence = bg || extended ? sgr(fg, bg, extended) : this.#simplePens.get(fg);
      if (!sequence) this.#simplePens.set(fg, sequence = sgr(fg, 0, 0));
      this.text(sequence);
    }
    if (link !== this.#link) {
      const { id, uri = "" } = this.emulator.core._oscLinkService.getLinkData(link) ?? {};
      this.text(`\x1b]8;${id ? `id=${id}` : ""};${uri}\x1b\\`);
    }
    this.#fg = fg;
    this.#bg = bg;
    this.#extended = extended;
    this.#link = link;
  }

  #reserve(count: number): Uint8Array {
    if (this.#length + count > this.#bytes.length) {
      const larger = new Uint8Array(2 * (this.#length + count));
      larger.set(this.#bytes);
      this.#bytes = larger;
    }
    return this.#bytes;
  }
}

/** The column at which the character that covers column `x` starts. */
export function cellStart(line: Line, x: number): number {
  return x > 0 && line._data[3 * x - 3] >>> WIDTH_SHIFT === 2 ? x - 1 : x;
}
