/** A usage limit is waited out: the cut task goes on, once, and then the queue. */
import { assert, assertEquals, assertMatch } from "@std/assert";
import { existsSync } from "node:fs";
import { LocalSessions } from "../../lib/client/local/local_sessions.ts";
import { completions, flow } from "../flows/runs.ts";
import { teamTest } from "../mcp/client.ts";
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
  const reply = await box.run(["send", "a", "mock-limit 1", "--id", "first", "--wait", "--json"]);
  assertEquals(reply.code, 0, reply.stderr);
  assertEquals(JSON.parse(reply.stdout).result, "finished");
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
  const waiter = box.spawn(["send", "a", "mock-limit 7200", "--id", "first", "--wait"]);
  await waiter.waitFor("waits at a usage limit", "stderr");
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
  assertEquals(await waiter.exit(), 1);
  assertMatch(waiter.stderr, /the turn failed: .*usage limit/);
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

fleetTest("a flow's step waits a limit out, unmarked, if its time allows", async ({ box }) => {
  const step = (id, seconds, more) => {
    box.write(`${id}/limited`, "");
    const instruction = `mock-limit ${seconds}`;
    return { id, type: "agent", cli: "scripted-exact", instruction, cwd: id, ...more };
  };
  const steps = [step("soon", 0.1), step("late", 7200, { timeoutMs: 600_000 })];
  const runner = box.spawn(flow(box, steps));
  await runner.waitFor(/late waits.* usage limit/, "stderr");
  const soon = await until(() => completions(box, "soon")[0]);
  assertEquals(soon.completionReason, "success");
  assert(!existsSync(box.path("data/runs/r/steps/soon/drive-mark.json")));
  await box.ok("cancel", "r/late");
  assertEquals(await runner.exit(), 1);
  assertMatch(runner.stdout + runner.stderr, /the turn failed: .*usage limit/);
});

teamTest("a lead hears of a worker's task once, after the limit", async (team) => {
  team.box.write("limited", "");
  const mcp = await team.lead();
  await mcp.call("assign", { agent: "exact", message: "mock-limit 0.1" });
  const result = await until(() => team.prompts().find((text) => text.startsWith("Your worker")));
  assertMatch(result, /has finished its task/);
});
