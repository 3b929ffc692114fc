/** Removes what ended sessions have left in a data directory. */
import { existsSync, statSync } from "node:fs";
import { Failure } from "../failure.ts";
import { git } from "../git/git.ts";
import { removeWorktree, unsavedWork } from "../git/worktree.ts";
import { join } from "../path.ts";
import { unpackedHome } from "../self.ts";
import { Inbox } from "../store/inbox.ts";
import { cacheDir, sessionDir, subdirectories } from "../store/layout.ts";
import { isHostAlive, takeLock } from "../store/lock.ts";
import { readOutcome } from "../store/outcome.ts";
import { readRecord } from "../store/record.ts";
import { platform } from "../platform.ts";
import { closedNames, closedRoot } from "./closed.ts";
import { listSessions, sessionNames } from "./listing.ts";
import { BRANCH_PREFIX, worktreesRoot } from "./worktrees.ts";

export interface PruneOptions {
  /** Also what is interrupted, damaged, closed or holds messages, and the caches. */
  readonly all: boolean;
  /** Only what has been still for this long. */
  readonly olderThanMs: number;
  /** Hears of each thing that was due, but is kept. */
  kept(name: string, cause: unknown): void;
}

/** The names of the sessions, and the paths of the worktrees and caches, that were removed. */
export interface Pruned {
  readonly removed: string[];
  readonly worktrees: string[];
  readonly caches: string[];
}

export async function prune(dataDir: string, options: PruneOptions): Promise<Pruned> {
  const { all, olderThanMs, kept } = options;
  const isOld = (dir: string): boolean =>
    olderThanMs === 0 || Date.now() - lastWritten(dir) >= olderThanMs;
  const closed = all ? closedNames(dataDir) : [];
  const candidates = [
    ...sessionNames(dataDir).map((name) => ({ name, dir: sessionDir(dataDir, name) })),
    ...closed.map((name) => ({ name, dir: join(closedRoot(dataDir), name) })),
  ];
  const removed = [];
  for (const { name, dir } of candidates) {
    try {
      if (isOld(dir) && await removeSession(dir, name, all)) removed.push(name);
    } catch (error) {
      kept(name, error);
    }
  }
  const worktrees: string[] = [];
  for (const path of unusedWorktrees(dataDir).filter(isOld)) {
    await removeSavedWorktree(path).then(() => worktrees.push(path), (error) => kept(path, error));
  }
  const caches = all ? [cacheDir(dataDir), ...unusedBuilds()].filter(existsSync) : [];
  for (const path of caches) Deno.removeSync(path, { recursive: true });
  return { removed, worktrees, caches };
}

/** Removes what a session that never started has left. */
export async function discardSession(dataDir: string, name: string): Promise<void> {
  await removeSession(sessionDir(dataDir, name), name, true);
}

/** Says whether it removed `dir`. Without `force`, it throws for one that has something to lose. */
async function removeSession(dir: string, name: string, force: boolean): Promise<boolean> {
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
    throw new Failure(`it has undelivered messages; see 'relaykit inbox ${name}', or use --all`);
  }
}

/** When an entry of `dir` last changed. Taking the lock, as an earlier prune did, does not count. */
function lastWritten(dir: string): number {
  const names = [...Deno.readDirSync(dir)].map(({ name }) => name).filter((name) =>
    name !== "lock"
  );
  const timeOf = (name: string): number =>
    statSync(join(dir, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return names.reduce((latest, name) => Math.max(latest, timeOf(name)), 0);
}

function unusedWorktrees(dataDir: string): string[] {
  const sessions = listSessions(dataDir);
  // Nothing says where a damaged session works.
  if (sessions.some(({ state }) => state === "damaged")) return [];
  const root = worktreesRoot(dataDir);
  const isIn = (path: string, cwd: string): boolean =>
    [path, Deno.realPathSync(path)].some((form) => `${cwd}/`.startsWith(`${form}/`));
  return subdirectories(root).map((name) => join(root, name))
    .filter((path) => !sessions.some((session) => "cwd" in session && isIn(path, session.cwd)));
}

async function removeSavedWorktree(path: string): Promise<void> {
  // Without this file, Git would answer for whatever repository holds the data directory.
  if (!existsSync(join(path, ".git"))) {
    throw new Failure("it is not a worktree; remove it yourself");
  }
  const unsaved = await unsavedWork(path);
  if (unsaved) throw new Failure(`it has ${unsaved}; 'git worktree remove --force' discards it`);
  const branch = await git(path, ["branch", "--show-current"]);
  await removeWorktree(path, branch.startsWith(BRANCH_PREFIX) ? branch : undefined);
}

/** The directories into which other builds of the portable executable were unpacked. */
function unusedBuilds(): string[] {
  const own = unpackedHome();
  if (!own) return [];
  const root = join(own, "..");
  return subdirectories(root).filter((name) => /^[0-9a-f]{16}$/.test(name))
    .map((name) => join(root, name))
    .filter((home) => home !== own && !isRunning(join(home, "relaykit")));
}

function isRunning(executable: string): boolean {
  if (!platform.locksRunningPrograms) {
    const { stdout } = new Deno.Command("/bin/ps", { args: ["-axo", "comm="] }).outputSync();
    return new TextDecoder().decode(stdout).includes(executable);
  }
  try {
    // Linux refuses this while any process runs the file, in whatever PID namespace.
    Deno.openSync(executable, { write: true }).close();
    return false;
  } catch (error) {
    return !(error instanceof Deno.errors.NotFound);
  }
}
