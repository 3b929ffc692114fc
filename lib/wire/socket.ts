/** UNIX sockets at paths of any length. Deno's own hide their descriptor, and so their peer too. */
import { concat, encode } from "../bytes.ts";
import { dirname, join } from "../path.ts";
import { Descriptor } from "../terminal/descriptor.ts";
import { libc, makeNonBlocking, POLLIN, systemError } from "../terminal/libc.ts";
import { type Platform, platform } from "../platform.ts";
import { readiness } from "../terminal/poller.ts";

/** The shorter of the limits of Linux (107) and macOS. */
const MAX_PATH_BYTES = 103;
/** `AF_UNIX` and `SOCK_STREAM`, on both systems. */
const UNIX = 1, STREAM = 1;
/** Connections that may wait to be accepted. The system cuts this to its own limit. */
const BACKLOG = 4096;

/** Whether a program can connect to a socket at `path` as it is. */
export function isShortSocketPath(path: string): boolean {
  return encode(path).length <= MAX_PATH_BYTES;
}

/** A short path that leads to `target` for a moment, through a directory private to this user. */
function shortLink(target: string): { path: string } & Disposable {
  const dir = Deno.makeTempDirSync({ dir: "/tmp", prefix: "relaykit-" });
  Deno.chmodSync(dir, 0o700);
  Deno.symlinkSync(target, join(dir, "link"));
  return {
    path: join(dir, "link"),
    [Symbol.dispose]: () => Deno.removeSync(dir, { recursive: true }),
  };
}

/** Connects to the socket at the absolute `path`. */
// deno-lint-ignore require-await
export async function connectSocket(path: string): Promise<Descriptor> {
  using link = isShortSocketPath(path) ? undefined : shortLink(path);
  const address = socketAddress(link?.path ?? path);
  return openSocket((fd) => libc.connect(fd, address, address.length));
}

/**
 * Listens at the absolute `path`, mode 0600 from the start, replacing whatever is there. The socket
 * is bound under another name and renamed, which allows a long name.
 */
export function listenSocket(path: string): Descriptor {
  const draftName = `.${crypto.randomUUID().slice(0, 8)}.sock`;
  const draft = join(dirname(path), draftName);
  using link = isShortSocketPath(draft) ? undefined : shortLink(dirname(path));
  const address = socketAddress(link ? join(link.path, draftName) : draft);
  const umask = Deno.umask(0o177);
  let listener: Descriptor | undefined;
  try {
    listener = openSocket((fd) =>
      libc.bind(fd, address, address.length) || libc.listen(fd, BACKLOG)
    );
    Deno.renameSync(draft, path);
    return listener;
  } catch (error) {
    listener?.close();
    throw error;
  } finally {
    Deno.umask(umask);
  }
}

/** Waits for the next connection. Throws if none could be taken, or `listener` is closed. */
export async function acceptSocket(listener: Descriptor): Promise<Descriptor> {
  if (!await readiness(listener.fd, POLLIN)) throw new Error("the socket is closed");
  return adopt(libc.accept(listener.fd, null, null));
}

/** The user who listens at the other end of `socket`, as the kernel knows it. */
export function peerUser(socket: Descriptor): number | undefined {
  return peerCredentials(socket)?.[platform.peerCredentials.uidWord];
}

/** The process that made the other end of `socket`, where the kernel tells. */
export function peerProcess(socket: Descriptor): number | undefined {
  const { pidWord } = platform.peerCredentials;
  return pidWord === undefined ? undefined : peerCredentials(socket)?.[pidWord];
}

function peerCredentials({ fd }: Descriptor): Uint32Array | undefined {
  const { level, option } = platform.peerCredentials;
  const value = new Uint32Array(32);
  const known = libc.getsockopt(fd, level, option, value, Uint32Array.of(value.byteLength)) === 0;
  return known ? value : undefined;
}

/** A `struct sockaddr_un`. */
export function socketAddress(path: string, system: Platform = platform): Uint8Array<ArrayBuffer> {
  const address = concat([new Uint8Array(2), encode(path), new Uint8Array(1)]);
  address.set(system.addressHasLength ? [address.length, UNIX] : [UNIX, 0]);
  return address;
}

/** Makes a socket and calls `use`, which gives 0 or else has failed. */
function openSocket(use: (fd: number) => number): Descriptor {
  const socket = adopt(libc.socket(UNIX, STREAM, 0));
  if (use(socket.fd) === 0) return socket;
  const error = systemError();
  socket.close();
  throw error;
}

function adopt(fd: number): Descriptor {
  if (fd < 0) throw systemError();
  libc.ioctl(fd, platform.closeOnExec);
  makeNonBlocking(fd);
  return new Descriptor(fd);
}
