/** Follows what gives no notice of its changes, such as a flow's journal. */
import { pause } from "./wait.ts";

/** Reading may take up this share of the time at most, however large the thing that is read. */
const BUSY_SHARE = 0.1;

export interface Polling<T> {
  readonly everyMs: number;
  readonly signal: AbortSignal;
  /** Two values are the same if this is. By default it is their JSON. */
  readonly fingerprint?: (value: T) => string;
}

/** What `read` gives now, and again whenever that differs. */
export async function* polled<T>(
  read: () => T | Promise<T>,
  { everyMs, signal, fingerprint = JSON.stringify }: Polling<T>,
): AsyncIterable<T> {
  let last: string | undefined;
  while (!signal.aborted) {
    const began = performance.now();
    const value = await read();
    const print = fingerprint(value);
    const tookMs = performance.now() - began;
    if (print !== last) yield value;
    last = print;
    await pause(Math.max(everyMs, tookMs / BUSY_SHARE), signal);
  }
}

/** The values of all `sources` as they come. None is read further ahead than one value. */
export async function* merged<T>(
  signal: AbortSignal,
  sources: readonly ((signal: AbortSignal) => AsyncIterable<T>)[],
): AsyncIterable<T> {
  const over = new AbortController();
  const own = AbortSignal.any([signal, over.signal]);
  const { readable, writable } = new TransformStream<T, T>();
  const writer = writable.getWriter();
  Promise.all(sources.map(async (source) => {
    for await (const value of source(own)) await writer.write(value);
  })).then(() => writer.close(), (error) => writer.abort(error)).catch(() => {
    // The reader has left already.
  });
  try {
    yield* readable;
  } finally {
    over.abort();
  }
}
