/** The one decision on whether a worktree may go, and the one way in which it does. */
import { cpSync } from "node:fs";
import { lockDirectory } from "../directory_lock.ts";
import { Failure, hasCode, messageOf } from "../failure.ts";
import { exists } from "../files.ts";
import { checkoutOf } from "../git/branch.ts";
import { causeOf, git } from "../git/git.ts";
import {
  commitOf,
  keepBooks,
  lockWorktreeList,
  rememberCommits,
  snapshotStaged,
} from "../git/worktree.ts";
import { basename, join } from "../path.ts";
import type { RemovedWorktree } from "../protocol/task_types.ts";
import { discard } from "../store/stored.ts";
import { pause } from "../wait.ts";
import { includedFiles } from "./included_files.ts";
import { some, type Survey, survey } from "./losses.ts";
import { commitsOutside, lastingRefs } from "./merged.ts";
import { readTask, type Task, taskFile, writeTask } from "./task.ts";
import { committedFiles, dropSafeFiles, hashOf, moveToTrash, type SafeFiles } from "./trash.ts";
import { processesIn, runsIn, storedSessions, worksIn } from "./users.ts";

/** Long enough for another clean-up, or a start, to be done with the worktree. */
const LOCK_WAIT_MS = 1000;
const LOOK_AGAIN_MS = 50;

/** What Git keeps for any worktree, and the survey has accounted for. The rest goes to the trash. */
const ACCOUNTED_FOR = new RegExp(
  "^(\\w*HEAD|AUTO_MERGE|MERGE_RR|\\w+_(EDIT)?MSG|commondir|gitdir|index|sharedindex\\..*|" +
    "logs|refs|reftable|info|config\\.worktree|modules|fsmonitor.*|relaykit-.*)$",
);

export interface RemovalOptions {
  /** Decide, and change nothing. */
  readonly dryRun?: boolean;
  /** Remove it in spite of unsaved work and of processes inside. */
  readonly force?: boolean;
  /** The directories of sessions that go with it, although they have not ended. */
  readonly leaving?: readonly string[];
  /** The branch that has just been given its work, as a full ref. */
  readonly landedOn?: string;
  /** How long processes that are found inside may take to leave. By default, no time. */
  readonly waitMs?: number;
}

/** What became of a worktree, or would. */
export type Removal =
  | (RemovedWorktree & { readonly kept?: undefined })
  | { readonly path: string; readonly kept: string; readonly hasWork?: boolean };

/**
 * Removes the worktree at `path`, with the branch that relaykit made for it, unless someone uses it
 * or it has work that exists nowhere else. In doubt it is kept. A removal that was cut short is
 * finished.
 */
export async function removeWorktree(
  dataDir: string,
  path: string,
  options: RemovalOptions = {},
): Promise<Removal> {
  try {
    using lock = await lockDirectory(path, { waitMs: LOCK_WAIT_MS });
    if (lock) return await removeOnceVacant(dataDir, path, options);
    if (exists(path)) return { path, kept: "a session is starting in it, or it is being landed" };
    if (!options.dryRun) await forget(path, readTask(path));
    return { path, destroyed: [], commits: [] };
  } catch (error) {
    return { path, kept: messageOf(error) };
  }
}

/** Each try surveys the worktree anew, since a process that has left may have changed it. */
async function removeOnceVacant(
  dataDir: string,
  path: string,
  options: RemovalOptions,
): Promise<Removal> {
  let deadline: number | undefined;
  while (true) {
    try {
      return await removeLocked(dataDir, path, options);
    } catch (error) {
      deadline ??= performance.now() + (options.waitMs ?? 0);
      if (!hasCode(error, "occupied") || performance.now() >= deadline) throw error;
      await pause(LOOK_AGAIN_MS);
    }
  }
}

async function removeLocked(
  dataDir: string,
  path: string,
  options: RemovalOptions,
): Promise<Removal> {
  const { dryRun, force, landedOn } = options;
  refuseIfInUse(dataDir, path, options);
  const isBare = [...Deno.readDirSync(path)].length === 0;
  let found: Survey | undefined;
  let losses: string[] = [];
  try {
    if (!isBare) ({ losses } = found = await survey(path, landedOn));
  } catch (error) {
    if (!force) throw error;
    losses = [`whatever it holds, since ${messageOf(error).replace(/;.*/, "")}`];
  }
  if (found && exists(join(found.gitDir, "locked"))) {
    throw new Failure(`it is locked; 'git worktree unlock ${path}' releases it`);
  }
  if (losses.length > 0 && !force) {
    return { path, kept: `it has ${losses.join(", and ")}`, hasWork: true };
  }
  const commits = found?.unreferenced ?? [];
  if (dryRun) {
    const fillsTrash = found?.hasIgnoredFiles || losses.length > 0;
    return {
      path,
      destroyed: losses,
      commits,
      trash: fillsTrash ? join(dataDir, "trash") : undefined,
    };
  }
  // The survey has taken a while.
  refuseIfInUse(dataDir, path, options);
  if (found && losses.length > 0) {
    // What was only staged is in no file, so the trash would not have it.
    const staged = await snapshotStaged(path);
    if (staged) found = { ...found, unreferenced: [...commits, staged] };
  }
  const trash = await takeAway(dataDir, path, found);
  return { path, destroyed: losses, commits: found?.unreferenced ?? [], trash };
}

