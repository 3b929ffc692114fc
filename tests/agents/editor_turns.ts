/** The scripted turns by which an editor's view of an agent is judged. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { text, textOf } from "../acp/client.ts";
import { exceptionRows } from "./exception_rows.ts";

/** A picture of one pixel. */
const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

const ofKind = (updates, kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
const diffsIn = (call) => [call.content ?? []].flat().filter(({ type }) => type === "diff");

/** Runs a turn, allows whatever it asks for once, and gives its answer with those requests. */
export async function allowing(client, id, prompt) {
  const requests = [];
  let answer;
  client.prompt(id, prompt).then((given) => answer = given, (error) => answer = { error });
  while (await client.until("an answer or a request", () => answer ?? client.isAsking) !== answer) {
    requests.push(await client.permission());
    requests.at(-1).choose("allow_once");
  }
  if (answer.error instanceof Error) throw answer.error;
  return { ...answer, requests };
}

/** Each row of the manual's table, with a turn that says whether the editor got that thing. */
export const EDITOR_ROWS = {
  async "Thoughts"({ model }, client, id) {
    const prompt = model.script({ thinking: "Let me see.", text: "Seen." });
    const { updates } = await allowing(client, id, prompt);
    return textOf(updates, "agent_thought_chunk").includes("Let me see.");
  },
  async "Usage"({ model }, client, id) {
    const { updates } = await allowing(
      client,
      id,
      model.script({ text: "So.", inputTokens: 4321 }),
    );
    const { used, size } = ofKind(updates, "usage_update").at(-1) ?? {};
    return used >= 4321 && used < 4400 && size > used;
  },
  async "An edit, with its diff and location"({ model, features, cwd }, client, id) {
    const path = join(cwd, "notes.txt");
    writeFileSync(path, "one\nold line\nthree\n");
    const calls = features.edit(path, "old line", "new line").map((call) => ({ calls: [call] }));
    const { updates, requests } = await allowing(
      client,
      id,
      model.script(...calls, { text: "Done." }),
    );
    const isTheDiff = (diff) =>
      diff.path === path && diff.oldText.includes("old line") && diff.newText.includes("new line");
    return updates.some((update) => diffsIn(update).some(isTheDiff)) &&
      updates.some(({ kind }) => kind === "edit") &&
      updates.some(({ title }) => title?.includes("notes.txt") && !title.includes(cwd)) &&
      updates.some(({ locations }) => locations?.[0]?.path === path) &&
      diffsIn(requests.at(-1).toolCall).some(isTheDiff);
  },
  async "Plans"({ model, features }, client, id) {
    const steps = (features.todos?.("Write it") ?? []).map((call) => ({ calls: [call] }));
    const { updates } = await allowing(client, id, model.script(...steps, { text: "Planned." }));
    const [entry] = ofKind(updates, "plan").at(-1)?.entries ?? [];
    return entry?.content === "Write it" && entry.status === (features.todoStatus ?? "in_progress");
  },
  async "Images"({ model }, client, id) {
    const image = { type: "image", mimeType: "image/png", data: PNG };
    await allowing(client, id, [text(model.script({ text: "A dot." })), image]);
    return model.requests.at(-1).json.includes(PNG.slice(0, 20));
  },
  async "`max_tokens`"({ model }, client, id) {
    const prompt = model.script(...Array(8).fill({ text: "Cut sh", stop: "length" }));
    const { result } = await allowing(client, id, prompt);
    model.forgetScripts();
    return result?.stopReason === "max_tokens";
  },
  async "`refusal`"({ model }, client, id) {
    const prompt = model.script(...Array(8).fill({ text: "No.", stop: "refusal" }));
    const { result } = await allowing(client, id, prompt);
    model.forgetScripts();
    return result?.stopReason === "refusal";
  },
  "Slash commands"(_cli, client, id) {
    return ofKind(client.updates(id), "available_commands_update").at(-1)?.availableCommands
      .length > 0;
  },
  "A choice of mode": (_cli, client, id) => !!client.option(id, "mode"),
  "A choice of model": (_cli, client, id) => !!client.option(id, "model"),
};

/** Why relaykit cannot give a row for a CLI. Every other cell must be met. */
export const EMPTY_CELLS = {
  claude: {},
  codex: {},
  gemini: {
    "Usage": "it records no context size",
    "Images": "it skips files outside its workspace",
  },
  opencode: { "A choice of model": "it resumes with its old one" },
  copilot: { "Plans": "it keeps them in a database", "A choice of model": "it lists none" },
  qwen: { "Images": "it skips files outside its workspace", "A choice of model": "it lists none" },
  continue: {
    "Images": "it takes them only from the clipboard",
    "A choice of model": "no argument chooses one",
  },
  kilo: { "A choice of model": "it resumes with its old one" },
  pi: {
    "Images": "a pasted path stays text",
    "Plans": "it keeps none",
    "A choice of mode": "it has none",
    "A choice of model": "it lists none",
  },
  kimi: {
    "Usage": "it records no context size",
    "Images": "it takes them only from the clipboard",
    "A choice of model": "it lists none",
  },
};

/** The manual's table of those, without the padding of its cells. */
export function editorRows() {
  const rows = Object.keys(EDITOR_ROWS).map((row) => [row, (name) => EMPTY_CELLS[name][row]]);
  return exceptionRows(["The editor gets", "Except from"], rows);
}
