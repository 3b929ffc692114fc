/** Removes the runs that have ended. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { sweepCheckpoints } from "../checkpoints/sweep.ts";
import { Failure } from "../failure.ts";
import { forgetRemoved } from "../history/turn_index.ts";
import type { Kept, RemovedWorktree } from "../protocol/task_types.ts";
import { subdirectories } from "../store/layout.ts";
import { isHostAlive, takeLock } from "../store/lock.ts";
import { removeWorktree } from "../tasks/remove.ts";
import { worktreesIn } from "../tasks/task.ts";
import { deleteFromTrash, expiredTrash } from "../tasks/trash.ts";
import { Refusal } from "./file/fault.ts";
import { questionsDir } from "../store/questions.ts";
import { runDir, StoredRun } from "./journal/stored_run.ts";

/** Which runs may go. */
export interface PruneOptions {
  /** Only those in which nothing has happened for this long. */
  olderThanMs?: number;
  /** Also those that could be resumed, and those whose journal cannot be read. */
  all?: boolean;
  /** Also those, and those whose worktrees have work that exists nowhere else. */
  force?: boolean;
  dryRun?: boolean;
}

/** What became of a run, or would. */
export interface PrunedRun {
  isRemoved: boolean;
  worktrees: RemovedWorktree[];
  /** The worktrees for whose sake it stays. */
  kept: Kept[];
}

/** Removes the run `id`, if all its worktrees may go. Throws if it has a process that still works. */
export async function pruneRun(
  dataDir: string,
  id: string,
  options: PruneOptions,
): Promise<PrunedRun> {
  const dir = runDir(dataDir, id);
  using lock = await takeLock(dir);
  if (!lock || !isWanted(dataDir, id, options)) {
    return { isRemoved: false, worktrees: [], kept: [] };
  }

  const removeAll = async (dryRun: boolean): Promise<PrunedRun> => {
    const result: PrunedRun = { isRemoved: true, worktrees: [], kept: [] };
    for (const path of worktreesIn(join(dir, "worktrees"))) {
      const removal = await removeWorktree(dataDir, path, { dryRun, force: options.force });
      if (removal.kept === undefined) result.worktrees.push(removal);
      else result.kept.push({ name: id, worktree: path, reason: removal.kept });
    }
    return { ...result, isRemoved: result.kept.length === 0 };
  };
  // One worktree that must stay keeps the others too.
  const planned = await removeAll(true);
  if (!planned.isRemoved) return { ...planned, worktrees: [] };
  if (options.dryRun) return planned;
  const pruned = await removeAll(false);
  if (!pruned.isRemoved) return pruned;

  const questions = questionsDir(dataDir, id);
  if (existsSync(questions)) Deno.removeSync(questions, { recursive: true });
  // Moved away first, so that a crash cannot leave half a run under its name.
  const discarded = join(dataDir, "runs", `.${crypto.randomUUID()}`);
  Deno.renameSync(dir, discarded);
  Deno.removeSync(discarded, { recursive: true });
  return pruned;
}

/** Frees the checkpoints and words of runs that have gone, and what has had its days in the trash. */
export async function tidyAfterRuns(dataDir: string): Promise<void> {
  await sweepCheckpoints(dataDir);
  forgetRemoved(dataDir);
  for (const entry of expiredTrash(dataDir)) await deleteFromTrash(entry);
}

function isWanted(dataDir: string, id: string, options: PruneOptions): boolean {
  const { olderThanMs = 0 } = options;
  const all = options.all || options.force;
  try {
    using run = StoredRun.read(dataDir, id);
    const { status, updatedMs } = run.state;
    if (olderThanMs > 0 && Date.now() - updatedMs < olderThanMs) return false;
    if (!["running", "interrupted", "parked"].includes(status)) return true;
    if (!all) return false;
  } catch (error) {
    if (!all || !(error instanceof Refusal)) throw error;
    const { mtime } = Deno.statSync(runDir(dataDir, id));
    if (olderThanMs > 0 && Date.now() - Number(mtime) < olderThanMs) return false;
  }
  refuseLiveSteps(runDir(dataDir, id));
  return true;
}

/** An agent's host locks its step's directory, and a command that of its attempt. */
function refuseLiveSteps(dir: string): void {
  for (const step of subdirectories(join(dir, "steps"))) {
    const stepDir = join(dir, "steps", step);
    const attempts = subdirectories(stepDir).map((attempt) => join(stepDir, attempt));
    if ([stepDir, ...attempts].some(isHostAlive)) {
      throw new Failure(`its step "${step}" is still running`);
    }
  }
}
