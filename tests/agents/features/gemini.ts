/** How the tests reach the features of Gemini CLI. */
import {
  asking,
  call,
  editJson,
  google,
  hook,
  NO_GOALS,
  NO_WAKE,
  PROMPT_HOOK,
  STOP_HOOK,
} from "./shared.ts";

export default {
  shell: google.shell,
  harmless: call("list_directory", { dir_path: "." }),
  write: (file_path, content) => call("write_file", { file_path, content }),
  edit: (file_path, old_string, new_string) => [
    call("replace", { file_path, instruction: "Change it", old_string, new_string }),
  ],
  todos: (
    description,
  ) => [call("write_todos", { todos: [{ description, status: "in_progress" }] })],
  ask: asking("ask_user", ({ multiple }) => ({ type: "choice", multiSelect: !!multiple })),
  multipleChoice: true,
  subagent: (prompt) => call("invoke_agent", { agent_name: "generalist", prompt }),
  failsWhenCut: true,
  failsWhenEmpty: true,
  subagentEnd: { calls: [call("complete_task", { result: { response: "Sub done." } })] },
  afterSubagent: ["Final."],
  background: (command) => call("run_shell_command", { command, is_background: true }),
  wakes: NO_WAKE,
  goal: NO_GOALS,
  plan: (text) => [
    { calls: [call("enter_plan_mode", {})] },
    ({ json }) => ({
      calls: [
        call("write_file", {
          file_path: `${/\/tmp\/rk-[^ "`\\]*\/plans/.exec(json)[0]}/p.md`,
          content: text,
        }),
      ],
    }),
    { calls: [call("exit_plan_mode", { plan_filename: "p.md" })] },
  ],
  hooks: (cli) =>
    editJson(cli, ".gemini/settings.json", (settings) => {
      settings.hooks = { BeforeAgent: hook(PROMPT_HOOK), AfterAgent: hook(STOP_HOOK) };
    }),
  settings: (cli) =>
    editJson(cli, ".gemini/settings.json", (settings) => {
      settings.general.vimMode = true;
      settings.ui = { dynamicWindowTitle: false, hideFooter: true, showSpinner: false };
    }),
  ownServer: "none at launch",
  /** Gemini gets the test's MCP server from the user's settings. */
  addServer: (cli, { name, ...server }) =>
    editJson(
      cli,
      ".gemini/settings.json",
      (settings) => settings.mcpServers = { [name]: server },
    ),
  firstPrompt: (text) => ["--session-id", crypto.randomUUID(), "-i", text],
  transcripts: ".gemini/tmp",
};
