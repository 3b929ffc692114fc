/** Finds a session's host anew for each attempt, since a restart may change its socket and key. */
import { Failure, messageOf } from "../failure.ts";
import { basename, dirname, resolve } from "../path.ts";
import { reachPeer } from "../client/local/connect.ts";
import { type ConnectionFile, readConnectionFile } from "../store/connection_file.ts";
import { sessionFile } from "../store/layout.ts";
import { isHostAlive } from "../store/lock.ts";
import { readOutcome } from "../store/outcome.ts";
import { findSession } from "../store/record.ts";
import type { Channel } from "../wire/channel.ts";
import type { Ending, Welcome } from "../wire/messages.ts";

/** What to attach to. */
export type Target =
  | { readonly session: string; readonly dataDir: string }
  | { readonly socket: string }
  | { readonly connectionFile: string };

/** An open line to what should be the host, or the news that the session is over. */
export type Reached =
  | {
    readonly channel: Channel;
    readonly expected?: Omit<ConnectionFile, "socket">;
    /** The ssh agent of this login, on the host's machine. */
    readonly sshAgent?: string;
  }
  | { readonly ending: Ending };

/** A way to a session: on this machine, or through `ssh`. */
export interface Route {
  /** What to call the session until its host has named it. */
  readonly name: string;
  readonly maxBackoffMs: number;
  readonly isLocal: boolean;
  /**
   * Reaches the session, which `known` describes after the first time. A `denied` failure is
   * final; any other is worth another attempt.
   */
  reach(known: Welcome | undefined, signal: AbortSignal): Promise<Reached>;
}

export class LocalRoute implements Route {
  readonly name: string;
  /** An attempt costs next to nothing, so a host that returns is found within a second. */
  readonly maxBackoffMs = 750;
  readonly isLocal = true;
  /** Who listened at the first connection. */
  #firstUser: number | undefined;

  constructor(private readonly target: Target) {
    this.name = "session" in target
      ? target.session
      : basename("socket" in target ? target.socket : target.connectionFile);
  }

  async reach(known: Welcome | undefined): Promise<Reached> {
    const dir = known?.dir ?? this.#firstDir();
    const ended = known && readOutcome(known.dir, known.session);
    if (ended) return { ending: ended };
    const file = this.#connectionFile(dir, known);
    if (file && known && file.session !== known.session) {
      throw new Failure(`another session has taken the place of "${known.name}"`, "denied");
    }
    const socket = file?.socket ?? ("socket" in this.target && resolve(this.target.socket));
    if (!socket) throw new Failure(`"${this.name}" has no connection file in ${dir}`);
    try {
      const { channel, user } = await reachPeer(socket, file && dir, this.#trusted(known));
      this.#firstUser ??= user;
      const own = user === Deno.uid();
      return { channel, expected: file, sshAgent: own ? Deno.env.get("SSH_AUTH_SOCK") : undefined };
    } catch (error) {
      if (error instanceof Failure && error.kind === "denied") throw error;
      const ending = file && readOutcome(dir, file.session);
      if (ending) return { ending };
      throw this.#unreachable(error, socket, file && dir);
    }
  }

  /**
   * Who else may be listening, besides this user and root. A socket that is named outright may be
   * shared on purpose, but whoever binds its path later is a stranger.
   */
  #trusted(known: Welcome | undefined): number | "anyone" | undefined {
    const { target } = this;
    if ("session" in target) return undefined;
    if (known || this.#firstUser !== undefined) return this.#firstUser ?? ownerOf(known!.dir);
    return "socket" in target ? "anyone" : ownerOf(target.connectionFile);
  }

  #firstDir(): string {
    const { target } = this;
    if ("session" in target) return findSession(target.dataDir, target.session).dir;
    return dirname(resolve("socket" in target ? target.socket : target.connectionFile));
  }

  #connectionFile(dir: string, known: Welcome | undefined): ConnectionFile | undefined {
    const { target } = this;
    if ("connectionFile" in target) {
      const file = readConnectionFile(target.connectionFile);
      if (file) return file;
      throw new Failure(`there is no connection file ${target.connectionFile}`);
    }
    const read = () => readConnectionFile(sessionFile(dir, "connection.json"));
    if (known || "session" in target) return read();
    // Beside a socket given by path, a file of that name may be anyone's.
    try {
      const file = read();
      // Its key is for its own user's socket, and not for one that another has put in that place.
      const owner = ownerOf(sessionFile(dir, "connection.json"));
      const theirs = owner === (ownerOf(target.socket) ?? owner);
      return theirs && file?.socket === resolve(target.socket) ? file : undefined;
    } catch {
      return undefined;
    }
  }

  #unreachable(error: unknown, socket: string, dir: string | undefined): Failure {
    if (error instanceof Deno.errors.PermissionDenied) {
      return new Failure(`no permission to connect to ${socket}`, "denied");
    }
    if (dir && !isHostAlive(dir)) {
      return new Failure(`the host of "${this.name}" is down; 'sidechannel serve' starts it again`);
    }
    const absent = error instanceof Deno.errors.NotFound ||
      error instanceof Deno.errors.ConnectionRefused;
    return new Failure(
      absent ? `no session listens at ${socket}` : `cannot reach ${socket}: ${messageOf(error)}`,
    );
  }
}

function ownerOf(path: string): number | undefined {
  try {
    return Deno.statSync(path).uid ?? undefined;
  } catch {
    return undefined;
  }
}
