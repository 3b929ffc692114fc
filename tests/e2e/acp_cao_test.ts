/** `relaykit acp --cao`, against a server that has the real one's bad habits. */
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { AcpClient, textOf } from "../acp/client.ts";
import { CaoServer } from "../cao/server.ts";
import { e2e } from "../support/sandbox.ts";
import { until } from "../support/until.ts";

function caoTest(name, body) {
  e2e(name, async (box, t) => {
    const server = box.use(new CaoServer({ ...box.env, PS1: "$ " }));
    const start = (args = [], options) =>
      AcpClient.start(box, ["--cao", server.url, ...args], options);
    await body({ box, server, start, step: (title, test) => t.step(title, test) });
  });
}

const failure = async (answer) => (await answer).error?.message ?? "no error";
const stopReason = async (answer) => (await answer).result?.stopReason;
const shows = (server, text) => until(() => server.terminal.text.includes(text), text);

caoTest("on CAO, only what works is advertised", async ({ box, server, start, step }) => {
  const editor = await start();
  assertEquals(editor.messages[0].result.agentCapabilities, {
    promptCapabilities: { embeddedContext: true },
    sessionCapabilities: { close: {} },
  });
  assertEquals((await editor.request("session/list", {})).error.code, -32601);
  const mcpServers = [{ name: "docs", command: "/bin/true", args: [], env: [] }];
  const { sessionId, configOptions } = await editor.call("session/new", {
    cwd: box.dir,
    mcpServers,
  });
  const choose = (configId, value) =>
    editor.request("session/set_config_option", { sessionId, configId, value });

  await step("a session starts in the editor's directory, without its MCP servers", async () => {
    assertEquals(server.terminal.query.working_directory, box.dir);
    await editor.says(sessionId, `does not have the editor's MCP servers "docs"`);
    const open = (cwd) => failure(editor.request("session/new", { cwd, mcpServers: [] }));
    assertStringIncludes(await open("relative"), "absolute");
    assertStringIncludes(await open(box.path("absent")), "Working directory does not exist");
  });

  await step("profiles and installed providers can be chosen until the first prompt", async () => {
    const [profile, provider] = configOptions;
    assertEquals(profile.currentValue, "code_supervisor");
    assertEquals(provider.options.map(({ value }) => value), ["lines", "claude_code", "broken"]);
    assertStringIncludes(await failure(choose("provider", "kiro_cli")), "offers no provider");
    assertStringIncludes(await failure(choose("provider", "broken")), "it has exited");
    assertEquals(
      (await choose("profile", "developer")).result.configOptions[0].currentValue,
      "developer",
    );
    assertEquals(server.sessions.size, 1);
    assertEquals(server.terminal.query.agent_profile, "developer");
    assertEquals(await editor.reply(sessionId, "one"), "got one");
    assertStringIncludes(await failure(choose("provider", "claude_code")), "has begun");
  });

  await step("a prompt that is too long, or an image, is refused and not sent", async () => {
    assertStringIncludes(
      await failure(editor.prompt(sessionId, "é".repeat(12_000))),
      "too long for CAO",
    );
    const image = { type: "image", mimeType: "image/png", data: "iVBORw0KGgo=" };
    assertStringIncludes(await failure(editor.prompt(sessionId, [image])), "image");
    assertEquals(server.inputs, ["one"]);
  });

  await step("a close is confirmed, and one that did nothing is an error", async () => {
    server.deletions = Array(10).fill("nothing");
    const close = () => editor.request("session/close", { sessionId });
    assertStringIncludes(await failure(close()), "may still be running");
    server.deletions = ["busy", "nothing"];
    assertEquals((await close()).result, {});
    assertEquals(server.sessions.size, 0);
    assertEquals((await close()).result, {});
    assertStringIncludes(await failure(editor.prompt(sessionId, "hi")), "not found");
  });
  await editor.quit();
});

