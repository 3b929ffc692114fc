/** A usage limit is waited out: the cut task goes on, once, and then the queue. */
import { assert, assertEquals, assertMatch } from "@std/assert";
import { LocalSessions } from "../../lib/client/local/local_sessions.ts";
import { fleetTest } from "../support/fleet.ts";
import { until } from "../support/until.ts";

/** Starts `a`, whose first prompt meets a limit that is over after `seconds`. */
async function startLimited(box, seconds) {
  box.write("limited", "");
  await box.ok("new", "a", "--detach");
  await box.ok("inbox", "a", "hold");
  await box.ok("send", "a", `mock-limit ${seconds}`, "--id", "first");
  await box.ok("send", "a", "mock-say next");
  await box.ok("inbox", "a", "auto");
}

const stateOf = async (box) => (await box.json("ls"))[0].agent?.state;

fleetTest("at the reset the task and the queue go on, with nobody asked", async (fleet) => {
  const { box, seen, notices } = fleet;
  await startLimited(box, 1);
  await box.ok("wait", "a");
  assertEquals(seen("prompt"), ["mock-limit 1", "mock-limit 1", "mock-say next"]);
  const turns = await (await new LocalSessions(box.dataDir).open("a")).turns();
  assertEquals(turns.map(({ result }) => result), ["failed", "finished", "finished"]);
  assertEquals(notices().filter(({ event }) => event === "attention"), []);
});

fleetTest("a limit is a state that outlasts a restart, until cancel ends it", async (fleet) => {
  const { box, seen, notices } = fleet;
  await startLimited(box, 7200);
  await until(async () => await stateOf(box) === "limited");
  await box.killHost("a");
  await box.ok("restart", "a");
  await until(async () => await stateOf(box) === "limited");
  const [row] = await box.json("ls");
  assert(Math.abs(row.agent.limit.resetAt - Date.now() - 7_200_000) < 600_000);
  assertEquals(row.needsPerson, false);
  assertMatch(await box.ok("ls"), /^a +limited .*\d\d:\d\d/m);
  assertEquals(
    notices().map(({ event }) => event).filter((event) => event === "limited").length,
    1,
  );
  assertMatch(notices()[0].message, /fork a --agent/);
  assertEquals((await box.run(["wait", "a", "--timeout", "0.2"])).code, 124);

  await box.ok("send", "a", "mock-say meanwhile");
  assertEquals((await box.json("inbox", "a")).behindFailure, 2);
  await box.ok("cancel", "a");
  await until(async () => await stateOf(box) === "failed");
  assertEquals(seen("prompt"), ["mock-limit 7200"]);
  await box.ok("inbox", "a", "retry");
  await box.ok("wait", "a");
  assertEquals(seen("prompt"), [
    "mock-limit 7200",
    "mock-limit 7200",
    "mock-say next",
    "mock-say meanwhile",
  ]);
});
