/** Judges what a person's keys may have done to a turn. */
import { decode } from "../../bytes.ts";
import { type Key, KeySplitter } from "../../terminal/keys.ts";
import type { Gesture } from "../machine/state.ts";

const TAB = 9, LINE_FEED = 10, RETURN = 13;

function gestureOf({ kind, code, bytes }: Key, cancel: readonly string[]): Gesture {
  if (kind !== "key") return "other";
  if (code === RETURN || code === LINE_FEED) return "enter";
  const plain = code === undefined ? decode(bytes) : String.fromCodePoint(code);
  if (plain === "\x03" || cancel.includes(plain)) return "cancel";
  return code === undefined || code === TAB ? "move" : "other";
}

/** One gesture for each of the whole keys in `bytes`. `cancel` are the CLI's keys for that. */
export function gesturesOf(bytes: Uint8Array, cancel: readonly string[]): Set<Gesture> {
  const splitter = new KeySplitter();
  const keys = [...splitter.push(bytes), ...splitter.flush()];
  return new Set(keys.map((key) => gestureOf(key, cancel)));
}