function refuseIfInUse(dataDir: string, path: string, { leaving, force }: RemovalOptions): void {
  const user = storedSessions(dataDir).find((session) =>
    session.state !== "ended" && worksIn(path, session) &&
    (session.state === "running" || !leaving?.includes(session.dir))
  );
  if (user) {
    const verb = user.state === "damaged" ? "may work" : "works";
    throw new Failure(`the ${user.state} session "${user.name}" ${verb} in it`);
  }
  const [run] = force ? [] : runsIn(dataDir, path);
  if (run) throw new Failure(`the flow run "${run}" works in it, and has not ended`);
  const processes = force ? [] : processesIn(path);
  if (processes.length > 0) {
    throw new Failure(`it is the directory of ${some(processes)}`, "failed", "occupied");
  }
}

/**
 * The whole directory moves to the trash first, and only there are files deleted, each once its
 * bytes are seen to be committed. So whatever the survey missed, or came after it, is still there.
 */
async function takeAway(
  dataDir: string,
  path: string,
  found: Survey | undefined,
): Promise<string | undefined> {
  let safe: SafeFiles = new Map();
  let task: Task | undefined;
  if (found) {
    task = { ...found.task, removing: { tip: found.tip } };
    // After `force`, a submodule's commit may be the very thing that is lost.
    const checkouts = found.losses.length > 0 ? [path] : found.checkouts;
    safe = new Map([...await copiedFiles(task), ...await committedFiles(checkouts)]);
    await keepCommits(found, `from the worktree ${basename(path)}`);
    writeTask(path, task);
  }
  const entry = await moveToTrash(dataDir, path);
  if (found) keepGitFiles(found, entry);
  await forget(path, task);
  await dropSafeFiles(entry, safe);
  return exists(entry) ? entry : undefined;
}

async function keepCommits({ task, tip, unreferenced }: Survey, origin: string): Promise<void> {
  const { repository, base, ownBranch } = task;
  // A remote's branch may have been deleted there, and then goes at the next `fetch --prune`.
  const local = (await lastingRefs(repository, [base], `refs/heads/${ownBranch}`))
    .filter((ref) => !ref.startsWith("refs/remotes/") || ref === base);
  const onlyPushed = tip ? await commitsOutside(repository, [tip], local, ["--max-count=1"]) : [];
  await rememberCommits(repository, [...new Set([...onlyPushed, ...unreferenced])], origin);
}

/** The files that `.worktreeinclude` had copied, as the checkout that they came from has them now. */
async function copiedFiles({ from }: Task): Promise<SafeFiles> {
  const files: SafeFiles = new Map();
  const top = exists(from) && checkoutOf(from);
  if (!top) return files;
  for (const path of await includedFiles(top).catch(() => [])) {
    await hashOf(join(top, path)).then((hash) => files.set(path, hash), () => {});
  }
  return files;
}

function keepGitFiles({ gitDir, losses }: Survey, entry: string): void {
  for (const { name } of Deno.readDirSync(gitDir)) {
    if (ACCOUNTED_FOR.test(name) && !(name === "modules" && losses.length > 0)) continue;
    cpSync(join(gitDir, name), join(entry, ".git-files", name), { recursive: true });
  }
}

/** Clears up after a directory that is gone. If someone else took it, Git's part is left to them. */
async function forget(path: string, task: Task | undefined): Promise<void> {
  if (task?.removing && exists(task.repository)) {
    const { repository, ownBranch, removing: { tip } } = task;
    using _turn = await lockWorktreeList(repository);
    const listed = await git(repository, ["worktree", "list", "--porcelain"]);
    const own = join(Deno.realPathSync(join(path, "..")), basename(path));
    if (listed.split("\n").includes(`worktree ${own}`)) {
      const removed = await keepBooks(repository, ["worktree", "remove", "--", own]);
      if (!removed.ok) throw new Failure(`Git still lists it: ${causeOf(removed)}`);
    }
    // Git refuses this for a branch that someone has checked out elsewhere, which then stays.
    if (tip && tip === await commitOf(repository, `refs/heads/${ownBranch}`)) {
      await keepBooks(repository, ["branch", "--quiet", "-D", "--", ownBranch!]);
    }
  }
  discard(taskFile(path));
}