caoTest("Claude Code on CAO is followed by its screen", async ({ box, server, start, step }) => {
  const editor = await start(["--provider", "claude_code"]);
  const id = await editor.open();

  await step("each reply is its own prompt's, and is labelled", async () => {
    const { result, updates } = await editor.prompt(id, "mock-say one");
    assertEquals(textOf(updates), "The word is one.");
    assertEquals(updates[0]._meta.relaykit.source, "screen");
    assertEquals(result._meta.relaykit.source, "screen");
    assertEquals(await editor.reply(id, "mock-say one"), "The word is one.");
    assertEquals(await editor.reply(id, "mock-slow 2500"), "The word is slow.");
  });

  await step("a prompt stays text", async () => {
    assertEquals(
      await editor.reply(id, "!touch é&x=1 \x1b[201~\nmock-say two"),
      "The word is two.",
    );
    assert(server.inputs.at(-1).startsWith("\\!touch é&x=1 "));
    assert(!server.inputs.at(-1).includes("\x1b"));
  });

  await step("a provider's error fails the prompt", async () => {
    assertStringIncludes(await failure(editor.prompt(id, "mock-fail it")), "mock refuses it");
  });

  for (
    const [kind, isMade] of [["reject_once", false], ["allow_once", true], ["allow_always", true]]
  ) {
    await step(`an approval is asked, and answered with ${kind}`, async () => {
      const answer = editor.prompt(id, `mock-run ${kind}`);
      const permission = await editor.permission();
      assertStringIncludes(JSON.stringify(permission.toolCall), `touch ${kind}`);
      await permission.choose(kind);
      assertEquals(await stopReason(answer), "end_turn");
      assertEquals(existsSync(box.path(kind)), isMade);
    });
  }

  for (
    const [prompt, sign] of [["mock-stream a", "streamed a 3"], ["mock-stall b", "esc to"], [
      "mock-run c",
      "touch c",
    ]]
  ) {
    await step(`a cancel of ${prompt} leaves a clean input`, async () => {
      const answer = editor.prompt(id, prompt);
      await shows(server, sign);
      editor.cancel(id);
      assertEquals(await stopReason(answer), "cancelled");
      assertEquals(await editor.reply(id, "mock-say next"), "The word is next.");
      assert(/^❯ mock-say next$/m.test(server.terminal.text.split("\n").slice(-9).join("\n")));
    });
  }
  assert(!server.keys.includes("C-c"));

  await step("a turn that the server starts is shown", async () => {
    await server.terminal.input("mock-say worker");
    await editor.says(id, "The word is worker.");
  });

  await step("nothing is sent once the agent has died", async () => {
    assertStringIncludes(await failure(editor.prompt(id, "mock-exit 1")), "the agent has exited");
    assertStringIncludes(await failure(editor.prompt(id, "touch ran")), "the agent has exited");
    assertEquals(server.inputs.at(-1), "mock-exit 1");
  });
  await editor.quit();
  assertEquals(server.sessions.size, 0);
});

caoTest("an agent with no profile is followed by its prompt", async ({ server, start, step }) => {
  const editor = await start();
  const id = await editor.open();

  await step("a reply is not the one before", async () => {
    assertEquals(await editor.reply(id, "première"), "got première");
    assertEquals(await editor.reply(id, "slow 2"), "slept 2");
    assertEquals(await editor.reply(id, "list"), "Choose one");
    assertStringIncludes(await failure(editor.prompt(id, "mute")), "no reply to this prompt");
  });

  await step("a question is answered with y or n", async () => {
    const answer = editor.prompt(id, "ask");
    await (await editor.permission()).choose("reject_once");
    assertEquals(textOf((await answer).updates), "you said n");
  });

  await step("a cancel that is ignored does not leak into the next turn", async () => {
    const answer = editor.prompt(id, "slow 1.5");
    await shows(server, "slow 1.5");
    editor.cancel(id);
    assertEquals(await stopReason(answer), "cancelled");
    assertEquals(await editor.reply(id, "next"), "got next");
  });

  await step("an outage fails the prompt, and the session outlasts it", async () => {
    server.down = true;
    assertStringIncludes(await failure(editor.prompt(id, "lost")), "503");
    server.down = false;
    assertEquals(await editor.reply(id, "back"), "got back");
    assert(!server.inputs.includes("lost"));
  });

  await step("the server's error status is an error", async () => {
    assertStringIncludes(await failure(editor.prompt(id, "fail")), "out of credit");
    assertStringIncludes(await failure(editor.prompt(id, "more")), "409");
  });

  await step("a session that is deleted on the server says so", async () => {
    await server.remove([...server.sessions.keys()][0]);
    assertStringIncludes(await failure(editor.prompt(id, "hi")), "gone from the CAO server");
  });
  await editor.quit();
});

