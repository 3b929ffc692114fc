/** How the tests reach the features of Qwen Code. */
import { asking, call, editJson, hook, PROMPT_HOOK, STOP_HOOK } from "./shared.ts";

export default {
  prepare: (cli) =>
    editJson(cli, ".qwen/settings.json", (settings) => {
      settings.tools.todoWrite = { enabled: true };
      settings.permissions = { allow: ["Agent"] };
      settings.model.generationConfig = {
        contextWindowSize: 200_000,
        modalities: { image: true },
      };
    }),
  shell: (command) => call("run_shell_command", { command, is_background: false }),
  harmless: call("glob", { pattern: "*.none" }),
  // It reckons the room that a compaction has made from the input of the request for a summary.
  subtractsSummarised: true,
  write: (file_path, content) => call("write_file", { file_path, content }),
  edit: (file_path, old_string, new_string) => [
    call("read_file", { file_path }),
    call("edit", { file_path, old_string, new_string }),
  ],
  todos: (
    content,
  ) => [call("todo_write", { todos: [{ id: "1", content, status: "in_progress" }] })],
  ask: asking("ask_user_question", ({ multiple }) => ({ multiSelect: !!multiple })),
  multipleChoice: true,
  subagent: (prompt) =>
    call("agent", {
      description: "work",
      prompt,
      subagent_type: "general-purpose",
      run_in_background: false,
    }),
  afterSubagent: ["Final."],
  background: (command) => call("run_shell_command", { command, is_background: true }),
  wakes: true,
  goal: {
    set: call("propose_goal", { objective: "Finish" }),
    met: call("update_goal", { status: "complete", reason: "It is done." }),
    endsAtOnce: true,
  },
  streams: true,
  keepsCutText: true,
  joinsRetry: true,
  failsWhenEmpty: true,
  loadTool: (name) => [{ calls: [call("tool_search", { query: `select:${name}` })] }],
  mcpTool: "mcp__probe__probe_tool",
  plan: (
    plan,
  ) => [{ calls: [call("enter_plan_mode", { userRequested: true })] }, {
    calls: [call("exit_plan_mode", { plan })],
  }],
  hooks: (cli) =>
    editJson(cli, ".qwen/settings.json", (settings) => {
      settings.hooks = { UserPromptSubmit: hook(PROMPT_HOOK), Stop: hook(STOP_HOOK) };
    }),
  settings: (cli) =>
    editJson(cli, ".qwen/settings.json", (settings) => {
      settings.general.vimMode = true;
      settings.ui = {
        hideWindowTitle: true,
        statusLine: { type: "command", command: "echo my status" },
        accessibility: { enableLoadingPhrases: false },
      };
    }),
  ownServer: (cli, httpUrl) =>
    editJson(
      cli,
      ".qwen/settings.json",
      (settings) => settings.mcpServers = { probe: { httpUrl } },
    ),
  firstPrompt: (text) => ["--session-id", crypto.randomUUID(), "-i", text],
  transcripts: ".qwen/projects",
};
