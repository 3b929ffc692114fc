/** How the tests reach the features of Copilot. */
import {
  block,
  call,
  chat,
  editJson,
  NO_GOALS,
  NO_PLAN,
  onForbidden,
  REJECTION,
  STOP_HOOK,
} from "./shared.ts";

export default {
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
};
