import { assert, assertEquals, assertMatch } from "@std/assert";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";
import { realCli } from "./real_cli.ts";

Deno.test("the library's example, in another project, drives Claude Code through an approval", async () => {
  await using cli = await realCli("claude");
  const { box, cwd } = cli;
  const example = textOf(join(ROOT, "examples/agent.ts")).replace(
    "../mod.ts",
    join(ROOT, "mod.ts"),
  );
  box.write("project/deno.json", "{}");
  box.write("project/agent.ts", example);
  const run = box.program([Deno.execPath(), "run", "-Aq", "agent.ts", "mock-run made"], { cwd });
  assertEquals(await run.exit(120_000), 0, run.stdout + run.stderr);
  assertMatch(run.stdout, /\[text\][^]*\[asks\][^]*touch made[^]*The turn finished: [^]*answered/);
  assert(existsSync(join(cwd, "made")));
});

Deno.test("Claude Code without its profile gets two early messages one by one", async () => {
  await using cli = await realCli("claude");
  const { box, model, options } = cli;
  const { stderr } = await box.run(["sidechannel", "serve", "--detach", "--", "claude"], options);
  assertMatch(stderr, /without --agent claude/);
  for (const word of ["one", "two"]) await box.ok("send", "claude", `mock-say ${word}`);
  await until(async () => (await box.json("inbox", "claude")).pending === 0, "delivery", 120_000);
  await box.screenShows("claude", /The word is one[^]*The word is two/);
  assertEquals((await box.json("inbox", "claude")).messages, []);
  assert(model.requests.every(({ prompt }) => !/one\s*mock-say two/.test(prompt)));
});
