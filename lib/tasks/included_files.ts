/** The ignored files that a checkout's `.worktreeinclude` asks to have in each new worktree. */
import { cpSync, lstatSync } from "node:fs";
import { messageOf } from "../failure.ts";
import { exists } from "../files.ts";
import { fieldsOf, git, tryGit } from "../git/git.ts";
import { dirname, join } from "../path.ts";
import { isWithin } from "./task.ts";

const LIST = ".worktreeinclude";

/** The files of the checkout `top` that the list matches and Git ignores. */
export async function includedFiles(top: string): Promise<string[]> {
  if (!exists(join(top, LIST))) return [];
  const matching = ["ls-files", "-z", "--others", "--ignored", `--exclude-from=${LIST}`];
  // What ends in a slash is a repository of its own.
  const files = fieldsOf(await git(top, matching), "\0").filter((path) => !path.endsWith("/"));
  // With `./`, a name that starts with a colon is still a name.
  const stdin = files.map((path) => `./${path}\0`).join("");
  const { stdout } = await tryGit(top, ["check-ignore", "-z", "--stdin"], { stdin });
  return fieldsOf(stdout, "\0").map((path) => path.slice("./".length));
}

/** Copies them from `top` to `worktree`, over nothing that is there. Gives warnings. */
export async function copyIncludedFiles(top: string, worktree: string): Promise<string[]> {
  const failures = [];
  for (const path of await includedFiles(top)) {
    const target = join(worktree, path);
    try {
      if (lstatSync(target, { throwIfNoEntry: false })) continue;
      let parent = dirname(target);
      while (!exists(parent)) parent = dirname(parent);
      if (!isWithin(worktree, parent)) throw new Error("a link leads out of the worktree");
      cpSync(join(top, path), target, { verbatimSymlinks: true, preserveTimestamps: true });
    } catch (error) {
      failures.push(`${path} was not copied to the worktree: ${messageOf(error)}`);
    }
  }
  const more = failures.length - 1;
  return more > 0 ? [`${failures[0]}; nor were ${more} more`] : failures;
}
