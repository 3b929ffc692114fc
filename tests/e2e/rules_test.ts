/** Rules answer through the host's gate, and everything else still goes to a person. */
import { assert, assertEquals, assertMatch } from "@std/assert";
import { existsSync } from "node:fs";
import { LocalSessions } from "../../lib/client/local/local_sessions.ts";
import { fleetTest } from "../support/fleet.ts";

const inShop = async (box, ...args) => {
  const result = await box.run(args, { cwd: box.path("shop") });
  assertEquals(result.code, 0, result.stderr);
  return result;
};

fleetTest(
  "a rule answers once, unseen, and a person can add one",
  async ({ box, seen, notices }) => {
    await inShop(box, "new", "a", "--detach", "--allow-run", "touch one", "--allow-edit", "track*");
    const session = await new LocalSessions(box.dataDir).open("a");
    box.write("shop/tracked.new", "two\n");
    await box.ok("send", "a", "mock-twice one");
    await box.ok("send", "a", "mock-edit tracked");
    assertEquals((await box.json("wait", "a", "--for", "idle,attention"))[0].reached, "idle");
    assertEquals(seen("chose"), ["Yes", "Yes", "Yes"]);
    const turns = await session.turns();
    assertEquals(turns[0].requests[1].by, { kind: "rule", name: "touch one" });
    assertEquals(turns[0].typedBy, []);
    assertMatch(await box.ok("log", "a"), /allowed by the rule "track\*"/);
    const events = await Array.fromAsync(session.events({ until: "now" }));
    assertEquals(events.filter(({ state }) => state === "attention"), []);
    assertEquals(notices().filter(({ event }) => event === "attention"), []);

    await box.ok("send", "a", "mock-run two");
    await box.ok("wait", "a", "--for", "attention");
    assertMatch(await box.ok("answer", "a"), /No rule allows it: no rule names touch two\./);
    assertEquals((await box.run(["answer", "a", "--allow-run", "touch $X"])).code, 2);
    const asAgent = { env: { RELAYKIT_SESSION: "a" } };
    assertEquals((await box.run(["answer", "a", "--allow-run", "touch *"], asAgent)).code, 1);
    assertEquals(
      (await box.run(["new", "b", "--detach", "--allow-run", "touch *"], asAgent)).code,
      1,
    );
    assert(!existsSync(box.path("shop/two")));
    await box.ok("answer", "a", "--allow-run", "touch two");
    await box.ok("wait", "a");
    assert(existsSync(box.path("shop/two")));

    await box.ok("send", "a", "mock-run three");
    const top = box.terminal(["top"]);
    await top.waitFor("needs attention");
    top.type("a");
    await top.waitFor("no rule names touch three");
    top.type("r\r");
    await top.waitFor("without asking: touch three_");
    top.type("\r");
    await box.ok("wait", "a");

    await box.killHost("a");
    await box.ok("restart", "a");
    for (const word of ["one", "two", "three"]) {
      await box.ok(
        "send",
        "a",
        `mock-run ${word}`,
        "--wait",
      );
    }
    assertMatch(await box.ok("recap"), /rules allowed: run: touch one \(3 times\)/);
  },
);

fleetTest("the settings give rules to all projects or to one", async ({ box, settle }) => {
  settle({ allowRun: ["touch all"], projects: { "~/shop": { allowRun: ["touch shop"] } } });
  await inShop(box, "new", "a", "--detach", "--worktree");
  for (const word of ["all", "shop"]) await box.ok("send", "a", `mock-run ${word}`, "--wait");

  const asks = async (name, prompt) => {
    await box.ok("send", name, prompt);
    await box.ok("wait", name, "--for", "attention");
    return (await box.json("answer", name))[0].unmatched;
  };
  Deno.mkdirSync(box.path("shopping"));
  await box.ok("new", "b", "--detach", "--cwd", "shopping");
  assertEquals(await asks("b", "mock-run shop"), "no rule names touch shop");
  await inShop(box, "new", "c", "--detach", "--agent", "scripted");
  assertEquals(await asks("c", "mock-run all"), "it was read from the screen");
  // Here the agent works in the directory that holds the settings.
  assertMatch((await box.run(["new", "d", "--detach"])).stderr, /could write that file/);
  assertEquals(await asks("d", "mock-run all"), undefined);
});
