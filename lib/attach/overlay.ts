/**
 * Follows what the person's terminal shows, to draw predicted characters on it and take them off
 * again exactly. It moves the cursor only by columns from where it is, and never saves it.
 */
import { decode } from "../bytes.ts";
import { Emulator, type Line, type Terminal } from "../terminal/emulator.ts";
import { LineEncoder } from "../terminal/line_encoder.ts";
import type { Size } from "../terminal/size.ts";

const PLAIN_PEN = "\x1b[0m", UNDERLINE = "\x1b[4m", CARET = "\x1b[0;7m ";
/** The colour in a word of a cell's attributes. */
const COLOUR = 0x3ffffff;

type Row = NonNullable<ReturnType<Terminal["buffer"]["active"]["getLine"]>>;

export interface Drawing {
  readonly draw: string;
  /** Takes the terminal from after `draw` to just how it was before. */
  readonly erase: string;
}

const NO_DRAWING: Drawing = { draw: "", erase: "" };

export class Overlay {
  readonly #emulator: Emulator;
  readonly #out: LineEncoder;

  constructor(size: Size) {
    this.#emulator = new Emulator(size, 0);
    this.#out = new LineEncoder(this.#emulator);
  }

  /** Takes all that the terminal is sent, but for the drawings. */
  follow(bytes: Uint8Array): void {
    this.#emulator.parse(bytes);
  }

  /** The text to the left of the cursor, if there is a cursor and printing there is ordinary. */
  get line(): string | undefined {
    const { core, terminal: { modes } } = this.#emulator;
    const { _parser: parser, _curAttrData: pen } = core._inputHandler;
    const { _urlId: link = 0, _ext: underline = 0 } = pen.extended ?? {};
    const drawing = modes.synchronizedOutputMode || parser.currentState !== 0;
    const unusual = modes.insertMode || modes.originMode || core._charsetService.charset ||
      link || underline & COLOUR;
    if (drawing || unusual || !this.#cursor) return undefined;
    return this.#row.translateToString(false, 0, core.buffers.active.x);
  }

  /** Draws as much of `text`, which is ASCII, as there are blank cells for at the cursor. */
  drawing(text: string): Drawing {
    const { core, terminal: { cols } } = this.#emulator;
    const { x, y, ybase, lines } = core.buffers.active;
    const previous = x > 0 ? this.#row.getCell(x - 1) : undefined;
    const ordinary = previous?.getWidth() === 1 && /^[ -~]?$/.test(previous.getChars());
    if (!ordinary || previous.isInvisible()) return NO_DRAWING;

    const caret = this.#cursor === "painted" ? 1 : 0;
    // The last column is left alone: terminals differ in where printing there puts the cursor.
    const blanks = this.#blanks(x, Math.min(x + text.length + caret, cols - 1));
    if (blanks.length <= caret) return NO_DRAWING;
    const line = lines.get(ybase + y);
    const draw = this.#encoded((out) => {
      out.pen({ fg: line._data[3 * x - 2], bg: line._data[3 * x - 1] });
      out.text(UNDERLINE + text.slice(0, blanks.length - caret) + CARET.repeat(caret) + PLAIN_PEN);
    });
    return { draw, erase: this.#erase(line, x, blanks) };
  }

  get #row(): Row {
    const { active } = this.#emulator.terminal.buffer;
    return active.getLine(active.baseY + active.cursorY)!;
  }

  /** Claude Code and Gemini CLI hide the terminal's cursor, and leave it on one that they paint. */
  get #cursor(): "shown" | "painted" | undefined {
    const { coreService, buffers } = this.#emulator.core;
    if (!coreService.isCursorHidden) return "shown";
    return this.#row.getCell(buffers.active.x)?.isInverse() ? "painted" : undefined;
  }

  /** What the cells from column `from` hold, up to `to` or the first that is not blank. */
  #blanks(from: number, to: number): string[] {
    const blanks: string[] = [];
    for (let x = from; x < to; x++) {
      const cell = this.#row.getCell(x)!;
      if (cell.getWidth() !== 1 || !/^ ?$/.test(cell.getChars())) break;
      blanks.push(cell.getChars());
    }
    return blanks;
  }

  #erase(line: Line, x: number, blanks: readonly string[]): string {
    const { _parser: parser, _curAttrData: pen } = this.#emulator.core._inputHandler;
    const back = `\x1b[${blanks.length}D`;
    return this.#encoded((out) => {
      out.text(back);
      // A space and a cell that was never written differ when text is copied or rewrapped.
      for (const [i, blank] of blanks.entries()) {
        if (blank) out.cells(line, x + i, x + i + 1);
        else {
          out.pen({ fg: 0, bg: line._data[3 * (x + i) + 2] & COLOUR });
          out.text("\x1b[X\x1b[C");
        }
      }
      out.text(back);
      // A combining mark, or a request to repeat, applies to the character printed just before.
      if (parser.precedingJoinState !== 0) {
        out.text("\b");
        out.cells(line, x - 1, x);
      }
      out.pen(pen);
    });
  }

  /** What `write` makes, for a terminal whose pen may be any. */
  #encoded(write: (out: LineEncoder) => void): string {
    const out = this.#out;
    out.pen();
    out.take();
    write(out);
    return PLAIN_PEN + decode(out.take());
  }
}
