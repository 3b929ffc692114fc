/** Finds a session's host anew for each attempt, since a restart may change its socket and key. */
import { Failure, messageOf } from "../failure.ts";
import { basename, dirname, resolve } from "../path.ts";
import { reachSocket } from "../client/connect.ts";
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
  | { readonly channel: Channel; readonly expected?: Omit<ConnectionFile, "socket"> }
  | { readonly ending: Ending };

/** A way to a session: on this machine, or through `ssh`. */
export interface Route {
  /** What to call the session until its host has named it. */
  readonly name: string;
  readonly maxBackoffMs: number;
  /**
   * Reaches the session, which `known` describes after the first time. A `denied` failure is
   * final; any other is worth another attempt.
   */
  reach(known: Welcome | undefined, signal: AbortSignal): Promise<Reached>;
  /** Ends a driver's lease on the inbox's mode when the host could not be told. */
  release(known: Welcome, client: string): Promise<void>;
}

export class LocalRoute implements Route {
  readonly name: string;
  /** An attempt costs next to nothing, so a host that returns is found within a second. */
  readonly maxBackoffMs = 750;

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
      return { channel: await reachSocket(socket, file && dir), expected: file };
    } catch (error) {
      const ending = file && readOutcome(dir, file.session);
      if (ending) return { ending };
      throw this.#unreachable(error, socket, file && dir);
    }
  }

  async release({ dir }: Welcome, client: string): Promise<void> {
    const { Inbox } = await import("../store/inbox.ts");
    using inbox = Inbox.existing(dir, 1000);
    inbox?.release(client);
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
      return file?.socket === resolve(target.socket) ? file : undefined;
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
