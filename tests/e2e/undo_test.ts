import { assert, assertEquals, assertMatch } from "@std/assert";
import { existsSync } from "node:fs";
import { changed } from "../checkpoints/recorded.ts";
import { fleetTest } from "../support/fleet.ts";
import { serveShell } from "../support/shell_agent.ts";
import { textOf, until } from "../support/until.ts";

fleetTest("an undo is logged and told to the agent, and refused in a turn", async ({ box }) => {
  await serveShell(box, "a");
  await box.ok("send", "a", "echo two >>tracked; touch made", "--wait");
  assertMatch(
    await box.ok("undo", "a"),
    /^Undid turn 1:\n {2}deleted +made\n {2}modified +tracked/,
  );
  assertEquals(textOf(box.path("shop/tracked")), "one\n");
  assertMatch(await box.ok("log", "a"), /\[turn 1 was undone by a script, in 2 files\]/);

  await box.ok("send", "a", "touch busy; cat");
  await until(() => existsSync(box.path("shop/busy")));
  await box.screenShows("a", /# Note from relaykit: the changes/);
  await serveShell(box, "b");
  await box.ok("send", "b", "touch other", "--wait");
  for (const args of [["a", "--redo"], ["b"]]) {
    const { code, stderr } = await box.run(["undo", ...args]);
    assertEquals(code, 1);
    assertMatch(stderr, /"a" is in a turn/);
  }
});

fleetTest("a session that has ended can be undone and redone", async ({ box }) => {
  await serveShell(box, "a");
  await box.ok("send", "a", "touch made", "--wait");
  await box.ok("stop", "a");
  assertEquals(changed(await box.json("undo", "a")), ["deleted made"]);
  assertMatch(await box.ok("diff", "a"), /Afterwards, turn 1 was undone[^]*No files changed/);
  await box.ok("undo", "a", "--redo");
  assert(existsSync(box.path("shop/made")));
  assertEquals((await box.json("ls"))[0].state, "ended");
});

fleetTest("a prompt that a person types after an undo begins with the note", async ({ box }) => {
  await box.ok("new", "a", "--detach", "--cwd", "shop", "--prompt", "mock-run made");
  await box.ok("wait", "a", "--for", "attention");
  await box.ok("answer", "a", "allow");
  await box.ok("wait", "a");
  await box.ok("undo", "a");
  const prompts = async () =>
    (await box.ok("log", "a", "--turns", "--json")).trim().split("\n").map(JSON.parse)
      .filter(({ result }) => result).map(({ prompt }) => prompt);
  for (const count of [2, 3]) {
    await box.ok("wait", "a");
    await box.ok("send", "a", "--raw", "mock-say typed");
    await box.screenShows("a", /typed *\n(?![^]*The word)/);
    await box.ok("send", "a", "--raw", "\\r");
    await until(async () => (await prompts()).length === count);
  }
  const [, second, third] = await prompts();
  assertMatch(second, /^\(Note from relaykit: .* undone on purpose, in made\..*\) mock-say typed$/);
  assertEquals(third, "mock-say typed");
});
