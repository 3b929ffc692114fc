/**
 * Keeps a program's ssh agent alive across logins. Its `SSH_AUTH_SOCK` names a link, which the host
 * points at the agent of whoever drives.
 */
import { join } from "../path.ts";
import { discard } from "../store/stored.ts";
import { isShortSocketPath } from "../wire/socket.ts";

export class SshAgentLink implements Disposable {
  /** What the program is given. */
  readonly path: string;
  /** Made only if the session's own directory is too deep for a socket's path. */
  readonly #shortDir: string | undefined;
  #target: string | undefined;

  /** Makes a link in the session directory `dir` to the agent that the host was started with. */
  constructor(dir: string, private readonly first: string) {
    if (!isShortSocketPath(join(dir, "ssh-agent"))) {
      this.#shortDir = Deno.makeTempDirSync({ dir: "/tmp", prefix: "relaykit-" });
      Deno.chmodSync(this.#shortDir, 0o700);
    }
    this.path = join(this.#shortDir ?? dir, "ssh-agent");
    this.#point(first);
  }

  /** Points at the first of the drivers' `sockets` that exists, or else at an earlier one. */
  follow(sockets: readonly string[]): void {
    const live = [...sockets, this.first, this.#target ?? ""].find((socket) =>
      this.#isUsable(socket)
    );
    try {
      if (live && live !== this.#target) this.#point(live);
    } catch {
      // On a full disk the link stays as it is.
    }
  }

  [Symbol.dispose](): void {
    if (this.#shortDir) Deno.removeSync(this.#shortDir, { recursive: true });
  }

  #isUsable(socket: string): boolean {
    try {
      const { isSocket, uid } = Deno.statSync(socket);
      return socket !== this.path && Boolean(isSocket) && uid === Deno.uid();
    } catch {
      return false;
    }
  }

  #point(target: string): void {
    const draft = `${this.path}.new`;
    discard(draft);
    Deno.symlinkSync(target, draft);
    Deno.renameSync(draft, this.path);
    this.#target = target;
  }
}