for (const prompt of ["$ ", "~/src ➜ ", "my agent> "]) {
  e2e(`an agent that died between turns leaves the shell "${prompt}" alone`, async (box) => {
    const server = box.use(new CaoServer({ ...box.env, PS1: prompt }));
    const editor = await AcpClient.start(box, [`--cao=${server.url}/`]);
    const id = await editor.open();
    await server.terminal.input("die");
    await until(() => server.terminal.text.endsWith(`die\n${prompt.trim()}`));
    assertStringIncludes(await failure(editor.prompt(id, "touch ran")), "the agent has exited");
    assertEquals(server.inputs, []);
  });
}

caoTest("a token is sent, and a signal deletes the sessions", async ({ box, server, start }) => {
  server.token = "made-up";
  const setup = { cwd: box.dir, mcpServers: [] };
  const refusal = await failure((await start()).request("session/new", setup));
  assertStringIncludes(refusal, "set RELAYKIT_CAO_TOKEN");
  const editor = await start([], { env: { RELAYKIT_CAO_TOKEN: "made-up\n" } });
  await editor.open();
  editor.process.kill("SIGTERM");
  assertEquals(await editor.process.exit(), 143);
  assertEquals(server.sessions.size, 0);
});

e2e("a server that is not there, and flags that do not fit, get clear errors", async (box) => {
  const server = new CaoServer(box.env);
  await server[Symbol.asyncDispose]();
  const editor = await AcpClient.start(box, ["--cao", server.url]);
  const refusal = await failure(editor.request("session/new", { cwd: box.dir, mcpServers: [] }));
  assertStringIncludes(refusal, `cannot reach the CAO server at ${server.url} (Connection refused`);
  for (
    const [args, expected] of [
      [["--cao", "localhost:9889"], "takes a URL like"],
      [["--cao", "--delegate"], "--cao takes no --delegate"],
      [["--provider", "codex"], "--provider needs --cao"],
    ]
  ) {
    const { code, stderr } = await box.run(["acp", ...args]);
    assertEquals(code, 2);
    assertStringIncludes(stderr, expected);
  }
});

caoTest(
  "on CAO, bad requests get errors, and the connection lives",
  async ({ box, server, start }) => {
    const editor = await start();
    const sessionId = await editor.open();
    const prompt = (...blocks) => ["session/prompt", { sessionId, prompt: blocks }];
    const cases = [
      [["session/new", { mcpServers: [] }], -32602],
      [["session/new", { cwd: box.dir, mcpServers: [], additionalDirectories: ["/tmp"] }], -32602],
      [["session/prompt", { sessionId: "nobody", prompt: [{ type: "text", text: "hi" }] }], -32002],
      [["session/load", { sessionId, cwd: box.dir, mcpServers: [] }], -32601],
      [["session/set_config_option", { sessionId, configId: "agent", value: "x" }], -32602],
      [prompt({ type: "audio", data: "", mimeType: "audio/wav" }), -32602],
      [prompt(), -32602],
    ];
    for (const [request, code] of cases) {
      assertEquals((await editor.request(...request)).error?.code, code, request[0]);
    }
    await editor.process.write('{"jsonrpc": \n[]\n');
    editor.cancel("nobody");
    const link = { type: "resource_link", name: "a", uri: "file:///src/caf%C3%A9.ts" };
    assertEquals(
      await editor.reply(sessionId, [{ type: "text", text: "see " }, link]),
      "got see /src/café.ts",
    );

    editor.process.write("x".repeat(33 << 20));
    assertEquals(await editor.process.exit(), 1);
    assertStringIncludes(editor.process.stderr, "more than 32 MiB");
    assertEquals(server.sessions.size, 0);
  },
);
