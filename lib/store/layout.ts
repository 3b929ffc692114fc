/** Where sessions live on disk, and what they may be called. */
import { Failure } from "../failure.ts";
import { basename, join, resolve } from "../path.ts";
import { assertOwn } from "./ownership.ts";

/** Names are path segments and get pasted into shells, so they are kept plain. */
const NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]*$/u;
/** A file name may have 255 bytes. */
const MAX_NAME_BYTES = 128;

/** Holds the session's id in the environment of a hosted program. */
export const SESSION_VARIABLE = "RELAYKIT_SESSION_ID";

/** The files of a session directory. */
export type SessionFile =
  | "pty.sock"
  | "workers.sock"
  | "lock"
  | "bell"
  | "launch.json"
  | "agent.json"
  | "session.json"
  | "connection.json"
  | "outcome.json"
  | "stop"
  | "reaper"
  | "drive-mark.json"
  | "inbox.db"
  | "screen.json"
  | "host.log";

export function sessionFile(dir: string, file: SessionFile): string {
  return join(dir, file);
}

function xdgDir(variable: string, fallback: string): string | undefined {
  const home = Deno.env.get("HOME");
  const base = Deno.env.get(variable) || (home && join(home, fallback));
  return base ? resolve(base, "relaykit") : undefined;
}

/** The data directory: `given`, else `RELAYKIT_DATA_DIR`, else `$XDG_STATE_HOME/relaykit`. */
export function resolveDataDir(given?: string): string {
  const dir = given || Deno.env.get("RELAYKIT_DATA_DIR") ||
    xdgDir("XDG_STATE_HOME", ".local/state");
  if (!dir) throw new Failure("HOME is not set; pass --data-dir or set RELAYKIT_DATA_DIR");
  return resolve(dir);
}

/** Where settings and profiles are, if there is a home. */
export function configDir(): string | undefined {
  return xdgDir("XDG_CONFIG_HOME", ".config");
}

/** Holds what can be worked out again, and so removed at any time. */
export function cacheDir(dataDir: string): string {
  return join(dataDir, "cache");
}

/** Whether `name` can name a session, a run or a step. */
export function isSafeName(name: string): boolean {
  return NAME.test(name) && new TextEncoder().encode(name).length <= MAX_NAME_BYTES;
}

/** The directory of a session, given its name or `RUN/STEP`. Throws if another user's. */
export function sessionDir(dataDir: string, session: string): string {
  const parts = session.split("/");
  if (parts.length > 2 || !parts.every(isSafeName)) {
    throw new Failure(
      `"${session}" is not a session name: use up to ${MAX_NAME_BYTES} letters, digits, ` +
        `'_', '.' and '-', starting with a letter or digit`,
      "usage",
    );
  }
  const names = parts.length === 1 ? ["sessions", session] : ["runs", parts[0], "steps", parts[1]];
  assertOwn(dataDir, ...names);
  return join(dataDir, ...names);
}

/** The data directory in which the session `name` has the directory `dir`. */
export function dataDirOf(dir: string, name: string): string {
  return resolve(dir, name.includes("/") ? "../../../.." : "../..");
}

/** The name of a session known only by its socket: the same path always gives the same name. */
export async function nameFromSocket(socket: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(resolve(socket)));
  const stem = basename(socket).replace(/\.sock(et)?$/, "").replace(/\W+/g, "_").slice(0, 32);
  return `${stem || "socket"}-${new Uint8Array(digest, 0, 4).toHex()}`;
}

/** The directories in `parent`, by name; none if it does not exist. */
export function subdirectories(parent: string): string[] {
  try {
    return [...Deno.readDirSync(parent)].filter((entry) => entry.isDirectory)
      .map((entry) => entry.name).sort();
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return [];
    throw error;
  }
}

/** Creates `dir` and any missing parents, for this user only. */
export function makePrivateDir(dir: string): void {
  Deno.mkdirSync(dir, { recursive: true, mode: 0o700 });
}
