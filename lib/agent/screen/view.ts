/** The screen model as plain data, for the pure code that reads it. */
import type { Screen } from "../../terminal/screen.ts";

/** The number of the terminal's own colour. */
export const DEFAULT_COLOUR = -1;

/** One moment of the screen. */
export interface View {
  /** Every row, without trailing spaces. */
  readonly rows: readonly string[];
  readonly cols: number;
  readonly title: string;
  readonly cursorRow: number;
  readonly cursorColumn: number;
  readonly cursorShows: boolean;
  /** The cursor's line up to the cursor and after it, with wrapped rows joined. */
  readonly beforeCursor: string;
  readonly afterCursor: string;
  /** A row without its dim text, which is how programs show hints and suggestions. */
  undimmed(row: number): string;
  /** A number for the colour of each character of a row that is not blank, from `column` on. */
  colours(row: number, column: number): number[];
  /** A number for the background colour of a cell. */
  background(row: number, column: number): number;
}

/** Holds until the child next prints. */
export function viewOf(screen: Screen): View {
  const { buffer: { active }, cols } = screen.terminal;
  const line = (row: number) => active.getLine(active.baseY + row)!;
  const { cursorX, cursorY } = active;
  let beforeCursor = line(cursorY).translateToString(false, 0, cursorX);
  for (let row = cursorY; row > 0 && line(row).isWrapped; row--) {
    beforeCursor = line(row - 1).translateToString(true) + beforeCursor;
  }
  return {
    rows: screen.lines(),
    cols,
    title: screen.modes.title,
    cursorRow: cursorY,
    cursorColumn: cursorX,
    cursorShows: screen.modes.isOn("?25"),
    beforeCursor,
    afterCursor: line(cursorY).translateToString(true, cursorX).trimEnd(),
    undimmed(row: number): string {
      const cells = Array.from({ length: cols }, (_, column) => line(row).getCell(column)!);
      // A cursor that the program draws itself sits, inverted, on a hint's first letter.
      const isHint = (at: number): boolean =>
        !!cells[at].isDim() || (!!cells[at].isInverse() && !!cells[at + 1]?.isDim());
      return cells.map((cell, at) => {
        const text = cell.getChars() || " ".repeat(cell.getWidth());
        return isHint(at) ? " ".repeat(text.length) : text;
      }).join("");
    },
    colours: (row: number, column: number): number[] =>
      Array.from({ length: cols - column }, (_, at) => line(row).getCell(column + at)!)
        .filter((cell) => cell.getChars().trim() !== "").map((cell) => cell.getFgColor()),
    background: (row: number, column: number): number =>
      line(row).getCell(column)?.getBgColor() ?? DEFAULT_COLOUR,
  };
}

/** The number of the first row of the cursor's line. Rows keep their numbers as they scroll. */
export function cursorLine(screen: Screen): number {
  const { terminal: { buffer: { active } }, oldestLine } = screen.emulator;
  let at = active.baseY + active.cursorY;
  while (at > 0 && active.getLine(at)!.isWrapped) at--;
  return oldestLine + at;
}

/** The lines from row number `from` up to `to`, with wrapped rows joined. Lost rows are left out. */
export function linesBetween(screen: Screen, from: number, to: number): string[] {
  const { terminal: { buffer: { active } }, oldestLine } = screen.emulator;
  const lines: string[] = [];
  for (
    let at = Math.max(from - oldestLine, 0);
    at < Math.min(to - oldestLine, active.length);
    at++
  ) {
    const row = active.getLine(at)!;
    const text = row.translateToString(true);
    if (row.isWrapped && lines.length > 0) lines[lines.length - 1] += text;
    else lines.push(text);
  }
  return lines.map((line) => line.trimEnd());
}

/** The number of the top row of the screen. */
export function topLine(screen: Screen): number {
  return screen.emulator.oldestLine + screen.terminal.buffer.active.baseY;
}

/** The lines on the screen, with wrapped rows joined. */
export function screenLines(screen: Screen): string[] {
  return linesBetween(screen, topLine(screen), topLine(screen) + screen.size.rows);
}
