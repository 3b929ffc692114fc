/** The rules that the user's settings give to a session. */
import { join, resolve } from "node:path";
import type { Rules } from "../protocol/allowance.ts";
import { configDir } from "../store/layout.ts";
import type { Settings } from "../store/settings.ts";
import { boundsOf, isWithin, realPathOf } from "./edit_rules.ts";

/** `directories` are where the agent works and, for a worktree, the place that it was made from. */
export function rulesFromSettings(
  settings: Settings,
  directories: readonly string[],
  warn: (message: string) => void,
): Rules[] {
  const file = realPathOf(join(configDir()!, "settings.jsonc"));
  if (isWithin(boundsOf(directories[0]), file)) {
    warn(`the rules in ${file} do not apply here, since this agent could write that file`);
    return [];
  }
  const ofProjects = Object.entries(settings.projects ?? {}).filter(([dir]) => {
    const project = realPathOf(
      resolve(dir.replace(/^~(?=\/|$)/, () => Deno.env.get("HOME") ?? "")),
    );
    return directories.some((directory) => isWithin(project, realPathOf(directory)));
  });
  return [settings, ...ofProjects.map(([, rules]) => rules)];
}
