/** Judges from a person's keys whether the child's input line holds something of theirs. */
import type { Key } from "../terminal/keys.ts";

const ctrl = (letters: string): number[] => [...letters].map((letter) => letter.charCodeAt(0) & 31);

/** Enter and Ctrl+C. */
const ENDS = ctrl("mjc");
const [KILLS_TO_START] = ctrl("u");
const ERASES = [0x7f, ...ctrl("h")];
/** Completion, history and yank put text on the line that nobody typed. */
const RECALLS = ctrl("inpry");
/** Ctrl+A, Ctrl+B, and Escape, which starts vi's motions. */
const MOVES = ctrl("ab[");
// deno-lint-ignore no-control-regex
const UP_OR_DOWN = /^\x1b[[O][\d;:]*[AB]$/;

export interface Draft {
  /** How many characters the line may hold, or `Infinity` if that cannot be known. */
  readonly length: number;
  /** Whether the cursor may have left the end, so that erasing backwards leaves something. */
  readonly moved?: boolean;
}

export const NO_DRAFT: Draft = { length: 0 };

export function draftAfter(draft: Draft, { kind, bytes, code }: Key): Draft {
  const longer = (by: number): Draft => ({ ...draft, length: draft.length + by });
  if (kind === "paste") return longer(Infinity);
  if (kind === "text") {
    return longer(bytes.reduce((sum, byte) => sum + +((byte & 0xc0) !== 0x80), 0));
  }
  if (kind !== "key") return draft;
  if (code === undefined && UP_OR_DOWN.test(String.fromCharCode(...bytes))) return longer(Infinity);
  if (code === undefined || MOVES.includes(code)) return { ...draft, moved: draft.length > 0 };
  if (ENDS.includes(code) || (code === KILLS_TO_START && !draft.moved)) return NO_DRAFT;
  if (ERASES.includes(code)) return draft.moved || draft.length === 0 ? draft : longer(-1);
  if (RECALLS.includes(code)) return longer(Infinity);
  return code < 0x20 ? draft : longer(1);
}
