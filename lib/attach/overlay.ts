/**
 * Follows what the person's terminal shows, to draw predicted characters on it and take them off
 * again exactly. It moves the cursor only by columns from where it is, and never saves it.
 */
import { decode } from "../bytes.ts";
import { Emulator, type Line } from "../terminal/emulator.ts";
import { LineEncoder } from "../terminal/line_encoder.ts";
import type { Size } from "../terminal/size.ts";

const PLAIN_PEN = "\x1b[0m", UNDERLINE = "\x1b[4m";
/** The colour in a word of a cell's attributes. */
const COLOUR = 0x3ffffff;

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
    const { core, terminal: { modes, buffer: { active } } } = this.#emulator;
    const { _parser: parser, _curAttrData: pen } = core._inputHandler;
    const { isCursorHidden } = (core as unknown as { coreService: { isCursorHidden: boolean } })
      .coreService;
    const { _urlId: link = 0, _ext: underline = 0 } = pen.extended ?? {};
    const unusual = isCursorHidden || modes.synchronizedOutputMode || modes.insertMode ||
      core._charsetService.charset || parser.currentState !== 0 || link || underline & COLOUR;
    if (unusual) return undefined;
    return active.getLine(active.baseY + active.cursorY)!
      .translateToString(false, 0, active.cursorX);
  }

  /** Draws as much of `text`, which is ASCII, as there are blank cells for at the cursor. */
  drawing(text: string): Drawing {
    const { core, terminal: { cols, buffer: { active } } } = this.#emulator;
    const { x, y, ybase, lines } = core.buffers.active;
    const row = active.getLine(ybase + y)!;
    const previous = x > 0 ? row.getCell(x - 1) : undefined;
    if (!previous || previous.isInvisible() || !/^[ -~]?$/.test(previous.getChars())) {
      return NO_DRAWING;
    }
    // The last column is left alone: terminals differ in where printing there puts the cursor.
    const blanks: string[] = [];
    for (let at = x; blanks.length < text.length && at < cols - 1; at++) {
      const cell = row.getCell(at)!;
      if (cell.getWidth() !== 1 || !/^ ?$/.test(cell.getChars())) break;
      blanks.push(cell.getChars());
    }
    if (blanks.length === 0 || previous.getWidth() !== 1) return NO_DRAWING;
    const line = lines.get(ybase + y);
    return {
      draw: this.#draw(line, x, text.slice(0, blanks.length)),
      erase: this.#erase(line, x, blanks),
    };
  }

  /** In the colours of the character before. */
  #draw({ _data: cells }: Line, x: number, text: string): string {
    return this.#encoded((out) => {
      out.pen({ fg: cells[3 * x - 2], bg: cells[3 * x - 1] });
      out.text(UNDERLINE + text + PLAIN_PEN);
    });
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
