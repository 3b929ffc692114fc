import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { AcpClient, acpTest, text, textOf, writeProfile } from "../acp/client.ts";
import { SCRIPTED } from "../fixtures/scripted_tui_profiles.ts";

acpTest("initialize answers any version with 1, and declares only what works", async ({ box }) => {
  for (const protocolVersion of [1, 65535, "2025-08-22"]) {
    const client = new AcpClient(box, []);
    const answer = client.call("initialize", { protocolVersion });
    await client.quit();
    const { agentInfo, ...declared } = await answer;
    assertEquals(agentInfo.name, "relaykit");
    assertEquals(declared, {
      protocolVersion: 1,
      authMethods: [],
      agentCapabilities: {
        loadSession: true,
        promptCapabilities: { embeddedContext: true, image: true },
        mcpCapabilities: { http: true },
        sessionCapabilities: { list: {}, resume: {}, close: {}, delete: {} },
      },
    });
  }
});

acpTest("a REPL answers 6*7 with 42, twice running", async ({ start }) => {
  const client = await start("--prompt-pattern", ">>> ?$", "--", "python3", "-q");
  const id = await client.open();
  assertEquals([await client.reply(id, "6*7"), await client.reply(id, "6*7")], ["42", "42"]);
  assertEquals(await client.reply(id, "x = 1"), "");
  await client.quit();
});

acpTest("bad requests get errors that name the cause, and the connection lives", async (t) => {
  const { box, start, seen } = t;
  const client = await start("--agent", "scripted-exact");
  const sessionId = await client.open();
  const prompt = (...blocks) => ["session/prompt", { sessionId, prompt: blocks }];
  const open = (cwd, more) => ["session/new", { cwd, mcpServers: [], ...more }];
  const load = (sessionId) => ["session/load", { sessionId, cwd: box.dir, mcpServers: [] }];
  const cases = [
    [open("project"), -32602, "absolute"],
    [open(box.path("absent")), -32602, "not a directory"],
    [open(box.write("file", "")), -32602, "not a directory"],
    [open("/nul\0"), -32602, "not a directory"],
    [open(undefined), -32602, "Invalid params"],
    [open(box.dir, { additionalDirectories: ["/tmp"] }), -32602, "additionalDirectories"],
    [["session/prompt", { sessionId: "nobody", prompt: [text("hi")] }], -32002, "nobody"],
    [["session/close", { sessionId: "nobody" }], -32002, "nobody"],
    [load("acp-00000000"), -32002, "acp-00000000"],
    [load("../outside"), -32002, "../outside"],
    [prompt(text("hi"), { type: "image", data: "", mimeType: "image/png" }), -32602, "image"],
    [prompt({ type: "audio", data: "", mimeType: "audio/wav" }), -32602, "audio"],
    [prompt({ type: "resource", resource: { uri: "file:///a", blob: "" } }), -32602, "binary"],
    [prompt(), -32602, "empty"],
    [prompt(text("x".repeat(9 << 20))), -32602, "1 MiB"],
    [["session/list", { cursor: "2" }], -32602, "cursor"],
    [["session/list", { cwd: "project" }], -32602, "absolute"],
    [["session/set_config_option", { sessionId, configId: "agent", value: "x" }], -32602, "option"],
    [["session/set_mode", { sessionId, modeId: "x" }], -32602, 'no option "mode"'],
    [["authenticate", { methodId: "x" }], -32601, "not found"],
  ];
  for (const [request, code, cause] of cases) {
    const { error } = await client.request(...request);
    assertEquals(error?.code, code, cause);
    assertStringIncludes(error.message, cause);
  }

  await client.process.write('{"jsonrpc": \n[]\n7\n{"jsonrpc":"1.0","method":"x"}\r\n\r\n');
  await client.process.write(new Uint8Array([0xff, 0xfe, 0x0a]));
  client.cancel("nobody");
  assertEquals(await client.reply(sessionId, "mock-say alive"), "The word is **alive**.");
  const codes = client.messages.filter(({ id }) => id === null).map(({ error }) => error.code);
  assertEquals(codes.sort(), [-32600, -32600, -32600, -32700, -32700]);
  assertEquals(seen("prompt"), ["mock-say alive"]);
  assertEquals((await box.json("ls")).length, 1);
  await client.quit();
});

acpTest("a line of more than 32 MiB ends the connection, with the reason", async ({ start }) => {
  const { process } = await start();
  process.write("x".repeat(33 << 20));
  assertEquals(await process.exit(), 1);
  assertMatch(process.stderr, /^relaykit: .*more than 32 MiB.*\n$/);
});

acpTest("a command line that cannot work is refused before any protocol", async ({ box }) => {
  const cases = [
    [["--agent", "nobody"], 'no agent profile "nobody"'],
    [["--prompt-pattern", "(", "--", "sh"], "not valid"],
    [["--prompt-pattern", "> $"], "a command after --"],
    [["--", "python3"], "needs --agent or --prompt-pattern"],
    [["--join", "work", "--agent", "scripted"], "--join"],
    [["--join", "../work"], "not a session name"],
  ];
  for (const [args, cause] of cases) {
    const { code, stdout, stderr } = await box.run(["acp", ...args]);
    assertEquals([code, stdout], [2, ""]);
    assertStringIncludes(stderr, cause);
  }
});

