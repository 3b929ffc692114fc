/** Random output of a terminal program, and everything observable of a terminal that has had it. */
import * as fc from "fast-check";
import { encode } from "../../lib/bytes.ts";
import { Emulator } from "../../lib/terminal/emulator.ts";

export const SEED = Number(Deno.env.get("SEED") ?? 20261225);
export const runs = (numRuns) => ({
  seed: SEED,
  numRuns: numRuns * Number(Deno.env.get("RUNS") ?? 1),
});

const small = fc.integer({ min: 1, max: 12 });
const csi = (...finals) =>
  fc.tuple(small, fc.constantFrom(...finals)).map(([n, final]) => `\x1b[${n}${final}`);

const text = fc.constantFrom("a", "word ", "0123456789", "é", "e\u0301", "世界", "😀", "─", "  ");
const colour = fc.constantFrom(
  ..."0 1 2 3 4 7 9 22 24 31 92 39 44 103 49 38;5;200 48;2;1;2;3 4:3 58:5:9 0;35".split(" "),
  "",
).map((parameters) => `\x1b[${parameters}m`);

/** What the skip-ahead may pass over. */
export const plainPiece = fc.oneof(
  { weight: 4, arbitrary: text },
  { weight: 4, arbitrary: fc.constantFrom("\r\n", "\r\n", "\r\n", "\n", "\r", "\t") },
  { weight: 2, arbitrary: colour },
);

const mode = fc.tuple(
  fc.constantFrom(..."?1 ?6 ?7 ?25 ?1000 ?1002 ?1004 ?1006 ?1049 ?2004 4".split(" ")),
  fc.constantFrom("h", "l"),
).map(([name, final]) => `\x1b[${name}${final}`);

const control = fc.oneof(
  csi(..."ABCDGdLMPX@ST"),
  fc.tuple(small, small, fc.constantFrom("H", "r")).map(([a, b, end]) => `\x1b[${a};${b}${end}`),
  fc.constantFrom(..."[J [1J [2J [K [1K [2K [r M 7 8 (0 (B = > H".split(" ")).map((s) =>
    `\x1b${s}`
  ),
  mode,
  fc.constantFrom(
    "\b",
    "\x1b]0;a title é\x07",
    "\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\",
    "\x1b]11;#102030\x07",
    "\x1b[>1u",
    "\x1b[<u",
    "\x1b[>4;2m",
    "\x1b[5 q",
    "\x1b[6n",
    "\x1bP1$qm\x1b\\",
  ),
);

export const anyPiece = fc.oneof({ weight: 3, arbitrary: plainPiece }, {
  weight: 2,
  arbitrary: control,
});

/** A row as a full-screen program paints it. Some are too long, and a few are not erased. */
export const paintedRow = fc.tuple(
  fc.constantFrom("", "1", "1;1", "2", "2;1", "2;1", "9;1"),
  fc.array(fc.oneof(colour, fc.constantFrom("a", "bc", "é", "\u0301", "世", "─", "❤\ufe0f")), {
    maxLength: 4,
  }),
  fc.oneof({ weight: 60, arbitrary: fc.constantFrom("\x1b[K", "\x1b[0K\x1b[44m") }, {
    weight: 1,
    arbitrary: fc.oneof(anyPiece, anyPiece.map((piece) => `\x1b[K${piece}`)),
  }),
).map(([place, pieces, end]) => `\x1b[${place}H${pieces.join("")}${end}`);

export const streamOf = (piece, maxLength) =>
  fc.array(piece, { maxLength, size: "max" }).map((pieces) => pieces.join(""));

export const sizes = fc.record({
  cols: fc.integer({ min: 4, max: 14 }),
  rows: fc.integer({ min: 2, max: 8 }),
});

/** `bytes` cut into chunks whose lengths repeat `lengths`. */
export function* chunksOf(bytes, lengths) {
  for (let at = 0, i = 0; at < bytes.length; i++) {
    yield bytes.subarray(at, at += lengths[i % lengths.length]);
  }
}

/** A terminal that has parsed every byte, with no shortcut. */
export function plainModel(size, history, ...streams) {
  const emulator = new Emulator(size, history);
  for (const stream of streams) {
    emulator.parse(typeof stream === "string" ? encode(stream) : stream);
  }
  return emulator;
}

function styleOf(cell) {
  const flags = ["Dim", "Italic"].filter((flag) => cell[`is${flag}`]());
  // `fg` packs the colour with bold, underline, inverse and the rest.
  return [(cell.fg >>> 0).toString(16), ...flags].join();
}

/** A row as it looks: an empty cell and a space are the same, and so are their unseen colours. */
function rowOf(line, cols) {
  return Array.from({ length: cols }, (_, x) => {
    const cell = line.getCell(x);
    const blank = cell.getChars() === "" || (cell.getChars() === " " && !cell.isInverse());
    return `${blank ? "" : `${cell.getChars() || " "}<${styleOf(cell)}>`}/${cell.getBgColor()}`;
  }).join(" ");
}

/** What a person or a program could find out about `emulator`, with `history` lines of its past. */
export function observed({ terminal }, history) {
  const { buffer: { normal, active }, cols, rows, modes } = terminal;
  const read = (grid, from, to) =>
    Array.from({ length: to - from }, (_, i) => rowOf(grid.getLine(from + i), cols));
  return {
    history: read(normal, Math.max(normal.baseY - history, 0), normal.baseY),
    normal: read(normal, normal.baseY, normal.baseY + rows),
    active: read(active, active.baseY, active.baseY + rows),
    cursor: [active.type, active.cursorX, active.cursorY],
    modes: { ...modes },
  };
}
