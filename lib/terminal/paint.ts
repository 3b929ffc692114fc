/** Snapshots: the bytes that make another terminal show what the screen model shows. */
import { concat, decode, encode } from "../bytes.ts";
import { placeCursor, saveCursor } from "./cursor_state.ts";
import type { Emulator, Grid, Line } from "./emulator.ts";
import { LineEncoder } from "./line_encoder.ts";
import type { Screen } from "./screen.ts";
import { BEGIN_UPDATE, END_UPDATE, moveTo, PLAIN_PRINTING, scrollRegion } from "./sequences.ts";
import type { Size } from "./size.ts";

/** History is encoded this much at a time, under 1 ms of work, so that others can be served. */
export const HISTORY_PIECE_BYTES = 16 << 10;
const TAB_WIDTH = 8;
/** Stands in a client's history where lines are missing. */
export const GAP_LINE = "\x1b[7m[relaykit: output was skipped here]\x1b[0m\r\n";

/** What a terminal already has of a session. */
export interface Seen {
  /** How many lines of history have gone to its scrollback. */
  readonly scrolled: number;
  /** Its settings, if it has had nothing but paints since they were made. */
  readonly settings?: string;
  /** The line at the top of its screen, if that is not the next one, as in a cropped window. */
  readonly top?: number;
}

export interface Paint {
  /** The place in the output that it shows. */
  readonly offset: number;
  /** How many of the terminal's rows it fills. */
  readonly rows: number;
  /** Whether the terminal can take the child's own bytes from `offset` on. */
  readonly live: boolean;
  readonly seen: Seen;
  /** The rows that the crop hides above the window, which a client that leaves is still owed. */
  readonly above: string[];
  /** The screen is fixed when the paint is made; history is encoded as these are drawn. */
  readonly pieces: Iterable<Uint8Array>;
}

/** Whether a child's bytes, meant for `size`, come out right in `view`. */
export function fits(size: Size, view: Size): boolean {
  return view.cols === size.cols && view.rows >= size.rows;
}

/**
 * Paints `screen` into `view`, cropped round the cursor if it must be. History that the terminal
 * has not `seen` goes to its own scrollback. So does what a terminal new to the session showed.
 * Without `history`, that is left for the next paint. Lines that it is owed, and that the history
 * has had no room for, are replaced by a note.
 */
export function paint(
  screen: Screen,
  view: Size = screen.size,
  seen?: Seen,
  history = true,
): Paint {
  const { emulator, modes, size } = screen;
  const { normal, active } = emulator.core.buffers;
  const { skips } = emulator;
  const live = fits(size, view);
  const area = { cols: Math.min(view.cols, size.cols), rows: Math.min(view.rows, size.rows) };
  const from = Math.max(seen?.scrolled ?? -Infinity, emulator.oldestLine);
  const top = emulator.scrolled + firstRow(normal, area.rows);
  const to = history ? emulator.scrolled : from;
  const settings = modes.apply() + modes.applyKeyboard("normal") +
    (active === normal ? "" : `\x1b[?1049h${modes.applyKeyboard("alternate")}`);
  const keepSettings = settings === seen?.settings && (active === normal || from >= to);

  const head = BEGIN_UPDATE + (seen ? "" : `\r${"\n".repeat(view.rows - 1)}`) +
    (seen && !keepSettings ? modes.undoFromAnywhere() : "") + PLAIN_PRINTING + emptyRows(area.rows);
  const out = new LineEncoder(emulator);
  if (keepSettings) writeGrid(out, active, area, live);
  else {
    writeGrid(out, normal, area, live);
    out.text(modes.applyKeyboard("normal"));
    if (active !== normal) {
      writeTabs(out, normal, size.cols);
      saveCursor(out, normal, size.rows, "\x1b[?1049h");
      out.text(modes.applyKeyboard("alternate") + emptyRows(area.rows));
      writeGrid(out, active, area, live);
    }
    out.text(modes.apply() + PLAIN_PRINTING);
  }
  if (live) {
    writeTabs(out, active, size.cols);
    out.text(END_UPDATE);
    placeCursor(out, emulator);
  } else {
    const x = Math.min(active.x, area.cols - 1);
    out.text(moveTo(x, active.y - firstRow(active, area.rows)) + END_UPDATE);
  }

  const wrapsInto = live ? wrapped(normal.lines.get(normal.ybase))?.clone() : undefined;
  const rest = concat([out.take(), live ? screen.unfinished : new Uint8Array()]);
  return {
    offset: screen.output.end,
    rows: area.rows,
    live,
    above: active === normal ? rowsAbove(emulator, firstRow(normal, area.rows), area.cols) : [],
    seen: { scrolled: Math.max(to, seen?.scrolled ?? to), ...live ? {} : { settings, top } },
    pieces: (function* (): Generator<Uint8Array> {
      yield encode(head);
      yield* historyPieces(emulator, skips, seen?.scrolled ?? from, to, wrapsInto);
      yield rest;
    })(),
  };
}

