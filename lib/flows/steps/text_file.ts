/** Reads what a step printed, which may be far larger than memory. */
import { Buffer, isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { Failure } from "../../failure.ts";

const BLOCK_BYTES = 1024 * 1024;
/** The most text that is read into memory as one value. */
export const MAX_VALUE_BYTES = 64 * 1024 * 1024;

/** The end of a file. */
export interface Tail {
  text: string;
  /** Whether anything came before it. */
  truncated: boolean;
}

/** The last `limit` bytes of a file, less any part of a character at their start. */
export function readTail(path: string, limit: number): Tail {
  using file = Deno.openSync(path);
  const { size } = file.statSync();
  const truncated = size > limit;
  file.seekSync(Math.max(0, size - limit), Deno.SeekMode.Start);
  const bytes = Buffer.alloc(Math.min(size, limit));
  const text = bytes.toString("utf8", 0, file.readSync(bytes) ?? 0);
  return { text: truncated ? text.replace(/^\ufffd{1,3}/, "") : text, truncated };
}

/**
 * The end of a file, for the journal. If that is not all of the file, byte for byte, later steps
 * will read the file itself: it is then synced to disk, and `bytes` is its size.
 */
export function excerptOf(path: string, limit: number): Tail & { bytes?: number } {
  const tail = readTail(path, limit);
  if (!tail.truncated && !tail.text.includes("\ufffd")) return tail;
  using file = Deno.openSync(path);
  file.syncSync();
  return { ...tail, bytes: file.statSync().size };
}

/** How to read all that a step printed. */
export interface WholeOptions {
  /** What it is, for an error. */
  what: string;
  /** The size that it had when its step ended. A process in the background may have added more. */
  bytes?: number;
  /** For a test of the text, which a stray byte does not spoil: take bytes that are not UTF-8. */
  anyBytes?: boolean;
}

/** All the text in a file. Throws if that cannot be given as it was printed. */
export function readWhole(path: string, { what, bytes, anyBytes }: WholeOptions): string {
  const size = statSync(path, { throwIfNoEntry: false })?.size;
  if (size === undefined || size < (bytes ?? 0)) {
    throw new Failure(`${what} is no longer whole in ${path}; run that step again`);
  }
  if ((bytes ?? size) > MAX_VALUE_BYTES) {
    throw new Failure(`${what} is over 64 MiB, the most that one value holds; pass it in a file`);
  }
  const content = readFileSync(path).subarray(0, bytes);
  if (anyBytes || isUtf8(content)) return content.toString();
  throw new Failure(`${what} is not UTF-8 text; convert it with iconv, or pass it in a file`);
}

/** Whether `text` occurs anywhere in a file. */
export async function fileContains(path: string, text: string): Promise<boolean> {
  const needle = Buffer.from(text);
  const window = Buffer.alloc(needle.length + BLOCK_BYTES);
  using file = await Deno.open(path);
  for (let kept = 0;;) {
    const count = await file.read(window.subarray(kept));
    if (count === null) return false;
    const filled = kept + count;
    if (window.subarray(0, filled).includes(needle)) return true;
    kept = window.copy(window, 0, Math.max(0, filled - needle.length), filled);
  }
}

/** How many runs of characters other than white space a file holds. */
export async function countWords(path: string): Promise<number> {
  let words = 0;
  let isInWord = false;
  for await (const piece of (await Deno.open(path)).readable.pipeThrough(new TextDecoderStream())) {
    words += piece.match(/\S+/g)?.length ?? 0;
    if (isInWord && /^\S/.test(piece)) words--;
    isInWord = /\S/.test(piece.slice(-1));
  }
  return words;
}
