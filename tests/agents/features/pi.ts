/** How the tests reach the features of pi. */
import {
  call,
  editJson,
  NO_GOALS,
  NO_PLAN,
  NO_QUESTIONS,
  NO_SUBAGENTS,
  NO_WAKE,
} from "./shared.ts";

/** Sends the model on once, after a pause, if the file `block` is in HOME. */
const STOP_EXTENSION = `import { existsSync, rmSync } from "node:fs";
const block = process.env.HOME + "/block";
export default (pi) => pi.on("agent_before_settle", async ({ entries }) => {
  if (!existsSync(block)) return;
  rmSync(block);
  await new Promise((resolve) => setTimeout(resolve, 1000));
  const more = { type: "custom_message", customType: "own", content: "Fix it.", display: false };
  return { entries: [...entries, more], continue: true };
});`;

export default {
  prepare: (cli) =>
    editJson(
      cli,
      ".pi/agent/settings.json",
      (settings) => settings.compaction = { keepRecentTokens: 1 },
    ),
  shell: (command) => call("bash", { command }),
  harmless: call("read", { path: ".git/HEAD" }),
  write: (path, content) => call("write", { path, content }),
  edit: (path, oldText, newText) => [call("edit", { path, edits: [{ oldText, newText }] })],
  ask: NO_QUESTIONS,
  multipleChoice: NO_QUESTIONS,
  subagent: NO_SUBAGENTS,
  subagentApprovals: NO_SUBAGENTS,
  background: (command) => call("bash", { command: `(${command}) >/dev/null 2>&1 &` }),
  wakes: NO_WAKE,
  goal: NO_GOALS,
  streams: true,
  plan: NO_PLAN,
  hooks: ({ box }) => void box.write("cli-home/.pi/agent/extensions/own.js", STOP_EXTENSION),
  rejectingHooks: "an extension can only answer it",
  settings: (cli) =>
    editJson(cli, ".pi/agent/settings.json", (settings) => {
      Object.assign(settings, {
        theme: "light",
        quietStartup: true,
        editorPaddingX: 2,
        showHardwareCursor: true,
      });
    }),
  ownServer: (cli, url) =>
    editJson(cli, ".pi/agent/mcp.json", (file) => file.mcpServers = { probe: { url } }),
  firstPrompt: (text) => [text],
  transcripts: ".pi/agent/sessions",
};
