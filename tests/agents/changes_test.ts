/** A real CLI's diffs follow it into its own worktrees, and it hears of an undo. */
import { assertEquals, assertMatch } from "@std/assert";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { changed } from "../checkpoints/recorded.ts";
import { until } from "../support/until.ts";
import { makeRepository } from "./real_cli.ts";
import { allowAll, finishes, start } from "./scenarios/play.ts";
import { prepared } from "./scenarios/session.ts";

async function touches(cli, file, ...first) {
  const touch = { calls: [cli.features.shell(`touch ${file}`)] };
  const turn = start(cli, ...first, touch, { text: "Made." });
  await allowAll(cli, turn);
  await finishes(cli, turn, "Made.");
  return await cli.box.json("diff", cli.name, "--turn", "last");
}

Deno.test("claude's diff is of the worktree that it starts in", async () => {
  await using cli = await prepared("claude");
  makeRepository(cli.cwd);
  cli.client = await cli.serve("--", "--worktree");
  assertEquals(changed(await touches(cli, "made")), ["added made"]);
  assertEquals(changed(await cli.box.json("diff", "claude")), ["added made"]);
});

Deno.test("claude's diff and undo are of a worktree that it enters in mid-turn", async () => {
  await using cli = await prepared("claude");
  makeRepository(cli.cwd);
  cli.client = await cli.serve();
  const enter = { calls: [{ name: "EnterWorktree", input: { name: "own" } }] };
  const diff = await touches(cli, "made", ...cli.features.loadTool("EnterWorktree"), enter);
  assertEquals(changed(diff), ["added made"]);
  await cli.box.ok("undo", "claude");
  assertEquals(existsSync(join(cli.cwd, ".claude/worktrees/own/made")), false);
});

for (const name of ["claude", "codex"]) {
  Deno.test(`${name} hears of an undo, in a prompt that is sent or typed`, async () => {
    await using cli = await prepared(name);
    makeRepository(cli.cwd);
    cli.client = await cli.serve();
    await touches(cli, "made");
    await cli.box.ok("undo", name);
    await cli.box.ok("send", name, "mock-say sent", "--wait");
    assertMatch(cli.asked(), /mock-say sent +# Note from relaykit: .* undone on purpose, in made/);

    await cli.box.ok("undo", name, "--redo");
    await cli.box.ok("wait", name);
    await cli.box.ok("send", name, "--raw", "mock-say typed");
    await cli.box.screenShows(name, /typed/);
    await cli.box.ok("send", name, "--raw", "\\r");
    await until(() => cli.asked().includes("mock-say typed"));
    assertMatch(cli.asked(), /\(Note from relaykit: .* are now back, in made.*mock-say typed/);
  });
}
