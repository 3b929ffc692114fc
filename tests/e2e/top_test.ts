import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { existsSync } from "node:fs";
import * as fc from "fast-check";
import { fit, widthOf, wrap } from "../../lib/top/text.ts";
import { fleetTest } from "../support/fleet.ts";
import { until } from "../support/until.ts";

Deno.test("text is fitted to its cells, and wrapping loses none of it", () => {
  const text = fc.array(fc.constantFrom("a", " ", "é", "漢", "👍", "e\u0301")).map((parts) =>
    parts.join("")
  );
  const property = fc.property(text, fc.integer({ min: 2, max: 12 }), (text, width) => {
    assertEquals(widthOf(fit(text, width)), width);
    assertEquals(wrap(text, width).join(""), text);
    assert(wrap(text, width).every((line) => widthOf(line) <= width));
  });
  fc.assert(property, { seed: 14 });
  assertEquals(fit("\x1b[2J", 5), "␛[2J ");
});

fleetTest(
  "from top, an agent is started, answered, reviewed, cancelled, driven and stopped",
  async ({ box, seen }) => {
    const top = box.terminal(["top"], { cwd: box.path("shop") });
    await top.waitFor("No sessions");
    top.type("wmock-run made\r");
    await top.waitFor(/>! shop-scripted-exact +needs attention .*asks: run: touch made/);
    await top.waitFor(/relaykit\/shop-scripted-exact[^]*1\. Yes/);
    top.type("a");
    await top.waitFor(/asks\n\| [^]*touch made[^]*2\. .*\[lasts\]/);
    top.type("1\r");
    await top.waitFor(/idle .*The tool has answered/);
    top.type("d");
    await top.waitFor(/\$ touch made\n.*allowed by a person[^]*diff --git a\/made/);
    top.type("q");

    top.type("p\x1b[200~mock-stream\x1b[201~ on\r");
    await top.waitFor("streamed on 2");
    top.type("c");
    await top.waitFor(/exact +idle/);
    top.type("\r");
    await top.until(() => top.lastRow.includes("| drive"));
    top.type("mock-say typed");
    await top.waitFor("> mock-say typed");
    top.type("\r");
    await top.waitFor("The word is typed.");
    top.type("\x1dd");
    await top.waitFor(/idle .*The word is \*\*typed/);
    top.type("\x1b[200~xy\x1b[201~xn");
    top.type("x");
    await top.waitFor("Stop shop-scripted-exact? y/n");
    assertEquals((await box.json("ls"))[0].state, "running");
    top.type("y");
    await top.waitFor(/exact +stopped/);
    top.type("r");
    await top.waitFor(/exact +idle/);
    assertEquals(seen("resumed"), [false, true]);

    top.type("q");
    assertEquals(await top.exit(), 0);
    assertEquals(top.xterm.buffer.active.type, "normal");
    assertEquals(top.xterm.modes.bracketedPasteMode, false);
  },
);

fleetTest(
  "top takes no approval of what was not shown, nor of a request that has changed",
  async ({ box, seen }) => {
    await box.ok("new", "a", "--detach", "--prompt", "mock-twice file");
    const top = box.terminal(["top"], { rows: 7, env: { NO_COLOR: "1" } });
    await top.waitFor("needs attention");
    top.type("a");
    await top.waitFor("more lines");
    top.type("1\r");
    await top.waitFor("read to the end first");
    top.resize(80, 40);
    await top.waitFor("3. No");

    await box.ok("answer", "a", "allow");
    await top.waitFor("no longer open");
    await until(async () => (await box.json("answer")).length === 1);
    top.type("1\r");
    await top.waitFor('already answered "Yes" by a script');
    assertEquals(seen("chose"), ["Yes"]);
    // deno-lint-ignore no-control-regex
    assertNotMatch(top.raw, /\x1b\[(\d+;)*3\dm/);
    top.kill("SIGTERM");
    assertEquals(await top.exit(), 143);
    assertEquals(top.xterm.buffer.active.type, "normal");
  },
);

fleetTest("a flow's question is in ls and top, and is notified", async ({ box, notices }) => {
  const steps = [
    { id: "gate", type: "human", question: "Ship it?" },
    { id: "ship", type: "deterministic", command: "touch shipped", dependsOn: ["gate"] },
  ];
  const run = box.spawn([
    "flows",
    "run",
    box.write("f.json", JSON.stringify({ version: "0.1.0", steps })),
    "--run-id",
    "r",
  ]);
  assertEquals(
    (await until(() => notices()[0], () => run.stderr)).message,
    "r/gate asks: Ship it?",
  );
  assertMatch(await box.ok("ls"), /r\/gate +needs attention .*Ship it\?/);
  const top = box.terminal(["top"]);
  await top.waitFor("1 needs you");
  top.type("a");
  await top.waitFor("1. yes");
  top.type("1\r");
  assertEquals(await run.exit(), 0);
  assert(existsSync(box.path("shipped")));
});

fleetTest(
  "in attach, the prefix goes to the next, the previous and the one that needs a person",
  async ({ box, seen }) => {
    await box.serve("a", "echo first; exec cat");
    const terminal = await box.attach("a");
    const goes = async (key, name) => {
      terminal.type(`\x1d${key}`);
      await terminal.until(() => terminal.lastRow.startsWith(` ${name} | drive`));
    };
    terminal.type("\x1dn");
    await terminal.waitFor("no other session is running");
    await box.serve("b", "echo second; exec cat");
    await box.ok("new", "c", "--detach", "--prompt", "mock-run made");
    await terminal.waitFor("a | drive | 1 needs you: Ctrl+] a");

    await goes("nstray", "b");
    terminal.type("for b\r");
    await box.screenShows("b", "for b\nfor b");
    await goes("p", "a");
    await goes("a", "c");
    await terminal.waitFor("1. Yes");
    terminal.type("1");
    await until(() => seen("chose").length === 1);
    await goes("n", "a");
    assertEquals(await box.ok("screen", "a"), "first\n");
    assertEquals(await terminal.detach(), 0);
  },
);