/** The screen as lines of text with their colours; with `scrollback`, the history before them. */
export function colouredLines(screen: Screen, scrollback: boolean): string[] {
  const { emulator, size } = screen;
  const { normal, active } = emulator.core.buffers;
  const out = new LineEncoder(emulator);
  const read = (grid: Grid, from: number, length: number): string[] =>
    Array.from({ length }, (_, i) => {
      out.row(grid.lines.get(from + i));
      return decode(out.take());
    });
  return [
    ...read(normal, 0, scrollback ? normal.ybase : 0),
    ...read(active, active.ybase, size.rows),
  ];
}

function rowsAbove(emulator: Emulator, count: number, cols: number): string[] {
  const { lines, ybase } = emulator.core.buffers.normal;
  const out = new LineEncoder(emulator);
  return Array.from({ length: count }, (_, y) => {
    out.row(lines.get(ybase + y), { cols });
    out.pen();
    return decode(out.take());
  });
}

function wrapped(line: Line): Line | undefined {
  return line.isWrapped ? line : undefined;
}

/** Erases row by row: tmux and others copy the screen to their history when it is cleared whole. */
function emptyRows(rows: number): string {
  return `${scrollRegion(0, rows - 1)}\x1b[H\x1b[2K${"\x1b[B\x1b[2K".repeat(rows - 1)}\x1b[H`;
}

function firstRow(grid: Grid, rows: number): number {
  return Math.max(grid.y - rows + 1, 0);
}

/** Prints the rows one after another, so that they push whatever is above into the scrollback. */
function writeGrid(out: LineEncoder, grid: Grid, area: Size, live: boolean): void {
  const top = grid.ybase + firstRow(grid, area.rows);
  for (let y = 0; y < area.rows; y++) {
    const last = y === area.rows - 1;
    const wrapsInto = live && !last ? wrapped(grid.lines.get(top + y + 1)) : undefined;
    out.row(grid.lines.get(top + y), { cols: area.cols, wrapsInto, placed: true });
    if (!wrapsInto && !last) out.text("\r\n");
  }
}

function* historyPieces(
  emulator: Emulator,
  skipsAtPaint: number,
  from: number,
  to: number,
  afterLast: Line | undefined,
): Generator<Uint8Array> {
  const out = new LineEncoder(emulator);
  // Between pieces the child goes on printing, and the oldest lines may be forgotten.
  for (let n = from; n < Math.min(to, emulator.scrolled); n++) {
    const { lines } = emulator.core.buffers.normal;
    // The parser skips only when more than a history's worth of newer lines waits.
    const hasSkipped = emulator.skips > skipsAtPaint;
    if (hasSkipped || n < emulator.oldestLine) {
      out.pen();
      // If the history is not full, it was the child that erased them.
      if (hasSkipped || lines.isFull) out.text(GAP_LINE);
      if (hasSkipped) break;
      n = emulator.oldestLine - 1;
      continue;
    }
    const index = n - emulator.oldestLine;
    const wrapsInto = n === to - 1 ? afterLast : wrapped(lines.get(index + 1));
    out.row(lines.get(index), { cols: emulator.terminal.cols, wrapsInto });
    if (wrapsInto) continue;
    out.text("\r\n");
    if (out.length >= HISTORY_PIECE_BYTES) yield out.take();
  }
  out.pen();
  yield out.take();
}

function writeTabs(out: LineEncoder, grid: Grid, cols: number): void {
  const columns = Array.from({ length: cols - 1 }, (_, i) => i + 1);
  if (columns.every((x) => Boolean(grid.tabs[x]) === (x % TAB_WIDTH === 0))) return;
  out.text("\x1b[3g");
  for (const x of columns) if (grid.tabs[x]) out.text(`\x1b[${x + 1}G\x1bH`);
}
