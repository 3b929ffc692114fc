/** A run that has no terminal: started, listed, followed, waited for, cancelled and told of. */
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { installScripted } from "../fixtures/scripted_tui_profiles.ts";
import {
  agent,
  answer,
  asked,
  assertExit,
  assertRefused,
  command,
  completions,
  crash,
  flow,
  HOLD,
  human,
  NOTE,
  ran,
  release,
  resume,
  untilRan,
} from "../flows/runs.ts";
import { e2e, ROOT } from "../support/sandbox.ts";
import { isAlive, textOf, until } from "../support/until.ts";

/** Sets `notify`, and gives a reader of the notices about whole runs. */
function notices(box) {
  const notify = ["sh", "-c", `cat >>${box.path("notices")}`];
  box.write(".config/relaykit/settings.jsonc", JSON.stringify({ notify }));
  return () =>
    textOf(box.path("notices")).split("\n").slice(0, -1).map((line) => JSON.parse(line))
      .filter(({ session }) => !session.includes("/"));
}

const listedRuns = async (box) => (await box.json("ls")).filter(({ run }) => run);

e2e("a detached run is listed, followed, answered and waited for", async (box) => {
  const told = notices(box);
  const run = flow(box, [
    command("build", `echo begun; ${HOLD}; echo done; echo warned >&2`),
    human("approve", { dependsOn: ["build"] }),
    command("each", "exit 3", { forEach: ["api"], onNonZero: "record", dependsOn: ["approve"] }),
  ], { name: "release" });
  assertEquals(await box.ok(...run, "--detach"), "r\n");
  assertRefused(await box.run([...run, "--detach"]), "run_exists");
  assertRefused(await resume(box, "--detach"), "run_in_progress");

  const follower = box.spawn(["log", "r/build", "--follow"]);
  await follower.waitFor("begun");
  await until(async () => /^r +running .*flow at build \(release\)/m.test(await box.ok("ls")));
  const top = box.terminal(["top"]);
  await top.waitFor("flow at build");
  assertStringIncludes(top.text, "0 need you");
  assertExit(await box.run(["flows", "wait", "r", "--timeout", "0.1"]), 124);
  release(box);
  assertEquals(await follower.exit(), 0);
  assertEquals(follower.stdout, "begun\ndone\n");
  assertEquals(follower.stderr, "warned\n");

  const waiter = box.spawn(["flows", "wait", "r"]);
  await answer(box, "r/approve", "yes");
  assertEquals(await waiter.exit(), 0);
  assertEquals(await listedRuns(box), []);
  assertEquals((await until(() => told()[0])).message, "run r succeeded");
  assertMatch(await box.ok("flows", "status", "r"), /each\.1 \(api\) +deterministic +exited 3/);
  assertMatch(await box.ok("flows", "replay", "r"), /each\.1 \(api\) ended .*exited with 3/);
});

e2e("wait exits as the run would have, and a run that needs a person stays listed", async (box) => {
  const told = notices(box);
  const exitOf = async (id) => (await box.run(["flows", "wait", id])).code;
  await box.ok(...flow(box, [command("a", "exit 7")], { id: "red" }), "--detach");
  assertEquals(await exitOf("red"), 1);
  assertEquals((await until(() => told()[0])).message, "run red failed at a: exited with 7");

  const runner = box.spawn(flow(box, [agent(box, "work", `${NOTE}; ${HOLD}`)]));
  await untilRan(box, "work");
  await crash(runner);
  assertEquals((await listedRuns(box))[0].state, "interrupted");
  assertEquals(await exitOf("r"), 1);
  await box.killHost("r/work");
  await box.ok("flows", "resume", "r", "--detach");
  assertEquals(await exitOf("r"), 3);
  const [parked] = await listedRuns(box);
  assertEquals(parked.state, "parked");
  assertEquals(parked.needsPerson, true);
  assertEquals((await until(() => told()[1])).event, "attention");
  await box.ok("flows", "cancel", "r");
  assertEquals(await listedRuns(box), []);
  assertEquals(await exitOf("r"), 130);
});

e2e("a run that a terminal follows notifies only of a failure", async (box) => {
  const told = notices(box);
  assertEquals(await box.terminal(flow(box, [command("a", "true")], { id: "green" })).exit(), 0);
  assertEquals(await box.terminal(flow(box, [command("a", "false")], { id: "red" })).exit(), 1);
  await until(() => told().length > 0);
  assertEquals(told().map(({ session }) => session), ["red"]);
});

for (const runnerIs of ["alive", "stopped", "killed"]) {
  e2e(`a cancel ends every process of a run whose runner is ${runnerIs}`, async (box) => {
    const work = `${NOTE}; [ $FLOWS_ATTEMPT = 2 ] || { echo $$ >>pids; ${HOLD}; }`;
    const steps = [command("job", work), agent(box, "agent", work), human("ask")];
    const runner = box.spawn(flow(box, steps));
    const pids = () => textOf(box.path("pids")).split("\n").slice(0, -1);
    await Promise.all([asked(box, "r/ask"), until(() => pids().length === 2)]);
    if (runnerIs === "killed") await crash(runner);
    if (runnerIs === "stopped") runner.kill("SIGSTOP");

    assertMatch(await box.ok("flows", "cancel", "r"), /^run r cancelled by a script/);
    assertEquals(pids().filter(isAlive), []);
    assertEquals(await box.json("answer"), []);
    if (runnerIs !== "killed") assertEquals(await runner.exit(), 130);
    assertStringIncludes(await box.ok("flows", "replay", "r"), "run r cancelled by a script");

    const resumed = box.spawn(["flows", "resume", "r"]);
    await answer(box, "r/ask", "yes");
    assertEquals(await resumed.exit(), 0, resumed.stdout);
    assertEquals(ran(box).sort(), ["agent", "agent", "job", "job"]);
  });
}

e2e(
  "without a person, an approval or a dialog fails its step at once, and is quoted",
  async (box) => {
    installScripted(box.path(".config"));
    const turn = { type: "agent", cli: "scripted-exact", maxIterations: 3 };
    const result = await box.run([
      ...flow(box, [
        { ...turn, id: "approval", instruction: "mock-run made" },
        { ...turn, id: "dialog", instruction: "mock-say it", args: ["--menu"] },
      ]),
      "--non-interactive",
    ]);
    assertExit(result, 1);
    assertMatch(result.stdout, /why: +approval: .*not interactive: run: touch made; allow that in/);
    assertMatch(result.stdout, /why: +dialog: .*Which way today\?; settle that/);
    assertEquals(completions(box, "approval").length, 1);
    assert(!existsSync(box.path("made")));
  },
);

e2e(
  "the library starts a run that outlives it, from a project with no configuration",
  async (box) => {
    const [, , file] = flow(box, [human("ask"), command("ship", NOTE, { dependsOn: ["ask"] })]);
    box.write(
      "main.ts",
      `import { openRuns } from ${JSON.stringify(join(ROOT, "mod.ts"))};
     await (await openRuns()).start({ file: ${JSON.stringify(file)}, id: "r" });`,
    );
    const program = box.program([Deno.execPath(), "run", "-Aq", "--no-config", "main.ts"]);
    assertEquals(await program.exit(120_000), 0, program.stderr);
    await answer(box, "r/ask", "yes");
    await box.ok("flows", "wait", "r");
    assertEquals(ran(box), ["ship"]);
  },
);
