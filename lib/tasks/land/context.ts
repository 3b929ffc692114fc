/** What the steps of a landing share. */
import { Failure } from "../../failure.ts";
import { exists } from "../../files.ts";
import { causeOf, type GitResult, tryGit } from "../../git/git.ts";
import { join } from "../../path.ts";
import type { LandOptions } from "../../protocol/task_types.ts";
import type { Target } from "./target.ts";

export interface Landing extends LandOptions {
  readonly worktree: string;
  /** The worktree's own Git directory. */
  readonly gitDir: string;
  readonly target: Target;
  /** The branch that is checked out in the worktree, as a full ref, if one is. */
  readonly branch?: string;
  /** What to call the work in a commit, when no message is given. */
  readonly subject: string;
  /** Throws if an agent is at work in the worktree. */
  refuseIfBusy(): Promise<void>;
}

/** A failure that the agent can mend. */
export class AgentsProblem extends Failure {
  /** `prompt` is what to tell the agent. */
  constructor(message: string, code: string, readonly prompt: string) {
    super(message, "failed", code);
  }
}

/**
 * Runs a `git` that changes a checkout. A kill of this process's group does not stop it half-way,
 * except at a terminal, which signing and hooks may need, and where Git cleans up after Ctrl+C.
 */
export function tryChange(cwd: string, args: readonly string[]): Promise<GitResult> {
  const hasTerminal = [Deno.stdin, Deno.stderr].some((stream) => stream.isTerminal());
  return tryGit(cwd, args, { detached: !hasTerminal });
}

export async function change(cwd: string, args: readonly string[]): Promise<string> {
  const result = await tryChange(cwd, args);
  if (result.ok) return result.stdout;
  const command = args[0] === "-c" ? args[2] : args[0];
  throw new Failure(`git ${command} failed in ${cwd}: ${causeOf(result)}`);
}

/** Runs a `git` that makes a commit, with the user's hooks and signing, and passes on their words. */
export async function commitWith(landing: Landing, args: readonly string[]): Promise<void> {
  const result = await tryChange(landing.worktree, args);
  if (result.stderr) landing.onProgress?.(`${result.stderr}\n`);
  if (!result.ok) throw refusedCommit(result);
}

export function refusedCommit(result: GitResult): Failure {
  const cause = causeOf(result);
  // Git itself says "fatal" of what no agent can mend, such as a missing key or identity.
  if (result.code !== 1) return new Failure(`Git made no commit: ${cause}`, "failed", "no-commit");
  return new AgentsProblem(
    `a hook refused the commit: ${cause}`,
    "hook-refused",
    "A Git hook refuses to commit your work. Try to commit it, and fix what the hook finds.",
  );
}

/** Moves the submodules that are checked out to the commits that `worktree` names, or says why not. */
export async function followSubmodules(worktree: string): Promise<string | undefined> {
  if (!exists(join(worktree, ".gitmodules"))) return undefined;
  const result = await tryChange(worktree, [
    "submodule",
    "--quiet",
    "update",
    "--checkout",
    "--recursive",
  ]);
  return result.ok ? undefined : causeOf(result);
}
