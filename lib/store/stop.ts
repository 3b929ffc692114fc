/** Ends a session from outside, through its directory: the socket may be gone. */
import { exists } from "../files.ts";
import { Failure } from "../failure.ts";
import { pollUntil } from "../wait.ts";
import { ringBell } from "./bell.ts";
import { sessionFile } from "./layout.ts";
import { isHostAlive, signalHost, takeLock } from "./lock.ts";
import { type Outcome, readOutcome, writeOutcome } from "./outcome.ts";
import { awaitReaper } from "./reaper.ts";
import { readRecord } from "./record.ts";
import { discard } from "./stored.ts";

/** A host gives its child 2 s to leave before it kills it; past this the host is stuck. */
const GRACE_MS = 10_000;
/** By now a host has found the request unasked, or has made its bell if it was only starting. */
const UNRUNG_MS = 3000;

/** Asks whichever host has `dir` to stop. An empty file, so that it works on a full disk. */
function requestStop(dir: string): void {
  Deno.writeFileSync(sessionFile(dir, "stop"), new Uint8Array(), { mode: 0o600 });
}

/** Whether a stop has been asked for, and no host has taken that up. */
export function hasStopRequest(dir: string): boolean {
  return exists(sessionFile(dir, "stop"));
}

/** Whether a stop was asked for since the last call. */
export function takeStopRequest(dir: string): boolean {
  try {
    Deno.removeSync(sessionFile(dir, "stop"));
    return true;
  } catch {
    return false;
  }
}

/**
 * Ends the session in `dir`, and returns once its host is gone. Gives the outcome, which is the
 * child's own if it had already ended, or `undefined` if no session ever started there.
 */
export async function stopSession(dir: string): Promise<Outcome | undefined> {
  if (isHostAlive(dir)) {
    const gone = (): boolean => {
      ringBell(dir);
      return !isHostAlive(dir);
    };
    requestStop(dir);
    signalHost(dir, "SIGCONT");
    // A host that cannot be rung leaves for SIGTERM, and its session is then ended from here.
    if (!await pollUntil(gone, UNRUNG_MS) && !ringBell(dir)) signalHost(dir, "SIGTERM");
    const ended = await pollUntil(gone, GRACE_MS - UNRUNG_MS) ||
      (signalHost(dir, "SIGKILL") && await pollUntil(gone, GRACE_MS));
    if (!ended && isHostAlive(dir)) {
      throw new Failure(
        `the host in ${dir} has not stopped, and cannot be signalled from here; ` +
          "stop it from outside this container or sandbox",
      );
    }
    // The reaper of a host that had to be killed learns from the request that this was no crash.
    await awaitReaper(dir);
    takeStopRequest(dir);
  }
  await awaitReaper(dir);
  const record = readRecord(dir);
  if (!record) return undefined;
  return readOutcome(dir, record.id) ?? await endInterrupted(dir, record.id);
}

async function endInterrupted(dir: string, id: string): Promise<Outcome> {
  using lock = await takeLock(dir);
  if (!lock) {
    throw new Failure(`a host started in ${dir} while it was being stopped; stop it again`);
  }
  // A log that is damaged, or on a full disk, must not keep a session from being stopped.
  await import("./cut_turns.ts").then(({ closeCutTurns }) => closeCutTurns(dir, id)).catch(
    () => {},
  );
  const outcome: Outcome = { id, reason: "stopped", code: null, signal: null, endedAt: Date.now() };
  writeOutcome(dir, outcome);
  discard(sessionFile(dir, "pty.sock"));
  return outcome;
}
