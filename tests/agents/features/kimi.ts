/** How the tests reach the features of Kimi Code. */
import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { asking, call, editJson, PROMPT_HOOK, STOP_HOOK_BY_STATUS } from "./shared.ts";

function appendToKimi(cli, tables) {
  appendFileSync(join(cli.home, ".kimi-code/config.toml"), tables.join(""));
}

export default {
  shell: (command) => call("Bash", { command }),
  harmless: call("TaskList", {}),
  write: (path, content) => call("Write", { path, content }),
  edit: (path, old_string, new_string) => [
    call("Read", { path }),
    call("Edit", { path, old_string, new_string }),
  ],
  // In a Git checkout it edits files unasked.
  prepare(cli) {
    rmSync(join(cli.cwd, ".git"), { recursive: true });
    appendToKimi(cli, ["[loop_control]\nmax_attempts_per_step = 3\n"]);
  },
  failsWhenEmpty: true,
  keepsCutText: true,
  goesOnAfterDenial: true,
  todos: (title) => [call("TodoList", { todos: [{ title, status: "in_progress" }] })],
  ask: asking("AskUserQuestion", ({ multiple }) => ({ multi_select: !!multiple })),
  multipleChoice: true,
  subagent: (prompt) => call("Agent", { description: "work", prompt }),
  afterSubagent: ["Final."],
  background: (command) => call("Bash", { command, description: "Serve", run_in_background: true }),
  wakes: true,
  goal: {
    set: call("CreateGoal", { objective: "Finish" }),
    met: call("UpdateGoal", { status: "complete" }),
  },
  plan: (content) => [
    { calls: [call("EnterPlanMode", {})] },
    ({ json }) => ({
      calls: [
        call("Write", { path: json.match(/\/[^ "\\]*plans\/[\w-]*\.md/g).at(-1), content }),
      ],
    }),
    { calls: [call("ExitPlanMode", {})] },
  ],
  hooks(cli) {
    const hooks = Object.entries({ UserPromptSubmit: PROMPT_HOOK, Stop: STOP_HOOK_BY_STATUS });
    appendToKimi(
      cli,
      hooks.map(([event, command]) =>
        `[[hooks]]\nevent = "${event}"\ncommand = ${JSON.stringify(command)}\n`
      ),
    );
  },
  settings: (cli) =>
    writeFileSync(
      join(cli.home, ".kimi-code/tui.toml"),
      'theme = "light"\nstatus_line.command = "echo my status"\n',
    ),
  ownServer: "none at launch",
  addServer: (cli, { name, ...server }) =>
    editJson(cli, ".kimi-code/mcp.json", (file) => file.mcpServers = { [name]: server }),
  transcripts: ".kimi-code/sessions",
};
