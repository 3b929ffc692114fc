/** Pushes a task's branch, and opens a pull request for it with GitHub's `gh`. */
import { decode } from "../../bytes.ts";
import { inheritedEnvironment } from "../../environment.ts";
import { Failure } from "../../failure.ts";
import { askGit, causeOf, fieldsOf, git } from "../../git/git.ts";
import { checkLaunchable } from "../../terminal/executable.ts";
import { shortRef } from "../task.ts";
import { type Landing, tryChange } from "./context.ts";

/** Where the branch goes, and whether the target is there too. Throws if there can be no request. */
export async function chooseRemote(landing: Landing): Promise<{ remote: string; isFork: boolean }> {
  const { worktree, branch, target } = landing;
  if (!branch) throw new Failure(`${worktree} is on no branch; make one with 'git switch -c'`);
  checkLaunchable(["gh"], worktree, Deno.env.get("PATH"));
  const remotes = fieldsOf(await git(worktree, ["remote"]));
  const setting = (key: string): Promise<string | undefined> => askGit(worktree, ["config", key]);
  const ofTarget = await setting(`branch.${target.name}.remote`);
  const remote = [
    await setting(`branch.${shortRef(branch)}.pushRemote`),
    await setting("remote.pushDefault"),
    await setting(`branch.${shortRef(branch)}.remote`),
    "origin",
    ofTarget,
    remotes.length === 1 ? remotes[0] : undefined,
  ].find((name) => name !== undefined && remotes.includes(name));
  if (remote) return { remote, isFork: ofTarget !== undefined && ofTarget !== remote };
  throw new Failure(
    "its repository has no remote to push to; add one with 'git remote add origin'",
  );
}

/** Gives the address of the pull request, which may be one that an earlier try opened. */
export async function openPullRequest(
  landing: Landing,
  base: string,
  body: string,
): Promise<string> {
  const { worktree, branch, target, onProgress } = landing;
  const { remote, isFork } = await chooseRemote(landing);
  const name = shortRef(branch!);
  onProgress?.(`Pushing ${name} to ${remote}.\n`);
  const pushed = await tryChange(worktree, [
    "push",
    "--set-upstream",
    remote,
    `${branch}:${branch}`,
  ]);
  if (!pushed.ok) {
    onProgress?.(`${pushed.stderr}\n`);
    throw new Failure(`${name} could not be pushed to ${remote}: ${causeOf(pushed)}`);
  }

  const log = ["log", "--no-merges", "--no-show-signature", "--format=%s", `${base}..HEAD`];
  const subjects = fieldsOf(await git(worktree, log));
  const title = landing.message?.split("\n")[0] ??
    (subjects.length === 1 ? subjects[0] : landing.subject);
  // A branch in a fork needs its owner's name too, which `gh` works out by itself.
  const head = isFork ? [] : ["--head", name];
  const create = ["create", "--base", target.name, ...head, "--title", title, "--body", body];
  const created = await gh(worktree, create);
  if (created.ok) return created.said.split("\n").at(-1)!;
  const open = await gh(worktree, ["list", "--head", name, "--json", "url", "--jq", ".[0].url"]);
  if (open.ok && /^https?:/.test(open.said)) return open.said;
  throw new Failure(`${name} is pushed, but 'gh pr create' failed: ${created.said.split("\n")[0]}`);
}

async function gh(cwd: string, args: string[]): Promise<{ ok: boolean; said: string }> {
  const options = { cwd, clearEnv: true, env: inheritedEnvironment(), stdin: "null" } as const;
  const ran = await new Deno.Command("gh", { ...options, args: ["pr", ...args] }).output();
  return { ok: ran.success, said: decode(ran.success ? ran.stdout : ran.stderr).trim() };
}
