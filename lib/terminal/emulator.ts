/**
 * xterm.js, parsing synchronously. This file names every internal of it that relaykit uses: its
 * public API has no saved cursor, scroll region or charset, and is too slow for reading history.
 */
import "./unpooled_buffers.ts";
import { Terminal, UnicodeGraphemesAddon } from "../deps/xterm.ts";
import { limitClusters } from "./clusters.ts";
import { limitGarbage } from "./garbage.ts";
import { Links } from "./links.ts";
import { type Place, placeOf, rowOf } from "./rewrap.ts";
import { MAX_SIDE, type Size } from "./size.ts";

export type { Terminal };

/** The sequences that xterm.js carries out as many times as they say, be that two billion. */
const REPEATING_FINALS = "ILMSTZb";

/** Underline style and colour, and the hyperlink. */
export interface ExtendedPen {
  readonly _ext: number;
  readonly _urlId: number;
}

/** Colours and styles, packed as in a cell. */
export interface Pen {
  readonly fg: number;
  readonly bg: number;
  readonly extended?: ExtendedPen;
}

/** A row: three words a cell (content, fg, bg), and the rare things that do not fit in them. */
export interface Line {
  readonly length: number;
  readonly isWrapped: boolean;
  readonly _data: Uint32Array;
  readonly _combined: Readonly<Record<number, string>>;
  readonly _extendedAttrs: Readonly<Record<number, ExtendedPen | undefined>>;
  clone(): Line;
  getTrimmedLength(): number;
  getString(x: number): string;
  getWidth(x: number): number;
  setCellFromCodepoint(x: number, code: number, width: number, pen: Pen): void;
}

export type Charset = Readonly<Record<string, string>> | undefined;

/** The normal or the alternate screen. Its first `ybase` lines are history. */
export interface Grid {
  readonly lines: {
    readonly length: number;
    maxLength: number;
    readonly isFull: boolean;
    get(index: number): Line;
    push(line: Line): void;
    onTrim(listener: (count: number) => void): unknown;
  };
  getBlankLine(): Line;
  ybase: number;
  ydisp: number;
  readonly x: number;
  y: number;
  readonly scrollTop: number;
  readonly scrollBottom: number;
  readonly tabs: Readonly<Record<number, boolean | undefined>>;
  readonly savedX: number;
  savedY: number;
  readonly savedCurAttrData: Pen;
  readonly savedCharset: Charset;
}

interface Core {
  readonly buffers: {
    readonly normal: Grid;
    readonly alt: Grid;
    readonly active: Grid;
    onBufferActivate(listener: () => void): unknown;
  };
  readonly _inputHandler: {
    parse(bytes: Uint8Array): void;
    print(codes: Uint32Array, start: number, end: number): void;
    readonly _curAttrData: Pen;
    readonly _parser: {
      readonly currentState: number;
      readonly precedingJoinState: number;
      reset(): void;
      /** A handler that returns false leaves the sequence to xterm's own. */
      registerCsiHandler(
        id: { prefix?: string; final: string },
        handler: (sequence: { params: Int32Array }) => boolean,
      ): unknown;
    };
  };
  readonly coreService: {
    readonly isCursorHidden: boolean;
    readonly decPrivateModes: { readonly wraparound: boolean };
  };
  readonly _charsetService: {
    readonly charset: Charset;
    readonly glevel: number;
    readonly _charsets: readonly Charset[];
  };
  readonly _oscLinkService: Links;
}

/** A line whose number is kept up to date. */
export interface Followed extends Disposable {
  line: number;
}

export class Emulator {
  readonly terminal: Terminal;
  readonly core: Core;
  /** Lines that have left the top of the history. */
  #forgotten = 0;
  #scrolled = 0;
  #skips = 0;
  readonly #followed = new Set<Followed>();
  #watched: Grid | undefined;
  #resizing = false;

