/** Removes the runs that have ended. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Failure } from "../failure.ts";
import { removeWorktree, unsavedWork } from "../git/worktree.ts";
import { subdirectories } from "../store/layout.ts";
import { isHostAlive, takeLock } from "../store/lock.ts";
import { Refusal } from "./file/fault.ts";
import { questionsDir } from "../store/questions.ts";
import { runDir, StoredRun } from "./journal/stored_run.ts";

/** Which runs may go. */
export interface PruneOptions {
  /** Only those in which nothing has happened for this long. */
  olderThanMs?: number;
  /** Also those that could be resumed, and those whose journal cannot be read. */
  all?: boolean;
}

/**
 * Removes the run `id` and says whether it did. Throws, and keeps the run, if it has a process
 * that still works, or a worktree with work that exists nowhere else.
 */
export async function pruneRun(
  dataDir: string,
  id: string,
  options: PruneOptions,
): Promise<boolean> {
  const dir = runDir(dataDir, id);
  using lock = await takeLock(dir);
  if (!lock || !isWanted(dataDir, id, options)) return false;

  const worktrees = subdirectories(join(dir, "worktrees"))
    .map((name) => ({ name, path: join(dir, "worktrees", name) }));
  for (const { path } of worktrees) {
    const work = await unsavedWork(path);
    if (work) throw new Failure(`${path} has ${work}; merge them, or run 'git worktree remove'`);
  }
  for (const { name, path } of worktrees) await removeWorktree(path, `relaykit/${id}/${name}`);

  const questions = questionsDir(dataDir, id);
  if (existsSync(questions)) Deno.removeSync(questions, { recursive: true });
  // Moved away first, so that a crash cannot leave half a run under its name.
  const discarded = join(dataDir, "runs", `.${crypto.randomUUID()}`);
  Deno.renameSync(dir, discarded);
  Deno.removeSync(discarded, { recursive: true });
  return true;
}

function isWanted(dataDir: string, id: string, { olderThanMs = 0, all }: PruneOptions): boolean {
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
