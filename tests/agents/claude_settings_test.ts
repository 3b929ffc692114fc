/** relaykit's hooks run in Claude Code however it is started, and displace none of the user's. */
import { assertEquals } from "@std/assert";
import { chmodSync, existsSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { until } from "../support/until.ts";
import { replyTo } from "./mock_model.ts";
import { processesIn, realCli } from "./real_cli.ts";

/** A settings file whose hook makes the file `mark` in the project. */
function settingsThatMake({ box }, mark) {
  const Stop = [{ hooks: [{ type: "command", command: `touch ${mark}` }] }];
  return box.write(`${mark}.json`, JSON.stringify({ hooks: { Stop } }));
}

async function assertExactTurn(cli, ...flags) {
  const client = await cli.serve(...flags);
  const { result, reply, source } = await client.turn("mock-say hello");
  assertEquals([result, reply, source], ["finished", replyTo("hello"), "exact"]);
}

Deno.test("Claude Code's own executable gets its hooks as settings", async () => {
  await using cli = await realCli("claude");
  await assertExactTurn(cli);
  const started = processesIn(cli.box.dir).filter((line) => /--settings|--plugin-dir/.test(line));
  assertEquals(started.map((line) => line.match(/--settings|--plugin-dir/g)), [["--settings"]]);
});

for (const form of ["--settings FILE", "--settings=FILE"]) {
  Deno.test(`a user's ${form} applies beside relaykit's hooks`, async () => {
    await using cli = await realCli("claude");
    const file = settingsThatMake(cli, "mine");
    await assertExactTurn(cli, "--", ...form.split(" ").map((arg) => arg.replace("FILE", file)));
    await until(() => existsSync(join(cli.cwd, "mine")));
  });
}

Deno.test("the --settings of a wrapper script apply beside relaykit's hooks", async () => {
  await using cli = await realCli("claude");
  const link = cli.box.path("cli-bin/claude");
  const claude = realpathSync(link);
  rmSync(link);
  const script = `#!/bin/sh\nexec '${claude}' --settings '${settingsThatMake(cli, "mine")}' "$@"\n`;
  chmodSync(cli.box.write("cli-bin/claude", script), 0o755);
  await assertExactTurn(cli);
  await until(() => existsSync(join(cli.cwd, "mine")));
});

Deno.test("Claude Code reads only its last --settings", async () => {
  await using cli = await realCli("claude");
  const [first, last] = ["first", "last"].map((mark) => settingsThatMake(cli, mark));
  await assertExactTurn(cli, "--", "--settings", first, "--settings", last);
  await until(() => existsSync(join(cli.cwd, "last")));
  assertEquals(existsSync(join(cli.cwd, "first")), false);
});
