/** What relaykit knows of a worktree that it made. It is kept beside it, in `.NAME.json`. */
import * as z from "../deps/zod.ts";
import { exists } from "../files.ts";
import { askGit } from "../git/git.ts";
import { basename, dirname, join } from "../path.ts";
import type { TaskInfo } from "../protocol/task_types.ts";
import { type Format, readStored, writeStored } from "../store/stored.ts";

/** Starts the name of a branch that relaykit made up. */
export const BRANCH_PREFIX = "relaykit/";

/** What an inbox calls a set-up that has failed, and the file in which a session has its output. */
export const SETUP_ID = "set-up", SETUP_LOG = "setup.log";

const Task = z.object({
  /** The directory from which it was started. */
  from: z.string(),
  /** The Git directory that all worktrees of its repository share. */
  repository: z.string(),
  /** The session that it was made for. */
  session: z.optional(z.string()),
  /** The branch that relaykit made up for it. No other branch is ever deleted. */
  ownBranch: z.optional(z.string()),
  /** The branch that it started from, such as `refs/heads/main`; or a commit, if there was none. */
  base: z.optional(z.string()),
  setup: z.optional(z.string()),
  /** The set-up command has passed, or a person has chosen to do without it. */
  isSetUp: z.optional(z.boolean()),
  /** Set as its removal begins: the commit of `ownBranch`, which has been shown to be safe. */
  removing: z.optional(z.object({ tip: z.optional(z.string()) })),
});
export type Task = z.infer<typeof Task>;

const FORMAT: Format<Task> = { what: "task file", version: 1, schema: Task };

export function worktreesRoot(dataDir: string): string {
  return join(dataDir, "worktrees");
}

/** The worktree of a session or a run that holds `cwd`, going by its path alone. */
export function worktreeAround(dataDir: string, cwd: string): string | undefined {
  for (const root of [dataDir, realPath(dataDir)]) {
    if (!cwd.startsWith(`${root}/`)) continue;
    const [own] = /^(runs\/[^/]+\/)?worktrees\/[^/]+/.exec(cwd.slice(root.length + 1)) ?? [];
    if (own) return join(dataDir, own);
  }
  return undefined;
}

/** The worktrees in `root`, with those of which only the task file is left. */
export function worktreesIn(root: string): string[] {
  const names = [...exists(root) ? Deno.readDirSync(root) : []].flatMap(({ name, isDirectory }) =>
    isDirectory ? name : /^\.(.+)\.json$/.exec(name)?.[1] ?? []
  );
  return [...new Set(names)].sort().map((name) => join(root, name));
}

/** The worktree of a session's own in which `cwd` lies, as a session's info gives it. */
export function taskInfo(dataDir: string, cwd: string): TaskInfo | undefined {
  const worktree = cwd.includes("/worktrees/") ? worktreeAround(dataDir, cwd) : undefined;
  if (!worktree || dirname(worktree) !== worktreesRoot(dataDir)) return undefined;
  if (!exists(worktree)) return { worktree, isRemoved: true };
  const { from, base, setup, isSetUp } = readTask(worktree) ?? {};
  return { worktree, from, base: base && shortRef(base), setup: isSetUp ? undefined : setup };
}

export function taskFile(worktree: string): string {
  return join(dirname(worktree), `.${basename(worktree)}.json`);
}

/** A flow's worktree has no task file, nor has one that an earlier release made. */
export function readTask(worktree: string): Task | undefined {
  return exists(taskFile(worktree)) ? readStored(taskFile(worktree), FORMAT) : undefined;
}

export function writeTask(worktree: string, task: Task): void {
  writeStored(taskFile(worktree), FORMAT, task);
}

/**
 * What the work in `cwd` started from, as a full ref or a commit. Where nothing was recorded, it is
 * the branch of the main checkout for a linked worktree, and otherwise the default branch.
 */
export async function baseOf(cwd: string): Promise<string | undefined> {
  const top = await askGit(cwd, ["rev-parse", "--show-toplevel"]);
  if (top === undefined) return undefined;
  const recorded = basename(dirname(top)) === "worktrees" && readTask(top)?.base;
  if (recorded) return recorded;
  const isLinked = await askGit(cwd, ["rev-parse", "--git-dir"]).then((dir) =>
    /\/worktrees\/[^/]+$/.test(dir ?? "")
  );
  const guesses = ["refs/remotes/origin/HEAD", "refs/heads/main", "refs/heads/master"];
  for (const guess of isLinked ? ["main-worktree/HEAD", ...guesses] : guesses) {
    const ref = await askGit(cwd, ["rev-parse", "--verify", "-q", "--symbolic-full-name", guess]);
    if (ref?.startsWith("refs/")) return ref;
  }
  return undefined;
}

/** `refs/heads/main` as `main`, and `refs/remotes/origin/main` as `origin/main`. */
export function shortRef(ref: string): string {
  return ref.replace(/^refs\/(heads|remotes|tags)\//, "");
}

/** `path` without links, or as it is if it is not there. */
export function realPath(path: string): string {
  return exists(path) ? Deno.realPathSync(path) : path;
}

/** Whether `path` is `dir`, or lies in it. */
export function isWithin(dir: string, path: string): boolean {
  return `${realPath(path)}/`.startsWith(`${realPath(dir)}/`);
}
