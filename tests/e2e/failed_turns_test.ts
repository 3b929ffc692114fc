/** Queued work does not run past a turn that failed, or that a crash cut short. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { fleetTest } from "../support/fleet.ts";
import { until } from "../support/until.ts";

/** Starts the agent `a`, with all of `prompts` queued before the first is typed. */
async function startWith(box, prompts, flags = []) {
  await box.ok("new", "a", "--detach", ...flags);
  await box.ok("inbox", "a", "hold");
  for (const [id, text] of Object.entries(prompts)) await box.ok("send", "a", text, "--id", id);
  await box.ok("inbox", "a", "auto");
}

const QUEUE = { first: "mock-fail credit", second: "mock-say two", third: "mock-say three" };

fleetTest("a failed turn needs a person, and keeps what was waiting", async (fleet) => {
  const { box, seen, notices } = fleet;
  await startWith(box, QUEUE);
  const waited = await box.run(["wait", "a"]);
  assertEquals(waited.code, 1);
  assertMatch(waited.stderr, /a turn failed: mock refuses credit; 2 messages wait.*inbox a flush/);
  assertEquals(await box.ok("wait", "a", "--for", "attention"), "a\n");
  assertMatch(await box.ok("ls"), /^a +failed .* 2 held +mock refuses credit$/m);
  const [row] = await box.json("ls");
  assertEquals(row.agent.state, "failed");
  assertEquals(row.needsPerson, true);
  await until(() => notices().length > 0);
  assertEquals(notices().map(({ event }) => event), ["attention"]);
  assertEquals(notices()[0].message, "a failed: mock refuses credit");
  const { messages } = await box.json("inbox", "a");
  assertEquals(messages.map(({ id, state }) => `${id} ${state}`), [
    "first failed",
    "second queued",
    "third queued",
  ]);

  // Neither a later prompt, nor a driver, nor a restart decides for the person.
  assertEquals(await box.ok("send", "a", "mock-say later", "--wait"), "The word is **later**.\n");
  await box.attach("a");
  await box.killHost("a");
  await box.ok("restart", "--all");
  assertEquals((await box.run(["wait", "a"])).code, 1);
  assertEquals(seen("prompt"), [QUEUE.first, "mock-say later"]);

  const top = box.terminal(["top"]);
  await top.until(() => top.text.includes("1 needs you, 1 failed"));
  top.type("a");
  await top.until(() => top.text.includes("Messages that wait behind it: 2"));
  top.type("g");
  await top.until(() => top.text.includes("a goes on"));
  await box.ok("wait", "a");
  assertEquals(seen("prompt").slice(2), [QUEUE.second, QUEUE.third]);
});

fleetTest(
  "a retry goes first, and holds the rest again if it fails again",
  async ({ box, seen }) => {
    await startWith(box, QUEUE);
    for (const id of [["first"], []]) {
      assertEquals((await box.run(["wait", "a"])).code, 1);
      await box.ok("inbox", "a", "retry", ...id);
    }
    assertEquals((await box.run(["wait", "a"])).code, 1);
    assertEquals(seen("prompt"), [QUEUE.first, QUEUE.first, QUEUE.first]);

    // Giving up the failed prompt is not yet a decision on what waits behind it.
    await box.ok("inbox", "a", "drop", "first");
    assertEquals((await box.run(["wait", "a"])).code, 1);
    for (const id of ["second", "third"]) await box.ok("inbox", "a", "drop", id);
    await box.ok("wait", "a");
    assertEquals(seen("prompt").length, 3);
  },
);

fleetTest("with nothing waiting, a prompt that finishes makes up for it", async ({ box }) => {
  await box.ok("new", "a", "--detach");
  assertEquals((await box.run(["send", "a", "mock-fail once", "--wait"])).code, 1);
  assertEquals((await box.run(["wait", "a"])).code, 1);
  await box.ok("send", "a", "mock-say again");
  await box.ok("wait", "a");
  assertEquals((await box.json("inbox", "a")).messages, []);
});

fleetTest(
  "a turn that a kill cuts short is finished before its follow-up",
  async ({ box, seen }) => {
    await startWith(box, { cut: "mock-slow 2000", next: "now commit and push" });
    await until(async () => (await box.ok("log", "a", "--json")).includes('"type":"conversation"'));
    await until(() => seen("prompt").length === 1);
    await box.killHost("a");
    await box.ok("restart", "--all");
    await box.ok("wait", "a");
    const [, wake, ...rest] = seen("prompt");
    assertMatch(wake, /^You were restarted[^]*\n\nmock-slow 2000$/);
    assertEquals(rest, ["now commit and push"]);
  },
);

fleetTest("if the agent cannot take a cut turn up, its follow-up waits", async ({ box }) => {
  const shell = ["env", "PS1=ready> ", "bash", "--norc"];
  await box.serve("a", shell, ["--prompt-pattern", "ready> $"]);
  await box.ok("send", "a", "echo began; [ -e began ] || { touch began; sleep 600; }; touch done");
  await box.ok("send", "a", "[ -e done ] && touch pushed || touch half-done");
  await box.screenShows("a", /^began/m);
  await until(() => existsSync(box.path("began")));
  await box.killHost("a");
  for (let restarts = 0; restarts < 2; restarts++) {
    await box.ok("restart", "--all");
    assertStringIncludes((await box.run(["wait", "a"])).stderr, "its host went away; 1 message");
    if (restarts === 0) await box.killHost("a");
  }
  await box.ok("inbox", "a", "retry");
  await box.ok("wait", "a");
  assert(existsSync(box.path("pushed")));
  assert(!existsSync(box.path("half-done")));
});
