/**
 * Limits connections, which `Deno.serve` can neither count nor time out. So that listens on a private
 * socket, and each connection that is admitted here is relayed to it.
 */
import { decode } from "../bytes.ts";
import { pause } from "../wait.ts";

export const MAX_CONNECTIONS = 512;
/** Connections that have sent no request, or one with no token. Past this, the oldest is closed. */
export const MAX_STRANGERS = 128;
/** Enough to send a request, or to fetch a file of the page, on a poor network. */
const STRANGER_MS = 10_000;
const MAX_HEAD_BYTES = 32 << 10;
const BUFFER_BYTES = 16 << 10;
const ACCEPT_RETRY_MS = 100;

/** Relays the connections of `listener` to the UNIX socket `path`, for as long as the process lives. */
export async function relayConnections(listener: Deno.TcpListener, path: string): Promise<never> {
  let count = 0;
  const strangers = new Set<Disposable>();

  /** Closes `connection` soon, or sooner if there are many such, unless the result is disposed of. */
  function asStranger(connection: Disposable): Disposable {
    const deadline = setTimeout(() => connection[Symbol.dispose](), STRANGER_MS);
    strangers.add(connection);
    const [oldest] = strangers;
    if (strangers.size > MAX_STRANGERS && strangers.delete(oldest)) oldest[Symbol.dispose]();
    return {
      [Symbol.dispose](): void {
        clearTimeout(deadline);
        strangers.delete(connection);
      },
    };
  }

  async function serve(client: Deno.TcpConn): Promise<void> {
    using held = new DisposableStack();
    held.use(client);
    count++;
    held.defer(() => void count--);
    client.setNoDelay(true);
    client.setKeepAlive(true);
    const untilItSpeaks = held.use(asStranger(held));
    const request = await readHead(client);
    untilItSpeaks[Symbol.dispose]();
    const server = held.use(await Deno.connect({ transport: "unix", path }));
    await writeAll(server, request);

    async function answer(): Promise<void> {
      const response = await readHead(server);
      // The guards say this to a caller with no token, but `Deno.serve` does not act on it.
      const [head] = decode(response).split("\r\n\r\n", 1);
      if (/^connection: close$/im.test(head)) held.use(asStranger(held));
      await writeAll(client, response);
      await copy(server, client);
    }
    // If the server stops reading, as after a body that is too large, its answer is still owed.
    const answering = answer();
    const asking = copy(client, server).then((hasLeft) => hasLeft ? undefined : answering);
    await Promise.race([answering, asking]);
  }

  for (;;) {
    // Accepting fails while the process has no file descriptor to spare.
    const client = await listener.accept().catch(() => pause(ACCEPT_RETRY_MS));
    if (!client) continue;
    if (count >= MAX_CONNECTIONS) client.close();
    else {
      serve(client).catch(() => {
        // A connection that breaks concerns only its own client.
      });
    }
  }
}

/** The first bytes of a connection, once they hold a whole head of HTTP. */
async function readHead(connection: Deno.Conn): Promise<Uint8Array> {
  const buffer = new Uint8Array(MAX_HEAD_BYTES);
  for (let length = 0, count; (count = await connection.read(buffer.subarray(length)));) {
    const bytes = buffer.subarray(0, length += count);
    if (/\n\r?\n/.test(decode(bytes).trimStart())) return bytes;
  }
  throw new Error("the head is cut short, or too long");
}

/** Copies until one side is gone, and says whether that was `from`. */
async function copy(from: Deno.Conn, to: Deno.Conn): Promise<boolean> {
  const buffer = new Uint8Array(BUFFER_BYTES);
  try {
    for (let count; (count = await from.read(buffer).catch(() => null));) {
      await writeAll(to, buffer.subarray(0, count));
    }
    return true;
  } catch {
    return false;
  }
}

async function writeAll(to: Deno.Conn, bytes: Uint8Array): Promise<void> {
  while (bytes.length > 0) bytes = bytes.subarray(await to.write(bytes));
}
