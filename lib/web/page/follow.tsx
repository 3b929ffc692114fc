/**
 * Follows one of the API's streams, through lost connections. It uses WebSockets, since a browser
 * allows only six plain connections to a host, for all its tabs together.
 */
import { currentToken } from "./token.tsx";

/** The server sends something at least every 10 s. */
const SILENCE_MS = 25_000;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 3000;
const NORMAL_CLOSURE = 1000;

export interface Follower<News> {
  /** Asked anew for each connection, so that it can say where to resume. */
  path(): string;
  onNews(news: News): void;
  onBytes?(bytes: Uint8Array): void;
  onOpen?(): void;
  /** It is down, and will be tried again. `error` is the server's reason, if it gave one. */
  onLost?(error?: string): void;
  /** The stream has come to its end. */
  onEnd?(): void;
}

export interface Following {
  /** Sends nothing while the connection is down. */
  send(bytes: Uint8Array<ArrayBuffer>): void;
  reconnect(): void;
  stop(): void;
}

export function follow<News>(follower: Follower<News>): Following {
  let socket: WebSocket | undefined;
  /** Waits for the next message or, while there is no socket, for the next attempt. */
  let timer: ReturnType<typeof setTimeout> | undefined;
  let retryMs = FIRST_RETRY_MS;

  function after(ms: number, action: () => void): void {
    clearTimeout(timer);
    timer = setTimeout(action, ms);
  }

  function disconnect(): void {
    clearTimeout(timer);
    if (socket) socket.onopen = socket.onmessage = socket.onclose = null;
    socket?.close();
    socket = undefined;
  }

  function lose(error?: string): void {
    disconnect();
    after(retryMs, connect);
    retryMs = Math.min(2 * retryMs, LONGEST_RETRY_MS);
    follower.onLost?.(error);
  }

  function receive({ data }: MessageEvent<string | ArrayBuffer>): void {
    after(SILENCE_MS, lose);
    if (typeof data !== "string") return follower.onBytes?.(new Uint8Array(data));
    const news = JSON.parse(data);
    if (news.type === "error") return lose(news.error);
    retryMs = FIRST_RETRY_MS;
    if (news.type !== "ping") follower.onNews(news);
  }

  function connect(): void {
    disconnect();
    const url = new URL(follower.path(), location.href).href.replace(/^http/, "ws");
    socket = new WebSocket(url, ["relaykit", `bearer.${currentToken()}`]);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => follower.onOpen?.();
    socket.onmessage = receive;
    socket.onclose = ({ code }) => {
      if (code !== NORMAL_CLOSURE) return lose();
      stop();
      follower.onEnd?.();
    };
    after(SILENCE_MS, lose);
  }

  function stop(): void {
    disconnect();
    listening.abort();
  }

  // A phone that changes networks, or wakes, should not wait for a timer to find that out.
  const listening = new AbortController();
  addEventListener("offline", () => lose(), listening);
  addEventListener("online", connect, listening);
  document.addEventListener("visibilitychange", () => socket ?? connect(), listening);
  connect();
  return {
    send: (bytes) => socket?.readyState === WebSocket.OPEN && socket.send(bytes),
    reconnect: connect,
    stop,
  };
}