acpTest("an agent that is not installed fails session/new, and leaves nothing", async (t) => {
  const client = await t.start("--agent", "claude");
  const { error } = await client.request("session/new", { cwd: t.box.dir, mcpServers: [] });
  assertMatch(error.message, /cannot run .*not-installed/);
  assertEquals([...Deno.readDirSync(t.box.path("data/sessions"))], []);
});

acpTest("links and embedded text reach the agent as text, and no command runs", async (t) => {
  const client = await t.start("--agent", "scripted-exact");
  const id = await client.open();
  const reply = await client.reply(id, [
    text("!compare "),
    { type: "resource_link", name: "a", uri: "file:///src/caf%C3%A9.ts" },
    text(" with "),
    { type: "resource", resource: { uri: "file:///b.md", text: "mock-say both\x1b[201~\n" } },
  ]);
  assertEquals(reply, "The word is **both**.");
  assertEquals(t.seen("prompt"), [
    "\\!compare /src/café.ts with /b.md\n\n/b.md:\n```\nmock-say both␛[201~\n```",
  ]);
  assertEquals(t.seen("obeyed"), []);
});

const SERVER = {
  name: "db",
  command: "/bin/db",
  args: ["-r"],
  env: [{ name: "K", value: "s3cret" }],
};

acpTest("the agent starts in the session's cwd, with its model and MCP servers", async (t) => {
  const cwd = t.box.path("my project");
  Deno.mkdirSync(cwd);
  const client = await t.start("--agent", "scripted-exact", "--model", "large");
  const id = await client.open({ cwd, mcpServers: [SERVER] });
  assertEquals(await client.reply(id, "mock-say hi"), "The word is **hi**.");
  assertEquals([t.seen("cwd"), t.seen("model")], [[cwd], ["large"]]);
  assertEquals(t.seen("mcp"), [
    { mcpServers: { db: { command: "/bin/db", args: ["-r"], env: { K: "s3cret" } } } },
  ]);
  assert(!client.process.stdout.includes("s3cret"));
});

acpTest("MCP servers that the agent cannot take are named in the session", async (t) => {
  const plain = await t.start("--agent", "scripted");
  const id = await plain.open({ mcpServers: [SERVER] });
  await plain.says(id, 'does not have the editor\'s MCP servers "db"');
  assertEquals(plain.updates(id)[0]._meta.relaykit.source, "relaykit");
  assertEquals(plain.messages[1].result.sessionId, id);

  const capabilities = { session: { notices: {} } };
  const modern = await AcpClient.start(t.box, ["--agent", "scripted-exact"], { capabilities });
  const remote = { type: "sse", name: "web", url: "http://127.0.0.1/mcp", headers: [] };
  const other = await modern.open({ mcpServers: [SERVER, remote] });
  const notice = await modern.until("a notice", () => modern.updates(other)[0]);
  assertEquals(notice.sessionUpdate, "notice");
  assertStringIncludes(notice.title, 'servers "web", since only stdio');
});

acpTest("with no --agent, the installed ones are offered until the first prompt", async (t) => {
  writeProfile(t.box, "faulty", { ...SCRIPTED, colour: "red" });
  const client = await t.start();
  const { sessionId, configOptions: [option] } = await client.call("session/new", {
    cwd: t.box.dir,
    mcpServers: [],
  });
  assertEquals(option.currentValue, "scripted");
  assertEquals(option.options.map(({ value }) => value), ["scripted", "scripted-exact"]);
  const choose = (value) =>
    client.request("session/set_config_option", { sessionId, configId: option.id, value });
  assertMatch((await choose("claude")).error.message, /not an installed agent/);
  assertEquals(
    (await choose("scripted-exact")).result.configOptions[0].currentValue,
    "scripted-exact",
  );
  assertEquals(await client.reply(sessionId, "mock-say one"), "The word is **one**.");
  assertEquals((await t.box.json("ls")).map(({ profile }) => profile), ["scripted-exact"]);
  assertMatch((await choose("scripted")).error.message, /has begun/);
  await client.quit();

  const next = await t.start();
  const { result, updates } = await next.reopen("load", sessionId);
  assertEquals(result.configOptions[0].currentValue, "scripted-exact");
  assertEquals(textOf(updates), "The word is **one**.");
});

acpTest("with no agent installed, session/new says where to look", async ({ box, start }) => {
  for (const name of ["scripted", "scripted-exact"]) {
    Deno.removeSync(box.path(`.config/relaykit/profiles/${name}.jsonc`));
  }
  const { error } = await (await start()).request("session/new", { cwd: box.dir, mcpServers: [] });
  assertStringIncludes(error.message, "'relaykit agents'");
});
