/** The sessions in a data directory, now and as they change. */
import { messageOf } from "../../failure.ts";
import { join } from "../../path.ts";
import type { Listed, RemovedSession } from "../../protocol/session_info.ts";
import { Changes, RECHECK } from "../../store/changes.ts";
import { isSafeName, sessionDir, subdirectories } from "../../store/layout.ts";
import { isHostAlive } from "../../store/lock.ts";
import { readRecord } from "../../store/record.ts";
import { runningSteps } from "../../store/running_steps.ts";
import { readInfo } from "./read_info.ts";

const NEW_SESSION_MS = 100;

/** The row of `name` in the list, if it has one. */
export function describeSession(dataDir: string, name: string): Listed | undefined {
  const dir = sessionDir(dataDir, name);
  try {
    const record = readRecord(dir);
    const info = record && { ...readInfo(dir, record), name };
    return info?.step && info.state !== "running" ? undefined : info;
  } catch (error) {
    return { name, dir, state: "damaged", error: messageOf(error) };
  }
}

/** The names of the sessions that `serve` made, or began to. */
export function sessionNames(dataDir: string): string[] {
  return subdirectories(join(dataDir, "sessions")).filter(isSafeName);
}

/** Every session, and every flow step that is running. */
export function listSessions(dataDir: string): Listed[] {
  const names = [...sessionNames(dataDir), ...runningSteps(dataDir)];
  return names.flatMap((name) => describeSession(dataDir, name) ?? []);
}

/** The names of the running sessions that something holds up. Those that do not run are not read. */
export function heldUpSessions(dataDir: string): string[] {
  const running = sessionNames(dataDir).filter((name) =>
    isHostAlive(join(dataDir, "sessions", name))
  );
  return [...running, ...runningSteps(dataDir)].filter((name) => {
    const row = describeSession(dataDir, name);
    return row?.state === "running" && row.obstacle !== undefined;
  });
}

/** Each row of the list, and then each that changes. Only what has changed is read again. */
export async function* watchSessions(
  dataDir: string,
  signal?: AbortSignal,
): AsyncIterable<Listed | RemovedSession> {
  using changes = new Changes(signal);
  const known = new Map<string, Listed | undefined>();
  const roots = [dataDir, join(dataDir, "sessions"), join(dataDir, "runs")];
  let names: string[] = [];
  let first = true;
  for (let changed = new Set<string>(); !signal?.aborted; changed = await changes.next()) {
    const recheck = first || changed.has(RECHECK);
    if (recheck || roots.some((root) => changed.has(root))) {
      for (const root of roots) changes.watchParent(root);
      names = [...sessionNames(dataDir), ...runningSteps(dataDir)];
    }
    const listed = new Set(names);
    for (const name of new Set([...names, ...known.keys()])) {
      const dir = sessionDir(dataDir, name);
      const last = known.get(name);
      const due = changed.has(dir) || !known.has(name) || !listed.has(name);
      if (!due && !recheck) continue;
      const watched = listed.has(name) && changes.watchSession(dir);
      const died = last?.state === "running" && !isHostAlive(dir);
      if (!due && watched && !died) continue;
      // A new directory gets its lock a moment later.
      if (!known.has(name) && !first) changes.wakeIn(NEW_SESSION_MS, dir);

      const row = listed.has(name) ? describeSession(dataDir, name) : undefined;
      known.set(name, row);
      if (!listed.has(name)) {
        known.delete(name);
        changes.unwatchSession(dir);
      }
      if (JSON.stringify(row) !== JSON.stringify(last)) yield row ?? { name, state: "removed" };
    }
    first = false;
  }
}
