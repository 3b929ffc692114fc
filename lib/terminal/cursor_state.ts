/** Recreates everything that decides where and how a terminal prints next. */
import { decode } from "../bytes.ts";
import type { Charset, Emulator, Grid } from "./emulator.ts";
import { cellStart, LineEncoder } from "./line_encoder.ts";
import { moveTo, PLAIN_PRINTING, scrollRegion, WHOLE_SCREEN_SCROLLS } from "./sequences.ts";

/** Of the national charsets, only DEC's line drawing is still in use. */
function designator(charset: Charset): string {
  return charset?.q === "─" ? "0" : "B";
}

/** Sets the grid's scroll region, then runs `save` with the cursor, pen and charset that it saved. */
export function saveCursor(out: LineEncoder, grid: Grid, rows: number, save: string): void {
  const whole = grid.scrollTop === 0 && grid.scrollBottom === rows - 1;
  out.text(whole ? WHOLE_SCREEN_SCROLLS : scrollRegion(grid.scrollTop, grid.scrollBottom));
  out.text(moveTo(grid.savedX, Math.max(grid.savedY - grid.ybase, 0)));
  out.pen({ fg: grid.savedCurAttrData.fg, bg: grid.savedCurAttrData.bg });
  out.text(`\x1b(${designator(grid.savedCharset)}${save}\x1b(B`);
  out.pen();
}

/** Takes a terminal that shows the right cells, and prints plainly, to the emulator's state. */
export function placeCursor(out: LineEncoder, emulator: Emulator): void {
  const { core, terminal: { cols, rows, modes } } = emulator;
  const grid = core.buffers.active;
  saveCursor(out, grid, rows, "\x1b7");
  if (modes.originMode) out.text("\x1b[?6h");

  // Two states can only be reached by printing: waiting to wrap at the margin, and ready to join
  // a combining mark to the last character. So that character is printed again.
  const line = grid.lines.get(grid.ybase + grid.y);
  const joins = core._inputHandler._parser.precedingJoinState !== 0 && grid.x > 0;
  const from = joins || grid.x >= cols ? cellStart(line, grid.x - 1) : grid.x;
  // Any sequence after that character would end the joining.
  if (joins) out.text(charsetsOf(emulator));
  out.text(moveTo(from, grid.y - (modes.originMode ? grid.scrollTop : 0)));
  out.cells(line, from, grid.x);
  out.pen(core._inputHandler._curAttrData);
  if (!joins) out.text(charsetsOf(emulator));
  if (modes.insertMode) out.text("\x1b[4h");
  if (!modes.wraparoundMode) out.text("\x1b[?7l");
}

function charsetsOf({ core }: Emulator): string {
  const { charset, glevel, _charsets: charsets } = core._charsetService;
  const [g0, g1] = glevel === 1 ? [charsets[0], charset] : [charset, charsets[1]];
  return (g0 ? `\x1b(${designator(g0)}` : "") + (g1 ? `\x1b)${designator(g1)}` : "") +
    (glevel === 1 ? "\x0e" : "");
}

/** What a client writes after drawing a status line, to leave no trace in the child's state. */
export function cursorRestorer(emulator: Emulator): string {
  const out = new LineEncoder(emulator);
  out.text(PLAIN_PRINTING);
  placeCursor(out, emulator);
  return decode(out.take());
}
