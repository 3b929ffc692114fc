/** How the mock model reaches each CLI's features, and how a user sets them up. A string says why not. */
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DIALECTS } from "./mock_dialects.ts";

const [anthropic, responses, google, chat] = DIALECTS;

/** Changes a JSON file of the user's, which need not exist. */
export function editJson(cli, path, change) {
  const file = join(cli.home, path);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, "", { flag: "a" });
  const settings = JSON.parse(readFileSync(file, "utf8") || "{}");
  change(settings);
  writeFileSync(file, JSON.stringify(settings));
}

function editCodex(cli, change) {
  const file = join(cli.home, ".codex/config.toml");
  writeFileSync(file, change(readFileSync(file, "utf8")));
}

export const REJECTION = "no such words here";
const onForbidden = (action) => `case "$(cat)" in *forbidden*) ${action};; esac`;
const block = (reason) => `echo '{"decision":"block","reason":"${reason}"}'`;
/** Rejects a prompt with the word "forbidden" in it. */
const PROMPT_HOOK = onForbidden(`echo ${REJECTION} >&2; exit 2`);
/** Sends the model on once, after a pause, if the file `block` is in HOME. */
const STOP_HOOK = `cat >/dev/null; if rm "$HOME/block" 2>/dev/null; then sleep 1; ${
  block("Fix it.")
}; fi`;
const hook = (command) => [{ hooks: [{ type: "command", command }] }];

const described = (labels) => labels.map((label) => ({ label, description: `About ${label}` }));
const call = (name, input) => ({ name, input });
const asking = (name, more) => (questions) =>
  call(name, {
    questions: questions.map((asked, at) => ({
      question: asked.text,
      header: `Part ${at + 1}`,
      options: described(asked.choices),
      ...more(asked, at),
    })),
  });

const patching = (change) =>
  call("exec_command", {
    cmd: `apply_patch <<'E'\n*** Begin Patch\n*** ${change}\n*** End Patch\nE`,
  });

const NO_PLAN = "no plan tool";
const NO_WAKE = "never woken";
const NO_GOALS = "no goals";

