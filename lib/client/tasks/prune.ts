/** Removes what ended sessions have left in a data directory. */
import { existsSync, statSync } from "node:fs";
import { sweepCheckpoints } from "../../checkpoints/sweep.ts";
import { Failure, messageOf } from "../../failure.ts";
import { forgetRemoved } from "../../history/turn_index.ts";
import { basename, join } from "../../path.ts";
import { Inbox } from "../../store/inbox.ts";
import { cacheDir, isSafeName, sessionDir } from "../../store/layout.ts";
import { isHostAlive, takeLock } from "../../store/lock.ts";
import { readOutcome } from "../../store/outcome.ts";
import { readRecord } from "../../store/record.ts";
import { readLanded } from "../../tasks/land/landed_file.ts";
import { removeWorktree } from "../../tasks/remove.ts";
import { readTask, worktreesIn, worktreesRoot } from "../../tasks/task.ts";
import { deleteFromTrash, expiredTrash } from "../../tasks/trash.ts";
import { type StoredSession, storedSessions, worksIn } from "../../tasks/users.ts";
import { shellQuote } from "../../terminal/printable.ts";
import type { Pruned, PruneOptions } from "../../protocol/task_types.ts";
import { unusedBuilds } from "./unused_builds.ts";

type Report = { -readonly [Field in keyof Pruned]: Pruned[Field][number][] };

export async function prune(dataDir: string, options: PruneOptions = {}): Promise<Pruned> {
  const { names, all, force, dryRun, olderThanMs = 0 } = options;
  if (force && !names?.length) {
    throw new Failure("--force destroys work, so it needs the names of the sessions", "usage");
  }
  const report: Report = { removed: [], worktrees: [], kept: [], emptied: [] };
  const sessions = storedSessions(dataDir).filter(({ name }) => isSafeName(name));
  const worktrees = worktreesIn(worktreesRoot(dataDir));
  const isNamed = (path: string): boolean =>
    !names || names.some((name) => isWorktreeOf(dataDir, name, path));
  for (const name of names ?? []) {
    const isKnown = sessions.some((session) => session.name === name) ||
      worktrees.some((path) => isWorktreeOf(dataDir, name, path));
    if (isKnown) continue;
    throw new Failure(
      name.includes("/")
        ? `"${name}" is no session; 'relaykit flows prune' removes a run with its steps`
        : `no session "${name}" in ${dataDir}; 'relaykit ls --all' lists them`,
    );
  }

  const due = new Set(sessions.filter((session) => isDue(session, options, report)));
  for (const path of worktrees) {
    const inside = sessions.filter((session) => worksIn(path, session));
    const leaving = inside.filter((session) => due.has(session));
    const isOrphan = inside.length === 0 && isNamed(path) && isOld(path, olderThanMs);
    if (leaving.length === 0 && !isOrphan) continue;
    const staying = inside.find((session) => !due.has(session));
    if (staying) {
      // Those that only worked there, such as a lead's workers, need not wait for it.
      const owner = leaving.find(({ name }) =>
        name === (readTask(path)?.session ?? basename(path))
      );
      const reason = `the session "${staying.name}" is in it too`;
      if (owner && due.delete(owner)) {
        report.kept.push({ name: owner.name, worktree: path, reason });
      }
      continue;
    }
    const dirs = leaving.map(({ dir }) => dir);
    const removal = await removeWorktree(dataDir, path, { dryRun, force, leaving: dirs });
    if (removal.kept === undefined) {
      report.worktrees.push(removal);
      continue;
    }
    // A session is the way back to its worktree, and the record of the work there.
    for (const session of leaving) due.delete(session);
    for (const { name, dir } of isOrphan ? [{ name: path, dir: undefined }] : leaving) {
      const remedy = removal.hasWork ? `; ${remedyForWork(name, dir)}` : "";
      report.kept.push({ name, worktree: path, reason: removal.kept + remedy });
    }
  }
  for (const { name, dir } of due) {
    try {
      if (dryRun || await removeSession(dir, name, all || force)) report.removed.push(name);
      else report.kept.push({ name, reason: "it has just been started again" });
    } catch (error) {
      report.kept.push({ name, reason: messageOf(error) });
    }
  }

  if (!dryRun) {
    await sweepCheckpoints(dataDir);
    forgetRemoved(dataDir);
  }
  const caches = all && !names ? [cacheDir(dataDir), ...unusedBuilds()].filter(existsSync) : [];
  for (const path of [...expiredTrash(dataDir), ...caches]) {
    try {
      if (!dryRun) await deleteFromTrash(path);
      report.emptied.push(path);
    } catch (error) {
      report.kept.push({ name: path, reason: messageOf(error) });
    }
  }
  return report;
}

