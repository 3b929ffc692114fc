/** UNIX sockets at paths of any length. */
import { encode } from "../bytes.ts";
import { dirname, join } from "../path.ts";

/** The shorter of the limits of Linux (107) and macOS. */
const MAX_PATH_BYTES = 103;

function isShort(path: string): boolean {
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
export async function connectSocket(path: string): Promise<Deno.UnixConn> {
  using link = isShort(path) ? undefined : shortLink(path);
  return await Deno.connect({ transport: "unix", path: link?.path ?? path });
}

/**
 * Listens at the absolute `path`, mode 0600 from the start, replacing whatever is there.
 *
 * The socket is bound under another name and renamed. That allows a long name, and stops Deno from
 * unlinking `path` at close, when it may belong to the next host.
 */
export function listenSocket(path: string): Deno.UnixListener {
  const draftName = `.${crypto.randomUUID().slice(0, 8)}.sock`;
  const draft = join(dirname(path), draftName);
  using link = isShort(draft) ? undefined : shortLink(dirname(path));
  const umask = Deno.umask(0o177);
  let listener: Deno.UnixListener | undefined;
  try {
    listener = Deno.listen({ transport: "unix", path: link ? join(link.path, draftName) : draft });
    Deno.renameSync(draft, path);
    return listener;
  } catch (error) {
    listener?.close();
    throw error;
  } finally {
    Deno.umask(umask);
  }
}
