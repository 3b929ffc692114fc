/**
 * `bell`: a named pipe that a host reads. A byte in it makes the host look at its directory.
 *
 * Unlike a signal it needs no pid, so it works from a container or an agent's sandbox. Unlike the
 * socket it is not lost to a filter of system calls, or to a deleted file in another directory.
 */
import { encode } from "../bytes.ts";
import { libc, WRITE_ONLY } from "../terminal/libc.ts";
import { platform } from "../platform.ts";
import { sessionFile } from "./layout.ts";
import { discard } from "./stored.ts";

/** Such an open of a pipe fails unless someone reads it. */
const FOR_RINGING = WRITE_ONLY | platform.nonBlocking | platform.notFollowing;
const RING = Uint8Array.of(0);

function pathOf(dir: string): Uint8Array<ArrayBuffer> {
  return encode(`${sessionFile(dir, "bell")}\0`) as Uint8Array<ArrayBuffer>;
}

function inodeAt(path: string): number | null | undefined {
  try {
    return Deno.lstatSync(path).ino;
  } catch {
    return undefined;
  }
}

/** Rings the bell of `dir`, and says whether a host listens to it. */
export function ringBell(dir: string): boolean {
  const fd = libc.open(pathOf(dir), FOR_RINGING);
  if (fd < 0) return false;
  // A full pipe refuses the byte, but has been rung already.
  libc.write(fd, RING, 1n);
  libc.close(fd);
  return true;
}

/** Calls `listener` at each ring. Gives `undefined` on a file system that has no pipes. */
export function listenToBell(dir: string, listener: () => void): AsyncDisposable | undefined {
  const path = sessionFile(dir, "bell");
  discard(path);
  if (libc.mkfifo(pathOf(dir), 0o600) !== 0) return undefined;
  // With a writer of its own, the pipe never reads as ended.
  const [reader, writer] = [0, 1].map(() => Deno.openSync(path, { read: true, write: true }));
  let listening = true;
  const listen = async (): Promise<void> => {
    const buffer = new Uint8Array(4096);
    while (await reader.read(buffer) && listening) listener();
  };
  const listened = listen();
  return {
    async [Symbol.asyncDispose](): Promise<void> {
      listening = false;
      // Closing a file does not end a read that waits on it.
      await writer.write(RING);
      await listened;
      if (inodeAt(path) === reader.statSync().ino) discard(path);
      reader.close();
      writer.close();
    },
  };
}
