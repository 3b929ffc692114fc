/** The dialogs with which real CLIs start, as a caller meets them. */
import { assert, assertEquals, assertMatch } from "@std/assert";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { AcpClient, textOf } from "../acp/client.ts";
import { until } from "../support/until.ts";
import { editJson } from "./features.ts";
import { replyTo } from "./mock_model.ts";
import { makeRepository, realCli } from "./real_cli.ts";

Deno.test("claude's offer to change the saved permission mode can only be declined", async () => {
  await using cli = await realCli("claude");
  editJson(cli, ".claude.json", (state) => delete state.hasSeenAutoDefaultNudge);
  const settings = () => readFileSync(join(cli.home, ".claude/settings.json"), "utf8");
  const before = settings();
  const client = await AcpClient.start(cli.box, ["--agent", "claude"], cli.options);
  const turn = client.prompt(await client.open(), "mock-say on");
  const request = await client.permission();
  assertEquals(request.options.map(({ name }) => name), ["No, keep manual mode"]);
  request.choose("reject_once");
  assertMatch(textOf((await turn).updates), /The word is \*\*on\*\*/);
  assertEquals(settings(), before);
  await client.quit();
});

for (const name of ["claude", "codex", "copilot"]) {
  Deno.test(`${name}: when trust is refused, the error names that dialog`, async () => {
    await using cli = await realCli(name, { trusted: false });
    const client = await AcpClient.start(cli.box, ["--agent", name], cli.options);
    const turn = client.prompt(await client.open(), "mock-say never");
    (await client.permission()).choose("reject_once");
    assertMatch((await turn).error.message, /after ".*[Tt]rust.*" was refused/);
    assertEquals(cli.model.requests, []);
    await client.quit();
  });
}

Deno.test("a CLI whose interpreter is missing fails with its last output", async () => {
  await using cli = await realCli("codex");
  Deno.removeSync(cli.box.path("cli-bin/node"));
  const env = { PATH: cli.box.path("cli-bin") };
  const profile = JSON.stringify({ env });
  cli.box.write("cli-home/.config/relaykit/profiles/codex.jsonc", profile);
  const client = await AcpClient.start(cli.box, ["--agent", "codex"], cli.options);
  const opened = await client.request("session/new", { cwd: cli.cwd, mcpServers: [] });
  const { error } = opened.error ? opened : await client.prompt(opened.result.sessionId, "hello");
  assertMatch(error.message, /status 127.*node.*No such file/);
  await client.quit();
});

for (const name of ["claude", "codex"]) {
  Deno.test(`${name} runs the README's first commands in a repository that it does not trust`, async () => {
    await using cli = await realCli(name, { trusted: false });
    const { box, options } = cli;
    makeRepository(cli.cwd);
    const run = async (...args) => {
      const { code, stdout, stderr } = await box.run(args, options);
      assertEquals(code, 0, stderr);
      return stdout;
    };
    await run("new", "login", "--worktree", "--detach", "--prompt", "mock-run fixed");
    await run("wait", "login", "--for", "attention");
    const [trust] = JSON.parse(await run("answer", "--json"));
    assertMatch(trust.question, /trust/i);
    await run("answer", "login", trust.options.find(({ kind }) => kind === "allow_always").id);
    await until(async () => (await run("answer")).includes("touch fixed"), "the approval");
    await run("answer", "login", "allow");
    await run("wait", "login");
    assertMatch(await run("diff", "login"), /diff --git a\/fixed/);
    await box.killHost("login");
    assertEquals(await run("restart", "--all"), "restarted login\n");
    await run("send", "login", "mock-say again", "--wait");
    assert(cli.model.requests.at(-1).json.includes("mock-run fixed"));
  });
}

Deno.test("an older codex, behind scripts that do not exec, starts and has exact replies", async () => {
  await using cli = await realCli("codex");
  const { box } = cli;
  const rejection = `echo "error: unexpected argument '--no-daemon' found" >&2; exit 2`;
  const script = (name, body) =>
    box.write(`cli-bin/${name}`, `#!/bin/sh\n${body}\nexit $?\n`, 0o755);
  script("inner", `[ "$1" = --no-daemon ] && { ${rejection}; }\ncodex --no-daemon "$@"`);
  script("middle", 'inner "$@"');
  script("outer", 'middle "$@"');
  box.write(
    "cli-home/.config/relaykit/profiles/codex.jsonc",
    '{"command": ["outer", "--no-daemon"]}',
  );
  const client = await cli.serve("--", "mock-say first");
  const { reply, source } = await client.first("end");
  assertEquals({ reply, source }, { reply: replyTo("first"), source: "exact" });
});

Deno.test("a start that fails gives the CLI's own cause, and the version that is tested", async () => {
  await using cli = await realCli("codex");
  const client = await AcpClient.start(
    cli.box,
    ["--agent", "codex", "--", "--no-such-flag"],
    cli.options,
  );
  const opened = await client.request("session/new", { cwd: cli.cwd, mcpServers: [] });
  const { error } = opened.error ? opened : await client.prompt(opened.result.sessionId, "hello");
  assertMatch(error.message, /tested with Codex 0\.\d+.*unexpected argument '--no-such-flag'/);
  await client.quit();
});
