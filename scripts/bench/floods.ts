/** The kinds of output that the child prints in bulk. */
import type { Buffer } from "node:buffer";
import { encode } from "../../lib/bytes.ts";
import { SIZE } from "./outer_terminal.ts";

const WORDS = "fetch linking resolved lib/parse.ts 0.42s FAIL deprecated checked 8191 units".split(
  " ",
);
const WIDE = ["端末", "日本語の", "한국어", "测试", "😀", "🚀", "👩‍💻", "é"];

/** A fixed but irregular choice. */
function pick<T>(from: readonly T[], n: number): T {
  return from[(Math.imul(n + 1, 0x9e3779b1) >>> 12) % from.length];
}

function line(words: readonly string[], n: number): string {
  return Array.from({ length: 12 }, (_, i) => {
    const word = pick(words, 12 * n + i);
    return i % 3 ? word : `\x1b[${31 + (n + i) % 6}m${word}\x1b[0m`;
  }).join(" ");
}

/** Each gives its `n`th row. Only the first two are plain enough for the model to skip ahead. */
export const FLOODS = {
  coloured: (n: number): string => `${line(WORDS, n)}\r\n`,
  "CJK and emoji": (n: number): string => `${line(WIDE, n)}\r\n`,
  redraws: (n: number): string => `\x1b[${n % SIZE.rows + 1};1H${line(WORDS, n)}\x1b[K`,
};

/** Writes `rows` rows to `path`, again and again until it has `bytes`. */
export function writeFlood(
  path: string,
  row: (n: number) => string,
  rows: number,
  bytes = 1,
): string {
  const block = encode(Array.from({ length: rows }, (_, n) => row(n)).join(""));
  for (let written = 0; written < bytes; written += block.length) {
    Deno.writeFileSync(path, block, { append: written > 0 });
  }
  return path;
}

/** How many rows `output` has: line feeds, or in a redraw, erasures. */
function countRows(output: Buffer, rowEnd: string): number {
  let rows = 0;
  for (let at = -1; (at = output.indexOf(rowEnd, at + 1)) >= 0;) rows++;
  return rows;
}

/** The percentage of the rows of `flood` that are in `got`. It is 100 only if every byte is. */
export function percentDelivered(flood: Buffer, got: Buffer): number {
  const start = got.indexOf(flood.subarray(0, 256));
  if (start >= 0 && got.subarray(start, start + flood.length).equals(flood)) return 100;
  const rowEnd = flood.includes("\n") ? "\n" : "\x1b[K";
  return Math.min(100 * countRows(got, rowEnd) / countRows(flood, rowEnd), 99.9);
}
