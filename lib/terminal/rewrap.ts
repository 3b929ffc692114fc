/** Places in a grid that stay true when its lines are wrapped to another width. */

/** What this file needs of an emulator's grid. */
interface Grid {
  readonly lines: { get(row: number): { readonly isWrapped: boolean; getTrimmedLength(): number } };
  readonly ybase: number;
  readonly y: number;
}

/** `rows` of `cols` cells into the unwrapped line that is `lines` above the cursor's. */
export interface Place {
  readonly lines: number;
  readonly rows: number;
  readonly cols: number;
}

function lineStart(grid: Grid, row: number): number {
  while (row > 0 && grid.lines.get(row).isWrapped) row--;
  return row;
}

/** The place at which `row` starts, counting rows from the top of the history. */
export function placeOf(grid: Grid, cols: number, row: number): Place {
  const cursor = grid.ybase + grid.y;
  const start = lineStart(grid, Math.min(Math.max(row, 0), cursor));
  let lines = 0;
  for (let at = start + 1; at <= cursor; at++) if (!grid.lines.get(at).isWrapped) lines++;
  return { lines, rows: row - start, cols };
}

/** The row that holds `place`. */
export function rowOf(grid: Grid, cols: number, place: Place): number {
  const { lines, rows } = place;
  let start = lineStart(grid, grid.ybase + grid.y);
  for (let left = lines; left > 0 && start > 0; left--) start = lineStart(grid, start - 1);
  // The cursor's own line is not rewrapped, since its program draws it again.
  return start + (lines === 0 ? rows : Math.floor(rows * place.cols / cols));
}

/** How many of the grid's rows above the cursor fill `rows` of a terminal that is `width` wide. */
export function rowsShown(grid: Grid, cols: number, width: number, rows: number): number {
  if (width === cols) return rows;
  const cursor = grid.ybase + grid.y;
  let top = cursor;
  while (rows > 0 && top > 0) {
    const start = lineStart(grid, top - 1);
    const cells = (top - 1 - start) * cols + grid.lines.get(top - 1).getTrimmedLength();
    const needed = Math.max(Math.ceil(cells / width), 1);
    top = start + Math.floor(Math.max(needed - rows, 0) * width / cols);
    rows -= needed;
  }
  return cursor - top;
}
