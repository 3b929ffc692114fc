/** A host inside another program. */
import { resolve } from "node:path";
import { Failure } from "../failure.ts";
import { resolveDataDir, sessionDir } from "../store/layout.ts";
import { MAX_SIDE, Size } from "../terminal/size.ts";

/** What to host. */
export interface HostOptions {
  /** The name by which `relaykit attach` and the other commands find the session. */
  readonly name: string;
  /** The program and its arguments. */
  readonly command: readonly string[];
  /** By default, the one that the command line uses. */
  readonly dataDir?: string;
  /** Where the program runs; by default, here. */
  readonly cwd?: string;
  /** Added to this process's environment. */
  readonly env?: Readonly<Record<string, string>>;
  /** The size until someone drives; by default 80x24. */
  readonly size?: { readonly cols: number; readonly rows: number };
  /** Where to write an asciicast. */
  readonly record?: string;
  /** Hears of trouble that does not end the session, such as a full disk. */
  readonly onWarning?: (message: string) => void;
}

/** How a hosted program ended. */
export interface SessionEnd {
  /** Whether it was told to stop. */
  readonly stopped: boolean;
  /** Its exit status, unless a signal killed it. */
  readonly code: number | null;
  /** The number of the signal that killed it. */
  readonly signal: number | null;
}

/** A session that this process hosts. Disposing of it stops it. */
export interface HostedSession extends AsyncDisposable {
  /** The path of its socket. */
  readonly socket: string;
  /** Resolves when the program and all its processes are gone. */
  readonly ended: Promise<SessionEnd>;
}

/**
 * Runs a program in a terminal that others can attach to, inside this process. Resolves once the
 * socket accepts.
 *
 * @example
 * ```ts
 * import { hostSession } from "@relaykit/relaykit";
 *
 * await using session = await hostSession({ name: "brief", command: ["sh", "-c", "exit 3"] });
 * console.log((await session.ended).code); // 3
 * ```
 */
export async function hostSession(options: HostOptions): Promise<HostedSession> {
  const { name, command, dataDir, cwd = ".", env, size, record, onWarning = () => {} } = options;
  if (command.length === 0) throw new Failure("there is no command to run", "usage");
  if (name.includes("/")) throw new Failure("a session's name has no '/'", "usage");
  if (size && !Size.safeParse(size).success) {
    throw new Failure(`a size is from 2x1 to ${MAX_SIDE}x${MAX_SIDE}`, "usage");
  }
  const dir = sessionDir(resolveDataDir(dataDir), name);
  const spec = { dir, name, command: [...command], cwd: resolve(cwd), env, size, record };
  // The terminal and its native code are loaded only by a program that hosts.
  const { startHost } = await import("./host.ts");
  const host = await startHost(spec, onWarning);
  // Nothing interrupts this host, so it always has an outcome.
  const ended = host.done.then((outcome) => {
    const { reason, code, signal } = outcome!;
    return { stopped: reason === "stopped", code, signal };
  });
  return {
    socket: host.socket,
    ended,
    async [Symbol.asyncDispose](): Promise<void> {
      host.stop();
      await ended;
    },
  };
}
