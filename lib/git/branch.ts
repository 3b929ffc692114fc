/** Finds a checkout's branch from its files, since running `git` for each session would slow `ls`. */
import { exists } from "../files.ts";
import { dirname, join, resolve } from "../path.ts";

/** The top directory of the Git checkout that holds `cwd`, if one does. */
export function checkoutOf(cwd: string): string | undefined {
  for (let dir = cwd;; dir = dirname(dir)) {
    if (exists(join(dir, ".git"))) return dir;
    if (dirname(dir) === dir) return undefined;
  }
}

/** The branch that is checked out at `cwd`, or the start of a detached commit's hash. */
export function branchAt(cwd: string): string | undefined {
  // A directory that is gone is not part of whatever checkout lies round it.
  const top = exists(cwd) ? checkoutOf(cwd) : undefined;
  if (!top) return undefined;
  try {
    let gitDir = join(top, ".git");
    // In a linked worktree, `.git` is a file that names the real directory.
    if (Deno.statSync(gitDir).isFile) {
      gitDir = resolve(top, Deno.readTextFileSync(gitDir).replace(/^gitdir: /, "").trim());
    }
    const head = Deno.readTextFileSync(join(gitDir, "HEAD")).trim();
    // A repository in the reftable format keeps only this placeholder here.
    if (head === "ref: refs/heads/.invalid") return undefined;
    return head.startsWith("ref: ") ? head.replace(/^ref: (refs\/heads\/)?/, "") : head.slice(0, 7);
  } catch {
    return undefined;
  }
}
