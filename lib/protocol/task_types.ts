/** What the library takes and gives as it carries a task from its worktree to its clean-up. */
import * as z from "../deps/zod.ts";

/** The worktree that relaykit made, in which a session works. */
export const TaskInfo = z.object({
  /** Its top. */
  worktree: z.string(),
  /** It is no longer there, as after a landing. */
  isRemoved: z.optional(z.boolean()),
  /** The directory from which it was started. An earlier release did not record this. */
  from: z.optional(z.string()),
  /** The branch that it started from, such as `main`; or the commit, if there was none. */
  base: z.optional(z.string()),
  /** Its set-up command, for as long as that has not passed. */
  setup: z.optional(z.string()),
});
export type TaskInfo = z.infer<typeof TaskInfo>;

/** Where the work of a task has gone. */
export const Destination = z.object({
  /** The branch that has it, or that the pull request is for. */
  into: z.string(),
  /** The commit that has it. */
  commit: z.string(),
  /** The address of the pull request. */
  pullRequest: z.optional(z.string()),
});
export type Destination = z.infer<typeof Destination>;

/** What to prune. */
export interface PruneOptions {
  /** Only these sessions. By default, all that have ended. */
  readonly names?: readonly string[];
  /** Also what is interrupted, damaged, closed or holds messages, and the caches. */
  readonly all?: boolean;
  /** Only what has been still for this long. */
  readonly olderThanMs?: number;
  /** Say what would happen, and change nothing. */
  readonly dryRun?: boolean;
  /** Remove the named sessions although their work exists nowhere else. */
  readonly force?: boolean;
}

/** What a prune did, or would do. */
export interface Pruned {
  /** The names of the sessions that went. */
  readonly removed: readonly string[];
  /** The worktrees that went. */
  readonly worktrees: readonly RemovedWorktree[];
  /** What was due, but stays. */
  readonly kept: readonly Kept[];
  /** The paths of the caches, and of old entries of the trash, that went. */
  readonly emptied: readonly string[];
}

/** A worktree that has gone, with its branch if relaykit had made that up. */
export interface RemovedWorktree {
  /** Where it was. */
  readonly path: string;
  /** The unsaved work that `force` overrode. */
  readonly destroyed: readonly string[];
  /** Where its files are that no commit has. In a dry run, the trash as a whole. */
  readonly trash?: string;
  /** Commits that no branch has, as after an amend. `git reflog relaykit-removed` lists them. */
  readonly commits: readonly string[];
}

/** Something that a clean-up left alone. */
export interface Kept {
  /** A session's or a run's name, or else a path. */
  readonly name: string;
  /** The worktree that `reason` speaks of, if it is for the sake of one. */
  readonly worktree?: string;
  /** Why, such as "it has uncommitted changes (a.txt)". */
  readonly reason: string;
}

/** How to land a task. */
export interface LandOptions {
  /** The branch to land on. By default, the one that the task started from. */
  readonly into?: string;
  /** Land all its work as one commit. */
  readonly squash?: boolean;
  /** For the commit of what is uncommitted, and for the squashed one. By default, the prompt's start. */
  readonly message?: string;
  /** A shell command that must pass on the result. By default, `git config relaykit.check`. */
  readonly check?: string;
  /** Push the branch and open a pull request with `gh`, instead of moving the base. */
  readonly pr?: boolean;
  /** Leave the agent running and its worktree in place. */
  readonly keep?: boolean;
  /** Land it after a turn that did not finish, or with work that the commit leaves out. */
  readonly force?: boolean;
  /** Hears of each step, and of what hooks and the check print. */
  readonly onProgress?: (text: string) => void;
  /** Aborting it takes back what has been done, unless the base has moved already. */
  readonly signal?: AbortSignal;
}

/** What landing a task would have to do, as things stand. */
export const LandingPlan = z.object({
  /** The branch that it would land on. */
  into: z.string(),
  /** How many files it would have to commit first, and under which message by default. */
  uncommitted: z.int(),
  subject: z.string(),
  /** How many commits it has that the branch lacks, and the other way round. */
  ahead: z.int(),
  behind: z.int(),
  /** The repository's own check. */
  check: z.optional(z.string()),
});
export type LandingPlan = z.infer<typeof LandingPlan>;

/** A task that has landed. */
export interface Landed extends Destination {
  /** False if that branch had all of it already. */
  readonly isNew: boolean;
  /** Its worktree, if that has gone. */
  readonly removed?: RemovedWorktree;
  /** Why its worktree stays, although it was meant to go. */
  readonly kept?: Kept;
}

/** How to run a command in a session's directory. */
export interface ExecOptions {
  /** Give it this process's stdin, stdout and stderr, instead of collecting its output. */
  readonly inherit?: boolean;
  /** Aborting it sends the command SIGTERM. */
  readonly signal?: AbortSignal;
}

/** A command that has run. */
export interface Executed {
  /** Its exit status, or 128 plus the number of the signal that ended it. */
  readonly code: number;
  /** What it printed, unless that was inherited. */
  readonly stdout: string;
  /** The same. */
  readonly stderr: string;
}

/** How to follow something that takes a while. */
export interface ProgressOptions {
  /** Hears what it prints. */
  readonly onProgress?: (text: string) => void;
  /** Aborting it throws its reason. */
  readonly signal?: AbortSignal;
}

/** How to fork a session. */
export interface ForkOptions {
  /** By default, the session's own with `-fork` or the agent after it. */
  readonly name?: string;
  /** Go on from the end of this turn. By default from now, or from before a turn that is under way. */
  readonly turn?: number | "last";
  /** A profile. By default the same agent, with its account, model, mode and arguments. */
  readonly agent?: string;
  /** What it is to do next. */
  readonly prompt?: string;
}
