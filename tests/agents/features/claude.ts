/** How the tests reach the features of Claude Code. */
import {
  anthropic,
  asking,
  call,
  editJson,
  hook,
  NO_GOALS,
  PROMPT_HOOK,
  STOP_HOOK,
} from "./shared.ts";

export default {
  prepare: (cli) => cli.box.env.CLAUDE_CODE_ENABLE_TODO_TOOLS = "1",
  shell: anthropic.shell,
  harmless: call("Bash", { command: "echo hello" }),
  write: (file_path, content) => call("Write", { file_path, content }),
  edit: (file_path, old_string, new_string) => [
    call("Read", { file_path }),
    call("Edit", { file_path, old_string, new_string }),
  ],
  todos: (subject) => [
    call("ToolSearch", { query: "select:TaskCreate,TaskUpdate" }),
    call("TaskCreate", { subject, description: subject }),
    call("TaskUpdate", { taskId: "1", status: "in_progress" }),
  ],
  ask: asking("AskUserQuestion", ({ multiple }) => ({ multiSelect: !!multiple })),
  multipleChoice: true,
  subagent: (prompt) =>
    call("Agent", { description: "work", prompt, subagent_type: "general-purpose" }),
  afterSubagent: ["Waiting.", "Final."],
  background: (command) => call("Bash", { command, run_in_background: true }),
  wakes: true,
  goal: NO_GOALS,
  loadTool: (name) => [{ calls: [call("ToolSearch", { query: `select:${name}` })] }],
  streams: true,
  mcpTool: "mcp__probe__probe_tool",
  plan: (text) => [
    { calls: [call("ToolSearch", { query: "select:EnterPlanMode,ExitPlanMode" })] },
    { calls: [call("EnterPlanMode", {})] },
    ({ json }) => ({
      calls: [
        call("Write", { file_path: /\/[^ "\\]*plans\/[\w-]*\.md/.exec(json)[0], content: text }),
      ],
    }),
    { calls: [call("ExitPlanMode", {})] },
  ],
  hooks: (cli) =>
    editJson(cli, ".claude/settings.json", (settings) => {
      settings.hooks = { UserPromptSubmit: hook(PROMPT_HOOK), Stop: hook(STOP_HOOK) };
    }),
  settings(cli) {
    editJson(cli, ".claude/settings.json", (settings) => {
      settings.editorMode = "vim";
      settings.tui = "default";
      settings.showTurnDuration = false;
      settings.prefersReducedMotion = true;
      settings.statusLine = { type: "command", command: "echo my status" };
      settings.env = { CLAUDE_CODE_DISABLE_TERMINAL_TITLE: "1" };
    });
  },
  ownServer: (cli, url) =>
    editJson(
      cli,
      ".claude.json",
      (config) => config.mcpServers = { probe: { type: "http", url } },
    ),
  firstPrompt: (text) => ["--session-id", crypto.randomUUID(), "--verbose", text],
  transcripts: ".claude/projects",
};
