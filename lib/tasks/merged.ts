/** Whether the work of a commit is on a branch that stays: merged, rebased or squashed into it. */
import { Buffer } from "node:buffer";
import { askGit, fieldsOf, git, tryGit } from "../git/git.ts";
import { join } from "../path.ts";
import { BRANCH_PREFIX } from "./task.ts";

/** How many later versions of a file to try, oldest first, for one that has a change in it. */
const MAX_VERSIONS = 20;

/** A file's mode and blob before and after a change. Where it is absent, they are all zeros. */
interface Change {
  readonly path: string;
  readonly oldMode: string;
  readonly mode: string;
  readonly oldBlob: string;
  readonly blob: string;
}

/**
 * The refs that a clean-up can count on. relaykit's own branches are not among them, since they may
 * be the next to go, unless `also` names one. Nor is `doomed`.
 */
export async function lastingRefs(
  repository: string,
  also: readonly (string | undefined)[] = [],
  doomed?: string,
): Promise<string[]> {
  const kinds = ["refs/heads", "refs/remotes", "refs/tags"];
  const refs = fieldsOf(await git(repository, ["for-each-ref", "--format=%(refname)", ...kinds]));
  const isOurs = (ref: string): boolean => ref.startsWith(`refs/heads/${BRANCH_PREFIX}`);
  return refs.filter((ref) => ref !== doomed && (!isOurs(ref) || also.includes(ref)));
}

/** The commits that `tips` have and `refs` do not, newest first. */
export async function commitsOutside(
  repository: string,
  tips: readonly string[],
  refs: readonly string[],
  options: readonly string[] = [],
): Promise<string[]> {
  const stdin = [...tips, ...refs.map((ref) => `^${ref}`), ""].join("\n");
  const list = ["rev-list", "--ignore-missing", ...options, "--stdin"];
  return fieldsOf(await git(repository, list, {}, stdin));
}

/** Whether each file that `tip` changes, since it parted from `refs`, was given that change there. */
export async function isRewrittenInto(
  repository: string,
  tip: string,
  refs: readonly string[],
): Promise<boolean> {
  const partings = (await commitsOutside(repository, [tip], refs, ["--boundary"]))
    .filter((line) => line.startsWith("-")).map((line) => line.slice(1));
  const parting = partings.length > 0 && await askGit(repository, ["merge-base", tip, ...partings]);
  if (!parting) return false;
  const raw = ["-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"];
  const changes = changesIn(await git(repository, ["diff-tree", ...raw, parting, tip]));
  // Commits that cancel out, or change nothing, have left no trace to look for.
  if (changes.length === 0 || changes.some(({ path }) => /[\n\ufffd]/.test(path))) return false;

  const paths = changes.map(({ path }) => `:(top,literal)${path}`);
  const search = ["rev-list", "--reverse", "--full-history", "--stdin"];
  const later = await git(repository, search, {}, [...refs, `^${tip}`, "--", ...paths].join("\n"));
  const shown = ["diff-tree", ...raw, "-m", "--no-commit-id", "--stdin"];
  const versions = Map.groupBy(
    changesIn(await git(repository, shown, {}, `${later}\n`)),
    ({ path }) => path,
  );
  for (const change of changes) {
    if (!await isAmong(repository, change, versions.get(change.path) ?? [])) return false;
  }
  return true;
}

function changesIn(raw: string): Change[] {
  return [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]*)\0/g)]
    .map(([, oldMode, mode, oldBlob, blob, path]) => ({ path, oldMode, mode, oldBlob, blob }));
}

/** Whether one of `versions` is the changed file, or is a file to which the change adds nothing. */
async function isAmong(repository: string, change: Change, versions: Change[]): Promise<boolean> {
  if (versions.some(({ mode, blob }) => mode === change.mode && blob === change.blob)) return true;
  const isFile = (mode: string): boolean => mode.startsWith("100");
  if (!isFile(change.oldMode) || !isFile(change.mode)) return false;
  const scratch = await Deno.makeTempDir({ prefix: "relaykit-" });
  const unpack = async (blob: string): Promise<string> => {
    const { ok, bytes } = await tryGit(repository, ["cat-file", "blob", blob]);
    if (ok) await Deno.writeFile(join(scratch, blob), bytes);
    return join(scratch, blob);
  };
  try {
    const sides = [await unpack(change.oldBlob), await unpack(change.blob)];
    for (
      const { blob } of versions.filter(({ mode }) => mode === change.mode).slice(0, MAX_VERSIONS)
    ) {
      const version = await unpack(blob);
      const { ok, bytes } = await tryGit(repository, ["merge-file", "-p", version, ...sides]);
      if (ok && Buffer.compare(bytes, await Deno.readFile(version)) === 0) return true;
    }
    return false;
  } finally {
    await Deno.remove(scratch, { recursive: true });
  }
}
