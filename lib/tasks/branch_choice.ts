/** What `--branch` and `--base` mean in a repository. */
import { Failure } from "../failure.ts";
import { askGit, fieldsOf, git } from "../git/git.ts";
import { commitOf } from "../git/worktree.ts";

/** A branch for a worktree: one that exists, one that follows a remote's, or a plain new one. */
export type BranchChoice =
  | { readonly kind: "existing" | "new"; readonly name: string }
  | { readonly kind: "tracking"; readonly name: string; readonly upstream: string };

export async function hasRef(cwd: string, ref: string): Promise<boolean> {
  return await askGit(cwd, ["show-ref", "--verify", "--quiet", ref]) !== undefined;
}

/** Reads `given` as `git switch` would, except that an unknown name is a new branch. */
export async function chooseBranch(cwd: string, given: string): Promise<BranchChoice> {
  const plain = given.replace(/^(refs\/heads|(refs\/)?remotes)\//, "");
  const name = await askGit(cwd, ["check-ref-format", "--branch", plain]);
  if (name === undefined) throw new Failure(`"${given}" cannot name a Git branch`, "usage");
  if (await hasRef(cwd, `refs/heads/${name}`)) return { kind: "existing", name };

  const remotes = fieldsOf(await git(cwd, ["remote"]));
  const named = remotes.find((remote) => name.startsWith(`${remote}/`));
  if (named) return await followRemote(cwd, named, name.slice(named.length + 1));
  const having = [];
  for (const remote of remotes) {
    if (await hasRef(cwd, `refs/remotes/${remote}/${name}`)) having.push(remote);
  }
  if (having.length === 0) return { kind: "new", name };
  const preferred = await askGit(cwd, ["config", "checkout.defaultRemote"]);
  const remote = having.length === 1 ? having[0] : having.find((each) => each === preferred);
  if (remote) return await followRemote(cwd, remote, name);
  throw new Failure(
    `${having.join(" and ")} each have a branch ${name}; name one, as ${having[0]}/${name}`,
  );
}

async function followRemote(cwd: string, remote: string, name: string): Promise<BranchChoice> {
  const upstream = `refs/remotes/${remote}/${name}`;
  if (name === "HEAD" || !await hasRef(cwd, upstream)) {
    throw new Failure(`there is no branch ${remote}/${name}; 'git fetch ${remote}' may bring it`);
  }
  if (!await hasRef(cwd, `refs/heads/${name}`)) return { kind: "tracking", name, upstream };
  const followed = await git(cwd, ["for-each-ref", "--format=%(upstream)", `refs/heads/${name}`]);
  if (followed === upstream) return { kind: "existing", name };
  throw new Failure(
    `the local branch ${name} does not track ${remote}/${name}; ` +
      `use it with --branch ${name}, or start a new one with --base ${remote}/${name}`,
  );
}

/** The commit that `given` names, and what to remember it as: its branch if it is one. */
export async function chooseBase(
  cwd: string,
  given = "HEAD",
): Promise<{ commit: string; base: string }> {
  // A branch goes before a tag of the same name, and before one that only `origin` has.
  for (const revision of [`refs/heads/${given}`, given, `refs/remotes/origin/${given}`]) {
    const commit = await commitOf(cwd, revision);
    if (!commit) continue;
    const ref = await askGit(cwd, ["rev-parse", "--symbolic-full-name", revision]) ?? "";
    return { commit, base: /^refs\/(heads|remotes)\//.test(ref) ? ref : commit };
  }
  throw new Failure(
    given === "HEAD"
      ? `the repository at ${cwd} has no commit to start a worktree from; make one`
      : `"${given}" is no branch or commit of the repository at ${cwd}; 'git fetch' may bring it`,
  );
}