export const FEATURES = {
  claude: {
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
  },
  codex: {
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
    background: (cmd) =>
      call("exec_command", { ...responses.shell(cmd).input, yield_time_ms: 250 }),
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
  },
  gemini: {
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
  },
  opencode: {
    prepare: (cli) =>
      editJson(cli, ".config/opencode/opencode.json", (settings) => {
        settings.permission.edit = "ask";
        settings.provider.mock.models["mock-model"] = {
          limit: { context: 200_000, output: 8000 },
          modalities: { input: ["text", "image"], output: ["text"] },
        };
      }),
    shell: chat.shell,
    harmless: call("todowrite", { todos: [{ content: "a", status: "pending", priority: "low" }] }),
    write: (filePath, content) => call("write", { filePath, content }),
    edit: (filePath, oldString, newString) => [
      call("read", { filePath }),
      call("edit", { filePath, oldString, newString }),
    ],
    todos: (
      content,
    ) => [call("todowrite", { todos: [{ content, status: "in_progress", priority: "high" }] })],
    ask: asking("question", ({ multiple }) => ({ multiple: !!multiple })),
    multipleChoice: true,
    subagent: (prompt) => call("task", { description: "work", prompt, subagent_type: "general" }),
    afterSubagent: ["Final."],
    background: (command) => chat.shell(`(${command}) >/dev/null 2>&1 &`),
    wakes: NO_WAKE,
    goal: NO_GOALS,
    streams: true,
    keepsCutText: true,
    plan: NO_PLAN,
    hooks: "no hooks",
    settings: (cli) =>
      editJson(cli, ".config/opencode/tui.json", (settings) => settings.theme = "system"),
    ownServer: (cli, url) =>
      editJson(cli, ".config/opencode/opencode.json", (settings) => {
        settings.mcp = { probe: { type: "remote", url } };
      }),
    firstPrompt: (text) => ["--prompt", text],
    transcripts: ".local/share/opencode",
  },
  copilot: {
    shell: chat.shell,
    harmless: call("list_bash", {}),
    write: (path, file_text) => call("create", { path, file_text }),
    edit: (path, old_str, new_str) => [call("edit", { path, old_str, new_str })],
    ask: (questions) =>
      call("ask_user", {
        message: "Please say.",
        requestedSchema: {
          properties: Object.fromEntries(questions.map(({ text, choices, multiple }, at) => {
            const one = { type: "string", enum: choices };
            const field = multiple
              ? { type: "array", items: one, default: [choices[1]] }
              : { ...one, default: choices.at(-1) };
            return [`part${at}`, { ...field, title: text }];
          })),
        },
      }),
    multipleChoice: true,
    subagent: (prompt) =>
      call("task", {
        description: "work",
        name: "worker",
        prompt,
        agent_type: "general-purpose",
        mode: "background",
      }),
    afterSubagent: ["Waiting.", "Final."],
    background: (command) => call("bash", { command, description: "Serve", mode: "async" }),
    wakes: true,
    goal: NO_GOALS,
    plan: NO_PLAN,
    hooks: (cli) =>
      editJson(cli, ".copilot/hooks/own.json", (file) => {
        file.hooks = {
          userPromptSubmitted: [{ type: "command", bash: onForbidden(block(REJECTION)) }],
          agentStop: [{ type: "command", bash: STOP_HOOK }],
        };
      }),
    settings(cli) {
      editJson(cli, ".copilot/settings.json", (settings) => settings.editorMode = "vim");
      return ["--no-color", "--no-mouse"];
    },
    ownServer: (cli, url) =>
      editJson(cli, ".copilot/mcp-config.json", (file) => {
        file.mcpServers = { probe: { type: "http", url, tools: ["*"] } };
      }),
    firstPrompt: (text) => ["-i", text],
    transcripts: ".copilot/session-state",
  },
  qwen: {
    prepare: (cli) =>
      editJson(cli, ".qwen/settings.json", (settings) => {
        settings.model.generationConfig = {
          contextWindowSize: 200_000,
          modalities: { image: true },
        };
      }),
    shell: (command) => call("run_shell_command", { command, is_background: false }),
    harmless: call("glob", { pattern: "*.none" }),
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
      call("agent", { description: "work", prompt, subagent_type: "general-purpose" }),
    afterSubagent: ["Final."],
    background: (command) => call("run_shell_command", { command, is_background: true }),
    wakes: NO_WAKE,
    goal: NO_GOALS,
    streams: true,
    failsWhenCut: true,
    failsWhenEmpty: true,
    loadTool: (name) => [{ calls: [call("tool_search", { query: `select:${name}` })] }],
    mcpTool: "mcp__probe__probe_tool",
    plan: (plan) => [{ calls: [call("exit_plan_mode", { plan })] }],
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
  },
  continue: {
    shell: (command) => call("Bash", { command }),
    harmless: call("List", { dirpath: "." }),
    // It counts tokens by itself, and compacts at 74,000 of them. It then tells its model to go on.
    fillContext({ cwd }) {
      writeFileSync(join(cwd, "long.txt"), `${"1 ".repeat(250)}\n`.repeat(149));
      return call("Read", { filepath: "long.txt" });
    },
    afterCompaction: ["Gone on."],
    write: (filepath, content) => call("Write", { filepath, content }),
    edit: (file_path, old_string, new_string) => [
      call("Read", { filepath: file_path }),
      call("Edit", { file_path, old_string, new_string }),
    ],
    todos: (text) => [call("Checklist", { checklist: `- [ ] ${text}` })],
    todoStatus: "pending",
    ask: ([{ text, choices }]) => call("AskQuestion", { question: text, options: choices }),
    asksOneAtATime: true,
    multipleChoice: "one choice only",
    everydayArgs: ["--beta-subagent-tool", "--allow=Subagent"],
    subagent: (prompt) =>
      call("Subagent", { description: "work", prompt, subagent_name: "mock-model" }),
    subagentApprovals: "they never ask",
    afterSubagent: ["Final."],
    background: (command) => call("Bash", { command: `(${command}) >/dev/null 2>&1 &` }),
    wakes: NO_WAKE,
    goal: NO_GOALS,
    streams: true,
    keepsCutText: true,
    joinsRetry: true,
    drawsRepliesWhole: true,
    plan: NO_PLAN,
    hooks: "never runs them",
    settings: "no such settings",
    ownServer: (cli, url) =>
      editJson(cli, ".continue/config.yaml", (config) => {
        config.mcpServers = [{ name: "probe", type: "streamable-http", url }];
      }),
    firstPrompt: (text) => ["--readonly", text],
    transcripts: ".continue/sessions",
  },
};
