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
  printed,
  ran,
  release,
  repository,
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

e2e("a step's rules answer for it and mark nothing, and no agent may give them", async (box) => {
  installScripted(box.path(".config"));
  const work = { id: "work", type: "agent", cli: "scripted-exact", instruction: "mock-run made" };
  const run = flow(box, [{ ...work, allowRun: ["touch *"] }]);
  const asAgent = await box.run(run, { env: { RELAYKIT_SESSION: "helper" } });
  assertMatch(asAgent.stderr, /"work" has "allowRun".*an agent cannot answer/);
  await box.ok(...run, "--non-interactive");
  assert(existsSync(box.path("made")));
  assertMatch(await box.ok("flows", "replay", "r"), /"Yes" was chosen, by .*touch \*/);

  const faulty = flow(box, [{ ...work, allowRun: ["a; b"] }], { id: "faulty" });
  assertMatch((await box.run(faulty)).stderr, /steps\[0\]\.allowRun\[0\]: /);
});

e2e("a gate and later steps follow an agent into the directory where it worked", async (box) => {
  installScripted(box.path(".config"));
  box.write("repo/sub/file", "");
  const git = repository(box.path("repo"));
  git("worktree", "add", "-q", "-b", "apart", box.path("apart"));
  const where = (id, more) =>
    command(id, 'printf %s "$PWD $FLOWS_BRANCH"', { dependsOn: ["work"], ...more });
  const run = flow(box, [
    {
      id: "work",
      type: "agent",
      cli: "scripted-exact",
      instruction: "mock-say it",
      args: [`--move-to=${box.path("apart")}`],
      verification: { type: "subprocess_gate", command: 'pwd >"$HOME/gate"' },
    },
    where("next"),
    where("below", { cwd: "sub", dependsOn: ["next"] }),
    where("stays", { worktree: false }),
    where("unrelated", { dependsOn: [] }),
  ]);
  assertExit(await box.run(run, { cwd: box.path("repo") }), 0);
  assertEquals(textOf(box.path("gate")), `${box.path("apart")}\n`);
  assertEquals(printed(box, "next"), `${box.path("apart")} apart`);
  assertEquals(printed(box, "below"), `${box.path("apart/sub")} apart`);
  assertEquals(printed(box, "stays"), `${box.path("repo")} `);
  assertEquals(printed(box, "unrelated"), `${box.path("repo")} `);
});

e2e("a rerun whose CLI cannot fork says so, and hears nothing of the steering", async (box) => {
  const log = installScripted(box.path(".config"));
  const steps = [
    { id: "plan", type: "agent", cli: "scripted-exact", instruction: "mock-say planned" },
    { id: "build", type: "agent", continue: "plan", instruction: "mock-run made" },
  ];
  const old = box.spawn(flow(box, steps, { id: "old" }));
  await old.waitFor("build needs attention", "stderr");
  await box.ok("send", "old/build", "mock-say steered");
  await box.ok("answer", "old/build", "allow");
  assertEquals(await old.exit(), 0);

  steps[1].instruction = "mock-say alone";
  const rerun = await box.run([...flow(box, steps), "--reuse", "old", "--from", "build"]);
  assertExit(rerun, 0);
  assertStringIncludes(rerun.stderr, 'cannot fork the conversation as it was after "plan"');
  const prompt = log().findLast((entry) => entry.prompt).prompt;
  assertStringIncludes(prompt, "The word is **planned**.");
  assert(!prompt.includes("steered"));
  assertEquals(log().findLast((entry) => entry.started).resumed, false);
  await box.ok("flows", "replay", "r");
  assertMatch(
    await box.ok("flows", "compare", "old", "r"),
    /first is build[^]*\* mark +human intervention +-/,
  );
});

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
