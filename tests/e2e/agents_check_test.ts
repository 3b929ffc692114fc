import { assertEquals, assertMatch } from "@std/assert";
import { AcpClient, writeProfile } from "../acp/client.ts";
import { installScripted, SCRIPTED } from "../fixtures/scripted_tui_profiles.ts";
import { e2e } from "../support/sandbox.ts";

async function check(box, ...args) {
  const { code, stdout } = await box.run(["agents", "check", "--json", ...args], { ms: 120_000 });
  const findings = JSON.parse(stdout);
  return { code, findings, results: Object.fromEntries(findings.map((f) => [f.check, f.result])) };
}

e2e("agents check tries a CLI, and prompts it only when asked to", async (box) => {
  const log = installScripted(box.path(".config"));
  const prompts = () => log().flatMap(({ prompt }) => prompt ?? []);
  assertEquals((await check(box, "scripted-exact")).results, {
    start: "ok",
    typing: "ok",
    turn: "note",
  });
  assertEquals(prompts(), []);
  const { code, results } = await check(box, "scripted-exact", "--turn");
  assertEquals({ code, turn: results.turn, prompts: prompts().length }, {
    code: 0,
    turn: "ok",
    prompts: 1,
  });
  assertEquals(await box.json("ls"), []);
});

e2e("agents check notes a newer version, and shows a screen that differs", async (box) => {
  const script =
    '#!/bin/sh\n[ "$1" = --version ] && exec echo 1.10.0\necho A new look; sleep 600\n';
  const command = [box.write("newer", script, 0o755)];
  writeProfile(box, "newer", { ...SCRIPTED, command, testedVersion: "1.9.0" });
  const { code, findings: [version, start] } = await check(box, "newer");
  assertEquals(version.detail, "1.10.0 is newer than the tested 1.9.0");
  assertEquals({ code, result: start.result, screen: start.screen }, {
    code: 1,
    result: "differs",
    screen: ["A new look"],
  });
});

e2e(
  "an editor with a terminal is offered the CLI's own login, which its arguments open",
  async (box) => {
    const command = [box.write("cli", '#!/bin/sh\necho "asked to $1"; exit 3\n', 0o755)];
    writeProfile(box, "mine", { ...SCRIPTED, command, signIn: ["login"] });
    const args = ["--agent", "mine", "--", "--flag"];
    const client = new AcpClient(box, args);
    const clientCapabilities = { auth: { terminal: true } };
    const { authMethods: [method] } = await client.call("initialize", {
      protocolVersion: 1,
      clientCapabilities,
    });
    await client.quit();
    assertEquals(method.type, "terminal");
    const { code, stdout } = await box.run(["acp", ...args, ...method.args], { env: method.env });
    assertEquals(code, 3);
    assertMatch(stdout, /asked to login/);

    const whole = method._meta["terminal-auth"];
    const env = { ...box.env, ...whole.env };
    const older = await new Deno.Command(whole.command, { args: whole.args, env }).output();
    assertMatch(new TextDecoder().decode(older.stdout), /asked to login/);
  },
);
