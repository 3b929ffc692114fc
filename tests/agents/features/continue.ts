/** How the tests reach the features of Continue. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { call, editJson, NO_GOALS, NO_PLAN, NO_WAKE } from "./shared.ts";

export default {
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
};
