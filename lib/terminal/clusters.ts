/** Bounds the combining marks that the screen model keeps. xterm.js would keep any number. */

/** In UTF-16 units. The longest emoji has 15, and Unicode's stream-safe text has 30 marks. */
const MAX_CELL_LENGTH = 32;
/** V8 builds a longer string than this as a chain, at ten times the memory. */
const SHORT_CELL_LENGTH = 12;
const MAX_LONG_CELLS_IN_ROW = 8;

/** The internals of xterm's row that are needed here. */
interface Row {
  readonly _combined: Record<number, string>;
  getString(x: number): string;
  addCodepointToCell(x: number, codePoint: number, width: number): void;
}

/** The columns of a row that may be long, by its table of clusters, which goes when it is reused. */
const longCells = new WeakMap<object, Set<number>>();
let limited = false;

/** Makes every row of the class of `row` drop the marks that go past the limits. */
export function limitClusters(row: object): void {
  if (limited) return;
  limited = true;
  const prototype: Row = Object.getPrototypeOf(row);
  const add = prototype.addCodepointToCell;
  prototype.addCodepointToCell = function (this: Row, x, codePoint, width): void {
    if (hasRoom(this, x)) add.call(this, x, codePoint, width);
  };
}

function hasRoom(row: Row, x: number): boolean {
  const { length } = row.getString(x);
  if (length < SHORT_CELL_LENGTH) return true;
  if (length >= MAX_CELL_LENGTH) return false;
  const long = longCells.get(row._combined) ?? new Set<number>();
  longCells.set(row._combined, long);
  if (long.size < MAX_LONG_CELLS_IN_ROW) long.add(x);
  return long.has(x);
}
