/** The user's repository, which checkpoints only read. */
import { exists } from "../files.ts";
import { checkGitVersion } from "../git/git.ts";
import { dirname, resolve } from "../path.ts";
import { Git } from "./plumbing.ts";

export interface Repository {
  /** The top directory of the checkout. */
  readonly top: string;
  /** Holds this checkout's index and `HEAD`. */
  readonly gitDir: string;
  /** Holds the objects, for all worktrees. */
  readonly commonDir: string;
  /** `sha1` or `sha256`. */
  readonly format: string;
  readonly git: Git;
  /** Options of `ls-files` that hide the data directory, if it lies in the checkout. */
  readonly hiding: readonly string[];
}

/** `git` in the checkout at `top`. It starts no hook or monitor, and refreshes no index. */
export function readingGit(top: string): Git {
  return new Git(top, {
    env: { GIT_OPTIONAL_LOCKS: "0", GIT_CEILING_DIRECTORIES: dirname(top) },
    settings: {
      "core.fsmonitor": "",
      "core.hooksPath": "/dev/null",
      "core.splitIndex": "false",
      "core.safecrlf": "false",
      "core.quotePath": "false",
    },
  });
}

export async function openRepository(top: string, dataDir?: string): Promise<Repository> {
  await checkGitVersion();
  const git = readingGit(top);
  const asked = ["--git-dir", "--git-common-dir", "--show-object-format"];
  const [gitDir, commonDir, format] = await git.lines(["rev-parse", ...asked]);
  const real = (path: string): string => Deno.realPathSync(resolve(top, path));
  const [realTop, data] = [real(top), dataDir && exists(dataDir) ? real(dataDir) : ""];
  const inside = data.startsWith(`${realTop}/`) && data.slice(realTop.length);
  const hiding = inside ? [`--exclude=${inside.replace(/[\\*?[ ]/g, "\\$&")}/`] : [];
  return { top, gitDir: real(gitDir), commonDir: real(commonDir), format, git, hiding };
}

/** The commit that is checked out. A new repository has none. */
export async function headOf({ git }: Repository): Promise<string | undefined> {
  return await git.text(["rev-parse", "--quiet", "--verify", "HEAD"], { alsoFine: 1 }) || undefined;
}

/** Copies an index, if there is one. Git trusts only entries older than the file, so its time stays. */
export async function copyIndex(from: string, to: string): Promise<boolean> {
  try {
    using file = await Deno.open(from);
    const { mtime } = await file.stat();
    await Deno.writeFile(to, file.readable, { mode: 0o600 });
    await Deno.utime(to, mtime!, mtime!);
    return true;
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return false;
    throw error;
  }
}
