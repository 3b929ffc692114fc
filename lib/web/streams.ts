/**
 * Sends a stream of JSON values as server-sent events, or over a WebSocket if the client asks.
 *
 * The next value is taken only once the client has room for it, so one that stalls costs nothing.
 */
import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import { encode } from "../bytes.ts";
import { messageOf } from "../failure.ts";
import { onAbort, pause } from "../wait.ts";
import { protocolsOf, refusal, wantsWebSocket } from "./guards.ts";

/** Calls that stay open: streams, terminals and waits for a reply. A browser's tab has up to three. */
export const MAX_OPEN_CALLS = 128;
/** Proxies drop a connection after a minute of silence, and the page after missing two of these. */
const HEARTBEAT_MS = 10_000;
const MAX_UNSENT_BYTES = 256 << 10;
/** A WebSocket gives no notice when it has sent what it held. */
const DRAIN_RECHECK_MS = 20;
const SUBPROTOCOL = "relaykit";

/** Counts the calls that stay open. */
export class OpenCalls {
  #count = 0;

  /** Takes a place until the result is disposed of, or refuses the call. */
  admit(): Disposable {
    if (this.#count >= MAX_OPEN_CALLS) {
      throw refusal(429, `${MAX_OPEN_CALLS} streams and waits are open; close some first`);
    }
    this.#count++;
    return { [Symbol.dispose]: () => void this.#count-- };
  }
}

/** Gives values until `signal` aborts. One with a `seq` can be resumed after. */
export type Source = (signal: AbortSignal) => AsyncIterable<object>;

export function respondWithStream(context: Context, calls: OpenCalls, source: Source): Response {
  if (wantsWebSocket(context)) {
    return respondWithSocket(context, calls, async (socket, signal) => {
      for await (const value of source(signal)) await send(socket, JSON.stringify(value), signal);
    });
  }
  // Hono would run the stream for a HEAD too, and nothing would ever end it.
  if (context.req.method === "HEAD") return context.body(null);
  const place = calls.admit();
  // Without this, nginx holds events back until its buffer is full.
  context.header("X-Accel-Buffering", "no");
  return streamSSE(context, async (stream) => {
    using _place = place;
    const left = new AbortController();
    stream.onAbort(() => left.abort());
    const beating = (async (): Promise<void> => {
      for (; !left.signal.aborted; await pause(HEARTBEAT_MS, left.signal)) {
        await stream.write(":\n\n");
      }
    })();
    try {
      for await (const value of source(left.signal)) {
        const id = "seq" in value ? `id: ${value.seq}\n` : "";
        await stream.write(`${id}data: ${JSON.stringify(value)}\n\n`);
      }
    } catch (error) {
      await stream.write(`data: ${errorMessage(error)}\n\n`);
    }
    left.abort();
    await beating;
  });
}

/**
 * Sends the head now, and as JSON what `work` gives later. Its signal aborts if the client leaves.
 * The request's own signal would say so too, but Deno prints a warning once that has been used.
 */
export function respondLater(
  place: Disposable,
  work: (left: AbortSignal) => Promise<object>,
): Response {
  const left = new AbortController();
  const body = new ReadableStream<Uint8Array>({
    start(controller): void {
      work(left.signal).then((result) => {
        if (left.signal.aborted) return;
        controller.enqueue(encode(JSON.stringify(result)));
        controller.close();
      }, (error) => controller.error(error)).finally(() => place[Symbol.dispose]());
    },
    cancel: () => left.abort(),
  });
  return new Response(body, { headers: { "Content-Type": "application/json" } });
}

/** Accepts a WebSocket, and closes it once `serve` is done. `signal` aborts when the client leaves. */
export function respondWithSocket(
  context: Context,
  calls: OpenCalls,
  serve: (socket: WebSocket, signal: AbortSignal) => Promise<void>,
): Response {
  using unlessAccepted = new DisposableStack();
  unlessAccepted.use(calls.admit());
  const { socket, response } = upgrade(context);
  const held = unlessAccepted.move();
  const left = new AbortController();
  onAbort(left.signal, () => held.dispose());
  socket.binaryType = "arraybuffer";
  socket.onclose = socket.onerror = () => left.abort();
  socket.onopen = async () => {
    const heartbeat = setInterval(() => {
      if (socket.bufferedAmount === 0) send(socket, '{"type":"ping"}', left.signal);
    }, HEARTBEAT_MS);
    try {
      await serve(socket, left.signal);
    } catch (error) {
      await send(socket, errorMessage(error), left.signal);
    }
    clearInterval(heartbeat);
    socket.close(1000);
  };
  return response;
}

function upgrade(context: Context): Deno.WebSocketUpgrade {
  const protocol = protocolsOf(context).find((offered) => offered === SUBPROTOCOL);
  try {
    return Deno.upgradeWebSocket(context.req.raw, { protocol });
  } catch (error) {
    throw refusal(400, `this takes a WebSocket: ${messageOf(error)}`);
  }
}

/** Sends `data`, and resolves once there is room for more. */
export async function send(
  socket: WebSocket,
  data: string | Uint8Array<ArrayBuffer>,
  signal: AbortSignal,
): Promise<void> {
  if (socket.readyState === WebSocket.OPEN) socket.send(data);
  while (socket.bufferedAmount > MAX_UNSENT_BYTES && !signal.aborted) {
    await pause(DRAIN_RECHECK_MS, signal);
  }
}

function errorMessage(error: unknown): string {
  return JSON.stringify({ type: "error", error: messageOf(error) });
}
