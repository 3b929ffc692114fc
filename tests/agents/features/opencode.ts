/** How the tests reach the features of OpenCode, and of Kilo. */
import { asking, call, chat, editJson, NO_GOALS, NO_PLAN, NO_WAKE } from "./shared.ts";

export const builtOnOpenCode = (name) => ({
  prepare: (cli) =>
    editJson(cli, `.config/${name}/${name}.json`, (settings) => {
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
    editJson(cli, `.config/${name}/tui.json`, (settings) => settings.theme = "system"),
  ownServer: (cli, url) =>
    editJson(cli, `.config/${name}/${name}.json`, (settings) => {
      settings.mcp = { probe: { type: "remote", url } };
    }),
  firstPrompt: (text) => ["--prompt", text],
  transcripts: `.local/share/${name}`,
});
