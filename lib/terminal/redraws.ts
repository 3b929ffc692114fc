/**
 * Finds output that only paints rows which later output paints again. A row is painted by going to
 * its first column, printing text and colours that are sure to fit, and erasing the rest. That
 * leaves nothing of what the row had, and touches no other row.
 */

const ESC = 0x1b, CSI_OPENER = 0x5b, ZERO = 0x30, SEMICOLON = 0x3b;
const GO_TO = 0x48, ERASE_IN_LINE = 0x4b, COLOUR = 0x6d;
/** In UTF-8: the first byte of the C1 controls, and the first two of the signs that draw boxes. */
const C1_LEAD = 0xc2, BOX_LEAD = 0xe2, BOX_SECOND = 0x94;

/** A stretch that need not be parsed, by its offsets in the bytes that were searched. */
export interface Overpainted {
  readonly from: number;
  readonly to: number;
  /** The colours from here up to `to` make the pen that what follows begins with. */
  readonly penFrom: number;
  /** A row may have been left empty, which also parts it from a wrapped row above. */
  readonly emptiesRows: boolean;
}

/** After this many runs of painted rows with nothing to skip, the output is of another kind. */
const MAX_MISSES = 16;

/** The stretches of `bytes` that need not be parsed, in order. */
export function* findOverpainted(bytes: Uint8Array, cols: number): Generator<Overpainted> {
  for (let from = nextMove(bytes, 0), misses = 0; from >= 0 && misses < MAX_MISSES;) {
    const { end, ...found } = readRun(bytes, from, cols);
    if (found.to > from) yield found;
    else misses++;
    from = nextMove(bytes, end);
  }
}

/** Reads painted rows from `from` on, up to the `end` at which something else comes. */
function readRun(bytes: Uint8Array, from: number, cols: number): Overpainted & { end: number } {
  /** By row: where it was last painted, and where the pen was last reset before that. */
  const [paintedAt, penAt] = [new Map<number, number>(), new Map<number, number>()];
  let [row, start, startPen, pen] = [0, from, from, from];
  let [room, isPainting, hasLetter, emptiesRows] = [0, false, false, false];
  let at = from;
  for (; at < bytes.length; at++) {
    const text = at;
    while (bytes[at] >= 0x20 && bytes[at] < 0x7f) at++;
    room -= at - text;
    hasLetter ||= at > text;
    if (bytes[at] >= 0x80) {
      if (!isPainting || (bytes[at] === C1_LEAD && !(bytes[at + 1] >= 0xa0))) break;
      room -= mostColumns(bytes[at], bytes[at + 1]);
      continue;
    }
    if (room < 0 || bytes[at] !== ESC || bytes[at + 1] !== CSI_OPENER) break;

    const sequence = at;
    let first = 0;
    for (at += 2; bytes[at] >= ZERO && bytes[at] < ZERO + 10; at++) {
      first = Math.min(first * 10 + bytes[at] - ZERO, 99_999);
    }
    const afterFirst = at;
    while (bytes[at] >= ZERO && bytes[at] <= SEMICOLON) at++;
    if (bytes[at] === COLOUR) {
      if (first === 0 && (at === afterFirst || bytes[afterFirst] === SEMICOLON)) pen = sequence;
    } else if (bytes[at] === GO_TO && !isPainting && isFirstColumn(bytes, afterFirst, at)) {
      [row, start, startPen] = [first || 1, sequence, pen];
      [room, isPainting, hasLetter] = [cols, true, false];
    } else if (bytes[at] === ERASE_IN_LINE && isPainting && first === 0 && at === afterFirst) {
      paintedAt.set(row, start);
      penAt.set(row, startPen);
      emptiesRows ||= !hasLetter;
      [room, isPainting] = [0, false];
    } else break;
  }
  let [to, penFrom] = [paintedAt.size > 0 ? Infinity : from, from];
  for (const [row, last] of paintedAt) if (last < to) [to, penFrom] = [last, penAt.get(row)!];
  return { from, to, penFrom, emptiesRows, end: at };
}

/** Where the next sequence that goes to a first column starts, or -1. */
function nextMove(bytes: Uint8Array, from: number): number {
  for (let start = bytes.indexOf(ESC, from); start >= 0; start = bytes.indexOf(ESC, start + 1)) {
    let at = start + 2;
    while (bytes[at] >= ZERO && bytes[at] < ZERO + 10) at++;
    const afterRow = at;
    while (bytes[at] >= ZERO && bytes[at] <= SEMICOLON) at++;
    const isMove = bytes[start + 1] === CSI_OPENER && bytes[at] === GO_TO;
    if (isMove && isFirstColumn(bytes, afterRow, at)) return start;
  }
  return -1;
}

/** Whether what follows a row's number is nothing, or `;1`. */
function isFirstColumn(bytes: Uint8Array, from: number, to: number): boolean {
  return to === from ||
    (to === from + 2 && bytes[from] === SEMICOLON && bytes[to - 1] === ZERO + 1);
}

/** The most columns that a character can take, counted at its first byte. */
function mostColumns(byte: number, next: number): number {
  if (byte < 0xc0) return 0;
  return byte < 0xe0 || (byte === BOX_LEAD && (next & ~1) === BOX_SECOND) ? 1 : 2;
}
