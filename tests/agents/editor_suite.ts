/** What an editor gets of one real CLI, and can change in it. */
import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { AcpClient } from "../acp/client.ts";
import { SETTINGS } from "./conversation.ts";
import { allowing, EDITOR_ROWS, EMPTY_CELLS } from "./editor_turns.ts";
import { lastResult } from "./scenarios/play.ts";
import { prepared } from "./scenarios/session.ts";
import { whyNot } from "./scenarios/table.ts";

const TOKEN = "Bearer a-token-of-the-editor's";

/** An MCP server on HTTP with one tool. It answers only a request that has the token. */
function httpServer() {
  const results = {
    initialize: ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "web", version: "1" },
    }),
    "tools/list": () => ({ tools: [{ name: "web_tool", inputSchema: { type: "object" } }] }),
    "tools/call": () => ({ content: [{ type: "text", text: "From the web." }] }),
  };
  return Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    if (request.headers.get("authorization") !== TOKEN) return new Response("", { status: 401 });
    if (request.method !== "POST") return new Response("", { status: 405 });
    const { id, method, params } = await request.json();
    if (id === undefined) return new Response("", { status: 202 });
    const error = { code: -32601, message: "no such method" };
    const answer = results[method] ? { result: results[method](params) } : { error };
    return Response.json({ jsonrpc: "2.0", id, ...answer });
  });
}

const STEPS = {
  async "an HTTP MCP server is reached, with its header"(cli, client, id) {
    const { features, model } = cli;
    if (features.addServer) return await client.says(id, 'MCP servers "web"');
    const deferred = features.loadTool && "mcp__web__web_tool";
    const call = ({ tools }) => ({
      calls: [{ name: deferred ?? tools.find((name) => name.endsWith("web_tool")), input: {} }],
    });
    await allowing(
      client,
      id,
      model.script(...features.loadTool?.(deferred) ?? [], call, { text: "Got." }),
    );
    assertStringIncludes(lastResult(cli), "From the web.");
  },

  async "a question is a form, and takes words"(cli, client, id) {
    const ask = cli.features.ask([{ text: "Which colour?", choices: ["Red", "Blue"] }]);
    const turn = client.prompt(id, cli.model.script({ calls: [ask] }, { text: "Thanks." }));
    const form = await client.until(
      "a form",
      () => client.messages.find(({ method }) => method === "elicitation/create"),
    );
    assertStringIncludes(form.params.message, "Which colour?");
    client.write({ id: form.id, result: { action: "accept", content: { words: "teal" } } });
    assertEquals((await turn).result.stopReason, "end_turn");
    assertStringIncludes(lastResult(cli), "teal");
  },

  async "a slash command is run"({ model }, client, id) {
    model.unprompted({ text: "Looked round." });
    const { result } = await allowing(client, id, "/init");
    assertEquals(result.stopReason, "end_turn");
    const prompts = model.requests.at(-1).conversation.filter(({ role }) => role === "user");
    assertMatch(
      prompts.slice(-2).map(({ text }) => text).join(),
      /(CLAUDE|AGENTS|GEMINI|QWEN|instructions)\.md/,
    );
  },

  async "the mode is changed, and follows a person's change"({ box, name }, client, id) {
    const first = client.option(id, "mode").currentValue;
    await client.call("session/set_config_option", {
      sessionId: id,
      configId: "mode",
      value: "plan",
    });
    assertEquals(client.option(id, "mode").currentValue, "plan");
    await box.screenShows(id, /plan/i);
    await box.ok("send", id, "--raw", ["opencode", "kilo"].includes(name) ? "\t" : "\x1b[Z");
    await client.until("another mode", () => client.option(id, "mode").currentValue !== "plan");
    await client.call("session/set_config_option", {
      sessionId: id,
      configId: "mode",
      value: first,
    });
    // Gemini writes a note for its model when plan mode is left, which must not pass for a turn.
    await client.reply(id, "mock-say after");
    const ends = (await box.ok("log", id, "--json")).split("\n").filter(Boolean)
      .map((line) => JSON.parse(line)).filter(({ type }) => type === "end");
    assertEquals(ends.at(-2).result, "finished");
  },

  async "the model is changed, and the conversation goes on"({ box, model, name }, client, id) {
    if (EMPTY_CELLS[name]["A choice of model"]) {
      return assertEquals(client.option(id, "model"), undefined);
    }
    await box.ok("wait", id);
    const { options, currentValue } = client.option(id, "model");
    const { value } = options.findLast(({ value }) => value !== currentValue);
    await client.call("session/set_config_option", { sessionId: id, configId: "model", value });
    await allowing(client, id, model.script({ text: "Changed." }));
    const { model: asked, json } = model.requests.at(-1);
    assertStringIncludes(asked, value.split("/").at(-1));
    assertStringIncludes(json, "Seen.");
  },
};

function isLeftOut(name, step) {
  if (step.includes("question")) return !!whyNot(name, { needs: "ask" });
  // pi has no `/init`, and its other commands do not prompt the model.
  if (step.includes("slash command")) return name === "pi";
  return step.startsWith("the mode is") && !!EMPTY_CELLS[name]["A choice of mode"];
}

export function testEditor(name) {
  Deno.test(`${name} in an editor`, async (t) => {
    await using cli = await prepared(name);
    // Codex speaks to its own models in a way that the mock does not know.
    cli.box.write("cli-home/.config/relaykit/profiles/codex.jsonc", '{"models": ["other-model"]}');
    await using server = httpServer();
    const capabilities = { elicitation: { form: {} } };
    const client = await AcpClient.start(cli.box, ["--agent", name], {
      ...cli.options,
      capabilities,
    });
    const url = `http://127.0.0.1:${server.addr.port}/mcp`;
    const headers = [{ name: "Authorization", value: TOKEN }];
    const id = await client.open({ mcpServers: [{ type: "http", name: "web", url, headers }] });
    await client.reply(id, "mock-say first");
    const settings = () => readFileSync(join(cli.home, SETTINGS[name]), "utf8");
    const before = settings();
    for (const [row, isMet] of Object.entries(EDITOR_ROWS)) {
      const expected = !EMPTY_CELLS[name][row];
      await t.step(row, async () => assertEquals(await isMet(cli, client, id), expected));
    }
    for (const [what, step] of Object.entries(STEPS)) {
      if (!isLeftOut(name, what)) await t.step(what, () => step(cli, client, id));
    }
    assertEquals(settings(), before);
    await client.quit();
  });
}