/** `dir` is the session's, if there is one. What a landing has left behind, another would too. */
function remedyForWork(name: string, dir: string | undefined): string {
  const discard = `'relaykit prune ${shellQuote(name)} --force' discards that`;
  const record = dir && readRecord(dir);
  if (!record || readLanded(dir, record.id)) return `move it elsewhere, or ${discard}`;
  return `'relaykit land ${name}' lands its work, or ${discard}`;
}

/** A worktree that has lost its session goes by that session's name, its own name or its path. */
function isWorktreeOf(dataDir: string, name: string, path: string): boolean {
  if (name === path) return true;
  if (!isSafeName(name) || existsSync(sessionDir(dataDir, name))) return false;
  return path === join(worktreesRoot(dataDir), name) || readTask(path)?.session === name;
}

/** Whether `session` is to go, as far as its own files can tell. If not, `report` may hear why. */
function isDue(session: StoredSession, options: PruneOptions, report: Report): boolean {
  const { name, dir, state, closed } = session;
  const { names, all, force, olderThanMs = 0 } = options;
  if (names ? !names.includes(name) : closed && !all) return false;
  try {
    if (state === "running" || !isOld(dir, olderThanMs)) {
      const reason = state === "running"
        ? `it is running; 'relaykit stop ${name}' ends it`
        : "it is too recent";
      if (names) report.kept.push({ name, reason });
      return false;
    }
    if (!all && !force) checkNothingIsLost(dir, name);
    return true;
  } catch (error) {
    report.kept.push({ name, reason: messageOf(error) });
    return false;
  }
}

/** Removes what a session that never started has left. */
export async function discardSession(dataDir: string, name: string): Promise<void> {
  await removeSession(sessionDir(dataDir, name), name, true);
}

/** Says whether it removed `dir`. Without `force`, it throws for one that has something to lose. */
async function removeSession(dir: string, name: string, force = false): Promise<boolean> {
  using lock = isHostAlive(dir) ? undefined : await takeLock(dir);
  if (!lock) return false;
  if (!force) checkNothingIsLost(dir, name);
  Deno.removeSync(dir, { recursive: true });
  return true;
}

function checkNothingIsLost(dir: string, name: string): void {
  const record = readRecord(dir);
  if (record && !readOutcome(dir, record.id)) {
    throw new Failure(`it was only interrupted; 'relaykit stop ${name}' ends it`);
  }
  using inbox = Inbox.existing(dir);
  const { pending = 0, uncertain = 0, stranded = 0 } = inbox?.summary() ?? {};
  if (pending + uncertain + stranded > 0) {
    throw new Failure(
      `it has undelivered messages; 'relaykit inbox ${name}' shows them, and ` +
        `'relaykit prune ${name} --all' discards them with it`,
    );
  }
}

/** Whether no entry of `dir` has changed for `ms`. Taking the lock, as a prune does, is no change. */
function isOld(dir: string, ms: number): boolean {
  if (ms === 0 || !existsSync(dir)) return true;
  return [...Deno.readDirSync(dir)].filter(({ name }) => name !== "lock").every(({ name }) =>
    Date.now() - (statSync(join(dir, name), { throwIfNoEntry: false })?.mtimeMs ?? 0) >= ms
  );
}
