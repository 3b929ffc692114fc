/** Makes a headless Qwen Code answer and do nothing else. `--bare` would lose its sign-in too. */
import { dirname, join } from "node:path";
import { parse } from "../../../deps/jsonc.ts";
import type { LaunchExtras } from "../../launch/extras.ts";
import { writeLaunchFile } from "../../launch/files.ts";
import { textOfFiles } from "../../launch/mcp.ts";
import type { HeadlessContext } from "../cli.ts";

/** The tools that `--core-tools` does not govern. */
const OTHER_TOOLS = [
  "agent",
  "artifact",
  "ask_user_question",
  "create_sub_session",
  "display_image",
  "enter_plan_mode",
  "enter_worktree",
  "exec",
  "exit_plan_mode",
  "exit_worktree",
  "get_goal",
  "image_gen",
  "list_agents",
  "propose_goal",
  "record_artifact",
  "record_source",
  "report_findings",
  "request_shutdown",
  "send_message",
  "skill",
  "task_create",
  "task_list",
  "task_stop",
  "task_update",
  "team_create",
  "team_delete",
  "team_plan_approval",
  "tool_call",
  "tool_search",
  "update_goal",
  "workflow",
];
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
      `--exclude-tools=${OTHER_TOOLS.join(",")}`,
      "--allowed-mcp-server-names=relaykit-none",
      "--extensions=none",
      "--no-chat-recording",
    ],
    env: withoutHooks(call),
  };
}
