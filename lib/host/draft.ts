/** Judges from a person's keys whether the child's input line holds something of theirs. */
import type { Key } from "../terminal/keys.ts";

const ctrl = (letters: string): number[] => [...letters].map((letter) => letter.charCodeAt(0) & 31);

/** Enter, Ctrl+C and Ctrl+U. */
const CLEARS = ctrl("mjcu");
const ERASES = [0x7f, ...ctrl("h")];
/** Completion, history and yank put text on the line that nobody typed. */
const RECALLS = ctrl("inpry");
// deno-lint-ignore no-control-regex
const UP_OR_DOWN = /^\x1b[[O][\d;:]*[AB]$/;

/** How many characters the line may hold after `key`. `Infinity` stays until the line is cleared. */
export function draftAfter(length: number, { kind, bytes, code }: Key): number {
  if (kind === "paste") return Infinity;
  if (kind === "text") return bytes.reduce((sum, byte) => sum + +((byte & 0xc0) !== 0x80), length);
  if (kind !== "key") return length;
  if (code === undefined) return UP_OR_DOWN.test(String.fromCharCode(...bytes)) ? Infinity : length;
  if (CLEARS.includes(code)) return 0;
  if (ERASES.includes(code)) return Math.max(length - 1, 0);
  if (RECALLS.includes(code)) return Infinity;
  return code < 0x20 ? length : length + 1;
}
