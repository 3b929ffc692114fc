/** What the library takes and gives as it carries a task from its worktree to its clean-up. */

/** The worktree that relaykit made, in which a session works. */
export interface TaskInfo {
  /** Its top. It is no longer there once the work has landed. */
  readonly worktree: string;
  /** The directory from which it was started. An earlier release did not record this. */
  readonly from?: string;
  /** The branch that it started from, such as `main`; or the commit, if there was none. */
  readonly base?: string;
}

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
