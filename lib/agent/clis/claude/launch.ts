/** Adds relaykit's hooks to one launch of Claude Code, beside the user's hooks and settings. */
import { findExecutable } from "../../../terminal/executable.ts";
import { writePlugin } from "../../evidence/hooks.ts";
import { writeLaunchFile } from "../../launch/files.ts";
import type { LaunchContext } from "../cli.ts";
import { HOOK_EVENTS } from "./hooks.ts";

/** Where npm and Anthropic's installer put Claude Code's own executable. */
const OWN_EXECUTABLE = /\/@anthropic-ai\/claude-code[^/]*\/|\/claude\/versions\/[\d.]+$/;

/**
 * Claude Code reads only its last `--settings`, so one of relaykit's could displace the user's.
 * Any program but its own executable may be a wrapper that passes one.
 */
function mayHaveSettings({ program, args, cwd, env }: LaunchContext): boolean {
  if (args.some((arg) => /^--settings(=|$)/.test(arg))) return true;
  const executable = findExecutable(program, cwd, env.PATH);
  return !executable || !OWN_EXECUTABLE.test(Deno.realPathSync(executable));
}

/**
 * Returns the argument that has the shell `command` run at each hook. Claude Code starts the hooks
 * of its settings sooner than a plugin's, and waits for them before it asks the model.
 */
export function addHooks(command: string, launch: LaunchContext): string {
  const hook = [{ hooks: [{ type: "command", command }] }];
  const settings = { hooks: Object.fromEntries(HOOK_EVENTS.map((event) => [event, hook])) };
  if (mayHaveSettings(launch)) {
    return writePlugin(launch.dir, {
      ".claude-plugin/plugin.json": { name: "relaykit" },
      "hooks/hooks.json": settings,
    });
  }
  return `--settings=${writeLaunchFile(launch.dir, "settings.json", JSON.stringify(settings))}`;
}
