/**
 * Bounds the garbage that a flood leaves. Each line lives just long enough to reach V8's old heap,
 * and V8 marks that in the background, while the flood adds tens of megabytes more.
 */

const CHECK_EVERY_BYTES = 32 << 10;
const MAX_GARBAGE_BYTES = 2 << 20;

/** The builds run with `--expose-gc`. A program that embeds a host keeps its own policy. */
const { gc } = globalThis as { gc?: () => void };
let unchecked = 0;
let smallestHeap = Infinity;

/** Notes that `bytes` of output were parsed, and collects garbage if that is due. */
export function limitGarbage(bytes: number): void {
  if (!gc || (unchecked += bytes) < CHECK_EVERY_BYTES) return;
  unchecked = 0;
  const { heapUsed } = Deno.memoryUsage();
  smallestHeap = Math.min(smallestHeap, heapUsed);
  if (heapUsed < smallestHeap + MAX_GARBAGE_BYTES) return;
  gc();
  smallestHeap = Infinity;
}
