/** The worktrees that sessions are given. They lie beside the sessions, and outlast them. */
import { existsSync } from "node:fs";
import { Failure } from "../failure.ts";
import { checkoutOf } from "../git/branch.ts";
import { git } from "../git/git.ts";
import { addWorktree, removeWorktree } from "../git/worktree.ts";
import { join } from "../path.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import { makePrivateDir } from "../store/layout.ts";

/** Starts the name of a branch that relaykit made up. Only such a branch is ever deleted. */
export const BRANCH_PREFIX = "relaykit/";

export function worktreesRoot(dataDir: string): string {
  return join(dataDir, "worktrees");
}

/** Calls `start` with `spec` moved to a new worktree, which is removed again if that fails. */
export async function inNewWorktree<Started>(
  dataDir: string,
  spec: HostSpec,
  start: (spec: HostSpec) => Promise<Started>,
): Promise<Started> {
  const { cwd: from, name } = spec;
  if (!checkoutOf(from)) {
    throw new Failure(`a worktree needs a Git repository, and ${from} is in none`);
  }
  const succeeds = (...args: string[]): Promise<boolean> =>
    git(from, args).then(() => true, () => false);
  const hasBranch = (branch: string): Promise<boolean> =>
    succeeds("show-ref", "--verify", `refs/heads/${branch}`);
  await git(from, ["rev-parse", "--git-dir"]);
  if (!await succeeds("rev-parse", "--verify", "HEAD")) {
    throw new Failure(`the repository at ${from} has no commit to start a worktree from; make one`);
  }
  const given = spec.worktree?.branch;
  if (given !== undefined && !await succeeds("check-ref-format", "--branch", given)) {
    throw new Failure(`"${given}" cannot name a Git branch`, "usage");
  }

  const root = worktreesRoot(dataDir);
  makePrivateDir(root);
  const label = await firstFree(
    name.replaceAll(/[./]/g, "-"),
    async (label) => !await hasBranch(BRANCH_PREFIX + label) && claim(join(root, label)),
  );
  const path = join(root, label);
  const branch = given ?? BRANCH_PREFIX + label;
  const isNew = !await hasBranch(branch);
  try {
    if (!isNew) await git(from, ["worktree", "add", "--quiet", "--", path, branch]);
    const { cwd } = await addWorktree({ from, path, branch });
    return await start({ ...spec, cwd, worktree: undefined });
  } catch (error) {
    // No agent has run there, so it holds nothing of anyone's.
    if (!existsSync(join(path, ".git"))) await Deno.remove(path).catch(() => {});
    else await removeWorktree(path, isNew ? branch : undefined).catch(() => {});
    throw error;
  }
}

/** Makes the directory `path`, and says whether it was this call that made it. */
function claim(path: string): boolean {
  try {
    Deno.mkdirSync(path);
    return true;
  } catch (error) {
    if (error instanceof Deno.errors.AlreadyExists) return false;
    throw error;
  }
}

async function firstFree(stem: string, take: (label: string) => Promise<boolean>): Promise<string> {
  for (let number = 1;; number++) {
    const label = number === 1 ? stem : `${stem}-${number}`;
    if (await take(label)) return label;
  }
}