  constructor(size: Size, history: number) {
    this.terminal = new Terminal({
      ...size,
      scrollback: history,
      allowProposedApi: true,
      logLevel: "off",
    });
    this.terminal.loadAddon(new UnicodeGraphemesAddon());
    this.core = (this.terminal as unknown as { _core: Core })._core;
    Object.assign(this.core._oscLinkService, new Links());
    this.core.buffers.onBufferActivate(() => this.#watchNormalGrid());
    this.#watchNormalGrid();
    this.#guardParser();
    this.#guardWideCharacters();
    limitClusters(this.core.buffers.normal.getBlankLine());
  }

  /** How many lines have ever scrolled into the history. Lines are numbered by this count. */
  get scrolled(): number {
    return this.#forgotten + this.core.buffers.normal.ybase;
  }

  /** The number of the oldest line that is still kept. */
  get oldestLine(): number {
    return this.#forgotten;
  }

  /** Whether lines that scroll off the screen are all that printing can do to it. */
  get scrollsWhole(): boolean {
    const { scrollTop, scrollBottom } = this.core.buffers.active;
    return scrollTop === 0 && scrollBottom === this.terminal.rows - 1 && this.isBetweenSequences;
  }

  get isBetweenSequences(): boolean {
    return this.core._inputHandler._parser.currentState === 0;
  }

  /** Whether any row of the screen carries on the one above it. */
  get hasWrappedRows(): boolean {
    const { lines, ybase } = this.core.buffers.active;
    for (let y = 0; y < this.terminal.rows; y++) if (lines.get(ybase + y).isWrapped) return true;
    return false;
  }

  parse(bytes: Uint8Array): void {
    try {
      this.core._inputHandler.parse(bytes);
    } catch {
      // A fault in xterm.js costs the model the rest of this chunk, and must not cost the session.
      this.core._inputHandler._parser.reset();
    }
    this.#scrolled = this.scrolled;
    limitGarbage(bytes.length);
  }

  /** Counts lines that would have gone through the history, had they been parsed. */
  countSkipped(lines: number): void {
    if (this.core.buffers.active !== this.core.buffers.normal) return;
    this.#forgotten += lines;
    this.#skips++;
  }

  /** Goes up at each skip, which puts the lines kept under wrong numbers until all is parsed. */
  get skips(): number {
    return this.#skips;
  }

  /** The number of the line that the cursor of the normal screen is on. */
  get cursorLine(): number {
    return this.scrolled + this.core.buffers.normal.y;
  }

  /** Keeps the number of a `line` true through resizes, until disposed. */
  follow(line: number): Followed {
    const followed = { line, [Symbol.dispose]: () => void this.#followed.delete(followed) };
    this.#followed.add(followed);
    return followed;
  }

  /**
   * The screen's top line keeps its number, and no line comes back from the history: clients have
   * those in their scrollback, and would get them twice.
   */
  resize({ cols, rows }: Size): void {
    const { normal } = this.core.buffers;
    const place = (line: number): Place =>
      placeOf(normal, this.terminal.cols, line - this.#forgotten);
    const [topLine, top, savedY] = [this.scrolled, place(this.scrolled), normal.savedY];
    const places = [...this.#followed].map((followed) => [followed, place(followed.line)] as const);
    this.#resizing = true;
    normal.savedY = savedY;
    this.terminal.resize(cols, rows);
    this.#mendGrids(rows);
    const movedY = normal.savedY;
    this.#resizing = false;
    normal.savedY = movedY;

    this.#forgotten = topLine - rowOf(normal, cols, top);
    for (const [followed, place] of places) {
      followed.line = this.#forgotten + rowOf(normal, cols, place);
    }
    this.scrollTo(topLine);
  }

  /** Moves the lines before `line` from the normal screen to the history, as far as the cursor. */
  scrollTo(line: number): void {
    const { normal } = this.core.buffers;
    while (this.scrolled < line && normal.y > 0) {
      const savedRow = normal.savedY - normal.ybase;
      if (!normal.lines.isFull) normal.ydisp = ++normal.ybase;
      normal.lines.push(normal.getBlankLine());
      normal.y--;
      normal.savedY = normal.ybase + Math.max(savedRow - 1, 0);
    }
    this.#scrolled = this.scrolled;
  }

  /** Puts right what a resize by xterm.js leaves wrong. */
  #mendGrids(rows: number): void {
    const { normal, alt } = this.core.buffers;
    // An alternate screen that is not in use keeps room for its old rows, which becomes a history.
    alt.lines.maxLength = rows;
    // Rewrapping counts lines into a history that has no room for them.
    normal.ydisp = normal.ybase = Math.min(normal.ybase, normal.lines.length - rows);
  }

  /** Changes the sequences that would hang xterm.js or make it throw into ones that do the same. */
  #guardParser(): void {
    const { core, terminal } = this;
    const parser = core._inputHandler._parser;
    for (const final of REPEATING_FINALS) {
      parser.registerCsiHandler({ final }, ({ params }) => {
        params[0] = Math.min(params[0], this.#mostRepeats(final));
        return false;
      });
    }
    for (const prefix of [undefined, "?"]) {
      parser.registerCsiHandler({ prefix, final: "J" }, ({ params }) => {
        const { x, y } = core.buffers.active;
        if (params[0] === 1 && x >= terminal.cols - 1 && y === terminal.rows - 1) params[0] = 2;
        return false;
      });
    }
  }

  /**
   * With wrapping off, text at the right edge can overwrite half of a wide character. xterm.js
   * erases the other half only if the cursor is on it as a run of text begins, so the screen would
   * depend on how the output was cut. What may reach the edge is therefore printed one at a time,
   * and such a half is erased at once.
   */
  #guardWideCharacters(): void {
    const { _inputHandler: handler, coreService, buffers } = this.core;
    const print = handler.print.bind(handler);
    handler.print = (codes, start, end): void => {
      if (coreService.decPrivateModes.wraparound) return print(codes, start, end);
      for (let at = start; at < end;) {
        const sureToFit = Math.max(1, (this.terminal.cols - buffers.active.x) >> 1);
        print(codes, at, at = Math.min(at + sureToFit, end));
        const { lines, ybase, y } = buffers.active;
        const [line, last] = [lines.get(ybase + y), this.terminal.cols - 1];
        if (line.getWidth(last - 1) === 2 && line.getWidth(last) !== 0) {
          line.setCellFromCodepoint(last - 1, 0, 1, handler._curAttrData);
        }
      }
    };
  }

  #mostRepeats(final: string): number {
    if ("LMST".includes(final)) return this.terminal.rows;
    if (final !== "b") return MAX_SIDE;
    const { x, y, ybase, lines } = this.core.buffers.active;
    const line = lines.get(ybase + y);
    const length = Math.max(line.getString(x - 1).length, x > 1 ? line.getString(x - 2).length : 0);
    return Math.ceil(MAX_SIDE / Math.max(length, 1));
  }

  /** A full reset replaces the grid, so this runs again after one. */
  #watchNormalGrid(): void {
    const grid = this.core.buffers.normal;
    if (grid === this.#watched) return;
    this.#watched = grid;
    this.#forgotten = this.#scrolled;
    grid.lines.onTrim((count) => this.#forgotten += count);
    // xterm.js lets a saved cursor scroll away with its line. Other terminals keep its row, and
    // follow the line only through a resize.
    let row = 0;
    const base = (): number => this.#resizing ? 0 : grid.ybase;
    Object.defineProperty(grid, "savedY", {
      get: (): number => row + base(),
      set: (y: number): number => row = y - base(),
    });
  }
}
