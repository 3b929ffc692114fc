/** Continue's directory of settings and sessions. */
import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { makePrivateDir } from "../../../store/layout.ts";
import type { LaunchContext } from "../cli.ts";

/** What Continue makes when it first needs it. It must end up in the user's own directory. */
const LATER_DIRS = ["sessions", "index", "skills"];
const LATER_FILES = [
  "config.yaml",
  "permissions.yaml",
  "input_history.json",
  ".onboarding_complete",
];

export function homeOf({ cwd, env }: Pick<LaunchContext, "cwd" | "env">): string {
  return resolve(cwd, env.CONTINUE_GLOBAL_DIR || join(env.HOME ?? "/", ".continue"));
}

/**
 * Makes a directory of links to all in the user's but `logs`, and gives its path. Every Continue
 * that shares a directory writes to one log, and a verbose log holds the model's key.
 */
export function linkHome(launch: LaunchContext): string {
  const home = homeOf(launch);
  const linked = join(launch.dir, "home");
  makePrivateDir(linked);
  for (const name of LATER_DIRS) mkdirSync(join(home, name), { recursive: true });
  for (const name of new Set([...readdirSync(home), ...LATER_FILES])) {
    if (name !== "logs") symlinkSync(join(home, name), join(linked, name));
  }
  return linked;
}
