/** The variables that relaykit passes on to whatever it starts. */

/** Git sets these for a hook or an alias. They would point any `git` at the hook's repository. */
const OF_ONE_REPOSITORY = [
  "GIT_DIR",
  "GIT_WORK_TREE",
  "GIT_IMPLICIT_WORK_TREE",
  "GIT_COMMON_DIR",
  "GIT_INDEX_FILE",
  "GIT_PREFIX",
  "GIT_INTERNAL_SUPER_PREFIX",
  "GIT_NAMESPACE",
  "GIT_OBJECT_DIRECTORY",
  "GIT_ALTERNATE_OBJECT_DIRECTORIES",
  "GIT_QUARANTINE_PATH",
  "GIT_GRAFT_FILE",
  "GIT_SHALLOW_FILE",
  "GIT_CONFIG_PARAMETERS",
  "GIT_REFLOG_ACTION",
];

/** The variables of this process that belong to the Git command whose hook started it. */
function hookVariables(): string[] {
  const isInCommitHook = Deno.env.has("GIT_INDEX_FILE") && Deno.env.has("GIT_AUTHOR_DATE");
  if (!isInCommitHook) return OF_ONE_REPOSITORY;
  // Git names the author of that commit, and never its committer: who has both has set them.
  const author = Deno.env.has("GIT_COMMITTER_NAME") ? [] : ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL"];
  const editor = Deno.env.get("GIT_EDITOR") === ":" ? ["GIT_EDITOR"] : [];
  return [...OF_ONE_REPOSITORY, "GIT_AUTHOR_DATE", ...author, ...editor];
}

/** This process's variables, less those of a Git hook. */
export function inheritedEnvironment(): Record<string, string> {
  const env = Deno.env.toObject();
  for (const name of hookVariables()) delete env[name];
  return env;
}

/** Keeps a Git hook's variables from every child of this process, which must be relaykit's own. */
export function forgetGitHook(): void {
  for (const name of hookVariables()) Deno.env.delete(name);
}
