/** Stored files that are cut short, or come from a later release. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { DatabaseSync } from "node:sqlite";
import { LINE_LOGGER } from "../support/children.ts";
import { e2e } from "../support/sandbox.ts";
import { textOf } from "../support/until.ts";

async function assertNames(box, args, ...causes) {
  const { code, stderr } = await box.run(args);
  assertEquals(code, 1, stderr);
  assertMatch(stderr, /^relaykit: [^\n]*\n$/);
  for (const cause of causes) assertStringIncludes(stderr, cause);
}

e2e(
  "a cut connection file is named, the session lives, and its next host writes a new one",
  async (box) => {
    const { dir, id } = await box.serve("work", LINE_LOGGER);
    const terminal = await box.attach("work");
    Deno.truncateSync(`${dir}/connection.json`, 20);
    await assertNames(box, ["attach", "work"], `${dir}/connection.json is damaged`);
    await box.ok("send", "work", "alive");
    await terminal.waitFor("got alive");
    await box.killHost("work");
    assertEquals((await box.serve("work", LINE_LOGGER)).id, id);
    await terminal.waitFor("recovered");
  },
);

e2e("a cut inbox is named and left as it is, and the session can still be driven", async (box) => {
  const { dir } = await box.serve("work", LINE_LOGGER);
  await box.killHost("work");
  await box.ok("send", "work", "x".repeat(20_000));
  const path = `${dir}/inbox.db`;
  for (const length of [Deno.statSync(path).size - 100, 8192, 50, 0]) {
    Deno.truncateSync(path, length);
    await assertNames(box, ["send", "work", "more"], `${path} is damaged`);
    assertEquals(Deno.statSync(path).size, length);
  }
  const restarted = await box.run([
    "sidechannel",
    "serve",
    "--name",
    "work",
    "--detach",
    "--",
    "sh",
    "-c",
    LINE_LOGGER,
  ]);
  assertStringIncludes(restarted.stderr, "is damaged");
  const terminal = await box.attach("work");
  terminal.type("typed\r");
  await terminal.waitFor("got typed");
  assertMatch(await box.ok("ls"), /work +running +\w+ +- +damaged/);
  Deno.removeSync(path);
  await box.ok("send", "work", "afresh");
  await terminal.waitFor("got afresh");
});

e2e("one damaged session does not hide the others", async (box) => {
  const { dir } = await box.serve("broken", "true");
  await box.serve("fine", "exec cat");
  await box.ok("stop", "broken");
  Deno.truncateSync(`${dir}/session.json`, 9);
  assertMatch(await box.ok("ls"), /broken +damaged\nfine +running/);
  assertEquals([await box.json("prune"), await box.json("prune", "--all")], [{ removed: [] }, {
    removed: ["broken"],
  }]);
});

e2e("files of a newer format are refused by version, and left untouched", async (box) => {
  const { dir } = await box.serve("work", "exec cat");
  await box.killHost("work");
  await box.ok("send", "work", "waiting");
  {
    using inbox = new DatabaseSync(`${dir}/inbox.db`);
    inbox.exec("PRAGMA user_version = 2");
  }
  await assertNames(box, ["inbox", "work"], "format version 2", "upgrade relaykit");
  for (
    const [file, args] of [["connection.json", ["attach", "work"]], ["session.json", [
      "sidechannel",
      "serve",
      "--name",
      "work",
    ]]]
  ) {
    Deno.writeTextFileSync(`${dir}/${file}`, '{"version":2}');
    await assertNames(box, args, `${file} has format version 2`);
    assert(textOf(`${dir}/${file}`) === '{"version":2}');
  }
});

e2e("a child's title and output put no escapes into ls or the status line", async (box) => {
  await box.serve("work", "printf '\\033]0;\\033[31mtitle\\007\\033[41;5mred\\033(0'; exec cat");
  const terminal = await box.attach("work");
  const row = terminal.xterm.buffer.active.getLine(terminal.xterm.buffer.active.baseY + 23);
  assertEquals([terminal.lastRow, row.getCell(1).isBgDefault(), row.getCell(1).isBlink()], [
    " work | drive | Ctrl+] d detaches",
    true,
    0,
  ]);
  assert(!/[^\P{Cc}\n]/u.test(await box.ok("ls")));
});
