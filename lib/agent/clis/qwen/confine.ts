/** Makes a headless Qwen Code answer and do nothing else. `--bare` would lose its sign-in too. */
import { dirname, join } from "node:path";
import { parse } from "../../../deps/jsonc.ts";
import type { LaunchExtras } from "../../launch/extras.ts";
import { writeLaunchFile } from "../../launch/files.ts";
import { textOfFiles } from "../../launch/mcp.ts";
import type { HeadlessContext } from "../cli.ts";

/** The tools that `--core-tools` does not govern. */
const OTHER_TOOLS =
  "agent,ask_user_question,exit_plan_mode,send_message,skill,task_stop,tool_search";
const MACHINE_SETTINGS = Deno.build.os === "darwin"
  ? "/Library/Application Support/QwenCode/settings.json"
  : "/etc/qwen-code/settings.json";

/** Settings for one launch can only stand in for the machine's, so those are copied into them. */
function withoutHooks({ dir, env }: HeadlessContext): Record<string, string> {
  const original = env.QWEN_CODE_SYSTEM_SETTINGS_PATH || MACHINE_SETTINGS;
  const settings = parse(textOfFiles([original])) ?? {};
  // Its memory is kept by a second agent, which has tools of its own.
  const memory = { ...settings.memory, enableManagedAutoMemory: false };
  const text = JSON.stringify({ ...settings, memory, disableAllHooks: true });
  return {
    QWEN_CODE_SYSTEM_SETTINGS_PATH: writeLaunchFile(dir, "machine-settings.json", text),
    QWEN_CODE_SYSTEM_DEFAULTS_PATH: env.QWEN_CODE_SYSTEM_DEFAULTS_PATH ||
      join(dirname(original), "system-defaults.json"),
  };
}

export function confine(call: HeadlessContext): LaunchExtras {
  return {
    args: [
      "--core-tools=relaykit-none",
      `--exclude-tools=${OTHER_TOOLS}`,
      "--allowed-mcp-server-names=relaykit-none",
      "--extensions=none",
      "--no-chat-recording",
    ],
    env: withoutHooks(call),
  };
}
