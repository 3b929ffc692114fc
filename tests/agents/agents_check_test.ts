/** `relaykit agents check` against each real CLI. */
import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { until } from "../support/until.ts";
import { CLIS, RESTARTED_CLIS } from "./clis.ts";
import { processesIn, realCli } from "./real_cli.ts";

async function check({ box, options }, ...args) {
  const { code, stdout } = await box.run(["agents", "check", "--json", ...args], options);
  const findings = JSON.parse(stdout);
  const results = Object.fromEntries(findings.map(({ check, result }) => [check, result]));
  await until(() => processesIn(box.dir).length === 0, () => processesIn(box.dir).join("\n"));
  return { code, findings, results, stdout };
}

for (const name of RESTARTED_CLIS) {
  Deno.test(`agents check finds ${name} as its profile expects, with one prompt`, async () => {
    await using cli = await realCli(name);
    const { code, findings, results, stdout } = await check(cli, name, "--turn");
    assertEquals(results, { version: "ok", start: "ok", typing: "ok", turn: "ok" }, stdout);
    assertEquals(code, 0);
    assertStringIncludes(findings[0].detail, CLIS[name].version);
    assertEquals(cli.model.requests.length, 1);
  });
}

Deno.test("agents check sends no prompt unless asked, and shows a real CLI's changed screen", async () => {
  await using cli = await realCli("claude");
  assertEquals((await check(cli, "claude")).results.turn, "note");

  const changed = { screen: { input: "\\nA box of another version: (?<draft>.*)" } };
  cli.box.write("cli-home/.config/relaykit/profiles/claude.jsonc", JSON.stringify(changed));
  const { code, findings, results } = await check(cli, "claude");
  assertEquals(results.start, "differs");
  assertEquals(code, 1);
  assertMatch(findings.at(-1).screen.join("\n"), /Claude Code/);
  assertEquals(cli.model.requests, []);
});

Deno.test("agents check answers no dialog of a real CLI", async () => {
  await using cli = await realCli("claude", { trusted: false });
  const { code, findings } = await check(cli, "claude", "--turn");
  assertEquals(code, 1);
  assertMatch(findings.at(-1).detail, /trust/i);
  assertEquals(cli.model.requests, []);
});
