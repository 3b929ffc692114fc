/**
 * What a landing that was killed has left. Nearly every moment of one is an ordinary state of a
 * branch, from which the next simply goes on. The rest are noted in a file, and put right here.
 */
import * as z from "../../deps/zod.ts";
import { statIfThere } from "../../files.ts";
import { askGit } from "../../git/git.ts";
import { commitOf, repositoryOf } from "../../git/worktree.ts";
import { join } from "../../path.ts";
import { discard, type Format, readStored, writeStored } from "../../store/stored.ts";
import { pause, pollUntil } from "../../wait.ts";
import { processesIn } from "../users.ts";
import { change, followSubmodules } from "./context.ts";
import { checkoutWith } from "./target.ts";

/** How long a `git` of the killed landing may go on, as in a slow hook. */
const ORPHAN_MS = 60_000;
/** No program that is not `git` holds one of Git's locks for this long. */
const STALE_LOCK_MS = 1000;

const Note = z.object({
  startedAt: z.number(),
  /** The full refs of the worktree's branch, and of the target. */
  branch: z.optional(z.string()),
  target: z.string(),
  /** The commit into which the target is being merged, or from which that is being taken back. */
  merging: z.optional(z.string()),
  /** `HEAD` has left `from` for `onto`, to make the squashed commit there. */
  squashing: z.optional(z.object({ from: z.string(), onto: z.string() })),
  /** The target is being moved to `result`, which has the files of the worktree's `head`. */
  advancing: z.optional(z.object({ head: z.string(), result: z.string() })),
});
export type Note = z.infer<typeof Note>;

const FORMAT: Format<Note> = { what: "landing file", version: 1, schema: Note };

const NOTE_FILE = "relaykit-landing.json";

export function readNote(gitDir: string): Note | undefined {
  return readStored(join(gitDir, NOTE_FILE), FORMAT);
}

export function writeNote(gitDir: string, note: Note): void {
  writeStored(join(gitDir, NOTE_FILE), FORMAT, note);
}

/** Says which step is under way. */
export function noteStep(gitDir: string, step: Partial<Note>): void {
  const { startedAt, branch, target } = readNote(gitDir)!;
  writeNote(gitDir, { startedAt, branch, target, ...step });
}

export function dropNote(gitDir: string): void {
  discard(join(gitDir, NOTE_FILE));
}

/** Brings the worktree to a state from which a landing can start. It undoes no one else's work. */
export async function recover(worktree: string, note: Note): Promise<void> {
  const checkouts = [worktree, await checkoutWith(worktree, note.target) ?? worktree];
  const isQuiet = (): boolean =>
    !checkouts.flatMap(processesIn).some((process) => process.startsWith("git "));
  if (await pollUntil(isQuiet, ORPHAN_MS)) await removeStaleLocks(checkouts, note);

  const head = await commitOf(worktree, "HEAD");
  if (note.merging === head && !await commitOf(worktree, "MERGE_HEAD")) {
    // Git has put the merge in the index, and had not yet said that it is one.
    const merged = await askGit(worktree, ["rev-parse", "--verify", "--quiet", "AUTO_MERGE"]);
    if (merged && merged === await askGit(worktree, ["write-tree"])) {
      await change(worktree, ["reset", "--quiet", "--merge"]);
    }
  }
  // One that was left behind would pass for the agent's work, and be committed.
  if (note.merging) await followSubmodules(worktree);
  if (note.squashing && !await askGit(worktree, ["symbolic-ref", "--quiet", "HEAD"])) {
    const { from, onto } = note.squashing;
    const treeOf = (commit: string): Promise<string | undefined> =>
      askGit(worktree, ["rev-parse", `${commit}^{tree}`]);
    const isSquash = await commitOf(worktree, "HEAD^") === onto &&
      await treeOf("HEAD") === await treeOf(from);
    if (head === onto || isSquash) await returnHead(worktree, note.branch, from);
  }
}

/** Puts `HEAD` back on `branch`, or if it had none at `commit`. No file changes. */
export async function returnHead(
  worktree: string,
  branch: string | undefined,
  commit: string,
): Promise<void> {
  await change(
    worktree,
    branch ? ["symbolic-ref", "HEAD", branch] : ["update-ref", "--no-deref", "HEAD", commit],
  );
}

/** The locks that were taken since the killed landing began, and that no `git` is left to hold. */
async function removeStaleLocks(checkouts: string[], note: Note): Promise<void> {
  const repository = await repositoryOf(checkouts[0]);
  const locked = [note.target, note.branch ?? note.target].map((ref) => join(repository, ref));
  for (const checkout of checkouts) {
    const gitDir = await askGit(checkout, ["rev-parse", "--absolute-git-dir"]);
    if (gitDir) locked.push(...["index", "HEAD", "ORIG_HEAD"].map((name) => join(gitDir, name)));
  }
  const timeOf = (lock: string): number => Number(statIfThere(lock)?.mtime);
  const found = locked.map((path) => `${path}.lock`).map((lock) => ({ lock, time: timeOf(lock) }))
    .filter(({ time }) => time >= note.startedAt - STALE_LOCK_MS);
  if (found.length > 0) await pause(STALE_LOCK_MS);
  for (const { lock, time } of found) if (timeOf(lock) === time) discard(lock);
}
