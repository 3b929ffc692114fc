/** Joins a WebSocket to a session's terminal. */
import { encode } from "../bytes.ts";
import { TerminalKeyboard, watchTerminal } from "../client/local/terminal_link.ts";
import type { SessionInfo } from "../protocol/session_info.ts";
import type { Size } from "../terminal/size.ts";
import { send } from "./streams.ts";

export interface TerminalOptions {
  readonly mode: "view" | "drive";
  readonly size?: Size;
  readonly signal: AbortSignal;
}

export async function relayTerminal(
  socket: WebSocket,
  info: SessionInfo,
  { mode, size, signal }: TerminalOptions,
): Promise<void> {
  const failed = new AbortController();
  const opening = mode === "drive" ? TerminalKeyboard.open(info, size) : undefined;
  // Keys may come before the host has been reached. They wait on the same promise, and so in order.
  socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
    const keys = typeof data === "string" ? encode(data) : new Uint8Array(data);
    opening?.then((keyboard) => failed.signal.aborted || keyboard.type(keys))
      .catch((error) => failed.abort(error));
  };
  using _keyboard = await opening;

  const over = AbortSignal.any([signal, failed.signal]);
  for await (const news of watchTerminal(info, over)) {
    await send(socket, news.type === "output" ? news.bytes.slice() : JSON.stringify(news), over);
  }
  failed.signal.throwIfAborted();
}
