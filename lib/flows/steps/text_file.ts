/** Reads what a step printed, which may be far larger than memory. */
import { Buffer } from "node:buffer";
import type { Product } from "../journal/entries.ts";

const BLOCK_BYTES = 1024 * 1024;
/** How much of an agent's text is journaled, and given to later steps. */
const REPLY_BYTES = 1024 * 1024;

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
  const bytes = new Uint8Array(Math.min(size, limit));
  const text = new TextDecoder().decode(bytes.subarray(0, file.readSync(bytes) ?? 0));
  return { text: truncated ? text.replace(/^\ufffd{1,3}/, "") : text, truncated };
}

/** The text in a file as the output of an `agent` or `llm` step. */
export function replyProduct(path: string): Product & { output: string } {
  const { text, truncated } = readTail(path, REPLY_BYTES);
  return { output: text, output_truncated: truncated || undefined };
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
