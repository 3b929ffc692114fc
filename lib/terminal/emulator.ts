/**
 * xterm.js, parsing synchronously. This file names every internal of it that relaykit uses: its
 * public API has no saved cursor, scroll region or charset, and is too slow for reading history.
 */
import "./unpooled_buffers.ts";
import { UnicodeGraphemesAddon } from "@xterm/addon-unicode-graphemes";
// @ts-types="npm:@xterm/headless@6.0.0"
import { Terminal } from "@xterm/headless";
import { Links } from "./links.ts";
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
}

export type Charset = Readonly<Record<string, string>> | undefined;

/** The normal or the alternate screen. Its first `ybase` lines are history. */
export interface Grid {
  readonly lines: { get(index: number): Line; onTrim(listener: (count: number) => void): unknown };
  readonly ybase: number;
  readonly x: number;
  readonly y: number;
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
    readonly active: Grid;
    onBufferActivate(listener: () => void): unknown;
  };
  readonly _inputHandler: {
    parse(bytes: Uint8Array): void;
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
  readonly coreService: { readonly isCursorHidden: boolean };
  readonly _charsetService: {
    readonly charset: Charset;
    readonly glevel: number;
    readonly _charsets: readonly Charset[];
  };
  readonly _oscLinkService: Links;
}

export class Emulator {
  readonly terminal: Terminal;
  readonly core: Core;
  /** Lines that have left the top of the history. */
  #forgotten = 0;
  #scrolled = 0;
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
    return scrollTop === 0 && scrollBottom === this.terminal.rows - 1 &&
      this.core._inputHandler._parser.currentState === 0;
  }

  parse(bytes: Uint8Array): void {
    try {
      this.core._inputHandler.parse(bytes);
    } catch {
      // A fault in xterm.js costs the model the rest of this chunk, and must not cost the session.
      this.core._inputHandler._parser.reset();
    }
    this.#scrolled = this.scrolled;
  }

  /** Counts lines that would have gone through the history, had they been parsed. */
  countSkipped(lines: number): void {
    if (this.core.buffers.active === this.core.buffers.normal) this.#forgotten += lines;
  }

  resize({ cols, rows }: Size): void {
    const { normal } = this.core.buffers;
    const [before, savedY] = [this.scrolled, normal.savedY];
    this.#resizing = true;
    normal.savedY = savedY;
    this.terminal.resize(cols, this.terminal.rows);
    // Rewrapping makes no line new.
    this.#forgotten += before - this.scrolled;
    this.terminal.resize(cols, rows);
    const movedY = normal.savedY;
    this.#resizing = false;
    normal.savedY = movedY;
  }

  /** Changes the sequences that would hang xterm.js or make it throw into ones that do the same. */
  #guardParser(): void {
    const { core, terminal } = this;
    const parser = core._inputHandler._parser;
    for (const final of REPEATING_FINALS) {
      parser.registerCsiHandler({ final }, ({ params }) => {
        params[0] = Math.min(params[0], MAX_SIDE);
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
