/** How the tests reach the features of Codex. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  asking,
  call,
  editJson,
  hook,
  NO_PLAN,
  NO_WAKE,
  PROMPT_HOOK,
  responses,
  STOP_HOOK,
} from "./shared.ts";

function editCodex(cli, change) {
  const file = join(cli.home, ".codex/config.toml");
  writeFileSync(file, change(readFileSync(file, "utf8")));
}

const patching = (change) =>
  call("exec_command", {
    cmd: `apply_patch <<'E'\n*** Begin Patch\n*** ${change}\n*** End Patch\nE`,
  });

export default {
  prepare: (cli) =>
    editCodex(
      cli,
      (text) =>
        "agents.max_threads = 100\ntools.update_plan.enabled = true\n" +
        text.replace("features = {", "features = { default_mode_request_user_input = true,"),
    ),
  shell: responses.shell,
  harmless: call("exec_command", { cmd: "echo hello" }),
  write: (file, content) => patching(`Add File: ${file}\n${content.replace(/^/gm, "+")}`),
  edit: (file, before, after) => [patching(`Update File: ${file}\n@@\n-${before}\n+${after}`)],
  todos: (step) => [call("update_plan", { plan: [{ step, status: "in_progress" }] })],
  ask: asking("message_user.request_user_input", (_, at) => ({ id: `part${at}` })),
  multipleChoice: "one choice only",
  subagent: (message) => call("multi_agent_v1.spawn_agent", { message }),
  afterSubagent: ["Waiting."],
  background: (cmd) => call("exec_command", { ...responses.shell(cmd).input, yield_time_ms: 250 }),
  wakes: NO_WAKE,
  goal: {
    set: call("goals.create_goal", { objective: "Finish" }),
    met: call("goals.update_goal", { status: "complete" }),
  },
  plan: NO_PLAN,
  hooks(cli) {
    editJson(cli, ".codex/hooks.json", (file) => {
      file.hooks = { UserPromptSubmit: hook(PROMPT_HOOK), Stop: hook(STOP_HOOK) };
    });
    return ["--dangerously-bypass-hook-trust"];
  },
  settings(cli) {
    const tui = "tui = { animations = false, terminal_title = [], vim_mode_default = true }\n";
    editCodex(cli, (text) => tui + text);
    return ["--no-alt-screen"];
  },
  ownServer: (cli, url) =>
    editCodex(cli, (text) => `${text}\n[mcp_servers.probe]\nurl = "${url}"\n`),
  firstPrompt: (text) => ["--no-alt-screen", text],
  transcripts: ".codex/sessions",
};
