/** The session's socket file: bound without harming what else is at its path, and bound again. */
import { Failure, messageOf } from "../failure.ts";
import { dirname } from "../path.ts";
import { makePrivateDir } from "../store/layout.ts";
import { discard } from "../store/stored.ts";
import type { Descriptor } from "../terminal/descriptor.ts";
import { pause } from "../wait.ts";
import { acceptSocket, connectSocket, listenSocket } from "../wire/socket.ts";

/** `accept` fails at once while descriptors have run out. */
const ACCEPT_RETRY_MS = 100;

function entryAt(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.lstatSync(path);
  } catch {
    return undefined;
  }
}

export class Listener implements Disposable {
  #bound: { listener: Descriptor; inode: number | null | undefined } | undefined;
  #disposed = false;

  constructor(
    private readonly path: string,
    private readonly onConnection: (connection: Descriptor) => void,
  ) {}

  /** Listens, unless it does already. A stale socket is replaced; anything else is left alone. */
  async bind(): Promise<void> {
    const { path } = this;
    if (this.#ownsPath()) return;
    const entry = entryAt(path);
    if (entry && !entry.isSocket) {
      throw new Failure(`${path} exists and is not a socket; move it or choose another path`);
    }
    if (entry && await connectSocket(path).then((live) => (live.close(), true), () => false)) {
      throw new Failure(`another program is listening at ${path}; stop it or choose another path`);
    }
    if (this.#disposed || this.#ownsPath()) return;
    try {
      makePrivateDir(dirname(path));
      const listener = listenSocket(path);
      this.#bound?.listener.close();
      this.#bound = { listener, inode: entryAt(path)?.ino };
      this.#accept(listener);
    } catch (error) {
      throw new Failure(`cannot listen at ${path}: ${messageOf(error)}`);
    }
  }

  [Symbol.dispose](): void {
    if (this.#ownsPath()) discard(this.path);
    this.#bound?.listener.close();
    this.#bound = undefined;
    this.#disposed = true;
  }

  #ownsPath(): boolean {
    return this.#bound !== undefined && entryAt(this.path)?.ino === (this.#bound.inode ?? NaN);
  }

  async #accept(listener: Descriptor): Promise<void> {
    while (this.#bound?.listener === listener) {
      try {
        this.onConnection(await acceptSocket(listener));
      } catch {
        if (this.#bound?.listener === listener) await pause(ACCEPT_RETRY_MS);
      }
    }
  }
}
