/** The repositories that would go with a worktree: its submodules, and any that was made inside. */
import { exists } from "../files.ts";
import { askGit, fieldsOf, git } from "../git/git.ts";
import { join } from "../path.ts";
import { subdirectories } from "../store/layout.ts";
import { isWithin } from "./task.ts";

/** What lies below the top of a checkout, by absolute path. */
export interface InnerRepositories {
  /** Directories that have a `.git`. */
  readonly checkouts: string[];
  /** Git directories, bare or not. */
  readonly gitDirs: string[];
}

function isGitDir(path: string): boolean {
  return ["HEAD", "objects", "refs"].every((name) => exists(join(path, name)));
}

/** Looks through all of `top`, whatever Git ignores. Throws if a part of it cannot be read. */
export function findInnerRepositories(top: string): InnerRepositories {
  const found: InnerRepositories = { checkouts: [], gitDirs: [] };
  for (const pending = [top]; pending.length > 0;) {
    const dir = pending.pop()!;
    const entries = [...Deno.readDirSync(dir)];
    if (entries.some(({ name }) => name === "HEAD") && isGitDir(dir)) {
      found.gitDirs.push(dir);
      if (exists(join(dir, "modules"))) pending.push(join(dir, "modules"));
      continue;
    }
    for (const { name, isDirectory } of entries) {
      const path = join(dir, name);
      if (isDirectory) pending.push(path);
      if (name !== ".git" || dir === top) continue;
      // Some tools leave an empty `.git` in their caches, to keep Git out.
      const isReal = isDirectory ? isGitDir(path) : Deno.lstatSync(path).size > 0;
      if (isReal) found.checkouts.push(dir);
    }
  }
  return found;
}

/**
 * Whether the repository `gitDir` has a commit that neither its remotes have nor `twin`, which is
 * the main checkout's copy of the same submodule. A remote that is itself `doomed` does not count.
 */
export async function hasOwnCommits(
  gitDir: string,
  doomed: readonly string[],
  twin?: string,
): Promise<boolean> {
  // A submodule's settings name its checkout, and Git fails if that is gone.
  const at = (dir: string): Record<string, string> => ({ GIT_DIR: dir, GIT_WORK_TREE: dir });
  const config = [
    "config",
    "--file",
    join(gitDir, "config"),
    "--get-regexp",
    "^remote\\..*\\.url$",
  ];
  const lasting = fieldsOf(await askGit("/", config) ?? "")
    .map((line) => /^remote\.(.*)\.url (?:file:\/\/)?(.*)/.exec(line)!)
    .filter(([, , url]) => {
      if (!/^[./]/.test(url)) return true;
      return url.startsWith("/") && exists(url) && !doomed.some((dir) => isWithin(dir, url));
    })
    .map(([, remote]) => `--remotes=${remote}`);
  const list = ["rev-list", "--all", "--reflog", "--not", ...lasting];
  const own = fieldsOf(await git(gitDir, list, at(gitDir)));
  if (own.length === 0 || !twin || !isGitDir(twin)) return own.length > 0;
  const inTwin = new Set(fieldsOf(await git(twin, ["rev-list", "--all"], at(twin))));
  return own.some((commit) => !inTwin.has(commit));
}

/** Whether other worktrees depend on the repository `gitDir`. */
export function hasWorktrees(gitDir: string): boolean {
  return subdirectories(join(gitDir, "worktrees")).length > 0;
}
