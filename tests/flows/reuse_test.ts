/** A result is reused only for the files that it was obtained on; `from` goes back to earlier ones. */
import {
  assert,
  assertEquals,
  assertMatch,
  assertRejects,
  assertStringIncludes,
} from "@std/assert";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { until } from "../support/until.ts";
import { project } from "./project.ts";
import { command, human } from "./runs.ts";

/** Each step waits for the one before it. */
const chain = (...steps) =>
  steps.map((step, at) => at === 0 ? step : { dependsOn: [steps[at - 1].id], ...step });
const test = command("test", "grep -q good code.txt");
const release = (ship) => chain(test, human("approve"), command("ship", ship));

Deno.test("an old pass and an old yes do not ship code that has changed since", async (t) => {
  const changes = {
    "a commit": (p) => (p.write("code.txt", "broken\n"), p.git("commit", "-qam", "Break")),
    "an edit": (p) => p.write("code.txt", "broken\n"),
    "a deletion": (p) => Deno.removeSync(join(p.cwd, "code.txt")),
  };
  for (const [name, change] of Object.entries(changes)) {
    await t.step(name, async () => {
      using p = await project();
      assertEquals((await p.run("old", release("false"))).status, "failed");
      change(p);
      const { status, again } = await p.run("new", release("true"), { reuse: "old" });
      assertEquals(status, "failed");
      assertEquals(again, { test: "files have changed since it ran: code.txt" });
    });
  }
});

Deno.test("a resume says that the files are not those that its finished steps saw", async () => {
  using p = await project();
  const { run } = await p.run("old", release("false"));
  const warnings = [];
  const options = {
    decisions: { ship: "rerun" },
    attendant: { report() {} },
    onWarning: (each) => warnings.push(each),
  };
  await run.resume(options).then(() => run.wait());
  assertEquals(warnings, []);
  p.write("code.txt", "broken\n");
  await run.resume(options).then(() => run.wait());
  assertMatch(warnings[0], /changed since the run stopped \(code\.txt\).*--reuse old/);
});

Deno.test("editing the flow, committing and the run's own work keep its results", async () => {
  using p = await project();
  const steps = (last) =>
    chain(
      command("plan", "echo a plan"),
      human("approve"),
      command("build", 'echo "$FLOWS_ATTEMPT" >>built; [ "$FLOWS_ATTEMPT" = 2 ]', {
        maxIterations: 2,
      }),
      command("each", 'echo x >"part-$FLOWS_ITEM"', { forEach: [1, 2, 3] }),
      test,
      command("ship", last),
    );
  await p.run("old", steps("false"));
  p.git("add", "-A");
  p.git("commit", "-qm", "Work");
  assertEquals((await p.run("new", steps("exit 2"), { reuse: "old" })).ran, ["ship"]);
  assertEquals((await p.run("third", steps("true"), { reuse: "new" })).ran, ["ship"]);

  p.write("new file", "");
  const { again } = await p.run("fourth", steps("true"), { reuse: "third" });
  assertEquals(again.plan, "files have changed since it ran: new file");
  assertEquals(again.approve, "a step before it has run again");
});

Deno.test("a change that no successful step made undoes the results before it", async (t) => {
  await t.step("by the step that failed", async () => {
    using p = await project();
    await p.run("old", release("echo broken >code.txt; false"));
    assertEquals((await p.run("new", release("true"), { reuse: "old" })).ran, ["test"]);
  });
  await t.step("by a person, while the question was open", async () => {
    using p = await project();
    const old = await p.start("old", release("false"), { answer: null });
    await until(() => old.reported.some(({ type }) => type === "question"));
    p.write("code.txt", "broken\n");
    await old.answer("approve", { option: "yes" });
    await old.wait();
    assertEquals((await p.run("new", release("true"), { reuse: "old" })).ran, ["test"]);
  });
  await t.step("by undoing a step's work", async () => {
    using p = await project();
    const steps = chain(test, command("build", "echo x >built"), command("ship", "false"));
    await p.run("old", steps);
    Deno.removeSync(join(p.cwd, "built"));
    assertEquals((await p.run("new", steps, { reuse: "old" })).ran, ["build", "ship"]);
  });
});

Deno.test("a step that runs again says what about it has changed", async () => {
  using p = await project();
  const steps = (edit) => [
    command("edited", `true ${edit}`),
    command("given", "true", { input: { x: { input: "x" } } }),
    command("apart", "true", { worktree: true }),
  ];
  const top = { inputs: { x: null } };
  await p.run("old", steps(""), { top, inputs: { x: "1" } });
  const { again } = await p.run("new", steps("#"), { top, inputs: { x: "2" }, reuse: "old" });
  assertEquals(again.edited, "its definition has changed");
  assertEquals(again.given, "its inputs have changed");
  assertMatch(again.apart, /^its work is in .*old.worktrees.apart$/);
});

Deno.test("from a step that changed files, a run starts before it, in a worktree", async () => {
  using p = await project();
  p.write("mine.txt", "uncommitted\n");
  const steps = chain(
    command("prepare", "echo prepared >prepared.txt"),
    command("build", 'echo "$FLOWS_RUN_ID" >>code.txt; echo "built by $FLOWS_RUN_ID"'),
    command("show", "cat code.txt mine.txt prepared.txt"),
  );
  await p.run("old", steps);
  p.git("add", "-A");
  p.git("commit", "-qm", "Later");
  const rerun = await p.run("new", steps, { reuse: "old", from: "build" });
  assertEquals(rerun.again, { build: "--from names it", show: "a step before it has run again" });
  const [shown] = (await rerun.run.step("show")).attempts;
  assertEquals(shown.text, "good\nnew\nuncommitted\nprepared\n");
  assertEquals(p.read("code.txt"), "good\nold\n");
  assertEquals(p.git("status", "--porcelain"), "");

  const { steps: compared } = await (await p.runs.open("old")).compare("new");
  assertEquals(compared.map(({ id }) => id), ["build", "show", "prepare"]);
  assertEquals(compared[0].differs, ["output", "files"]);
  assertEquals(compared[0].a.files, ["code.txt"]);
  assertStringIncludes(compared[0].patch, "-old\n+new\n");
  assertEquals(compared[2].differs, []);

  const third = await p.run("third", steps, { reuse: "new", from: "show" });
  assertEquals(third.ran, ["show"]);
  assertEquals((await third.run.step("show")).attempts[0].text, shown.text);
});

Deno.test("from a step that changed nothing, a run stays in the checkout", async () => {
  using p = await project();
  const steps = chain(command("build", "echo x >built"), test, command("ship", "true"));
  await p.run("old", steps);
  const rerun = await p.run("new", steps, { reuse: "old", from: "test" });
  assertEquals(rerun.ran, ["test", "ship"]);
  assertEquals(rerun.worktrees, undefined);

  await assertRejects(() => p.run("x", steps, { reuse: "old", from: "tset" }), Error, '"test"?');
  await assertRejects(() => p.run("x", steps, { from: "test" }), Error, "needs --reuse");
  assert(!existsSync(join(p.dataDir, "runs/x")));
});

Deno.test("from a round of a loop in a worktree, the earlier rounds' work is there", async () => {
  using p = await project();
  const steps = [{
    id: "loop",
    type: "loop",
    worktree: "shared",
    until: { step: "work", passed: true },
    maxIterations: 3,
    steps: [
      command("work", 'echo "$FLOWS_RUN_ID" >>log; [ "$FLOWS_ROUND" = 3 ]', {
        onNonZero: "record",
      }),
    ],
  }];
  await p.run("old", steps);
  const rerun = await p.run("new", steps, { reuse: "old", from: "work.2" });
  assertEquals(rerun.ran, ["work.2", "work.3"]);
  assertEquals(p.read("shared/log", rerun.worktrees), "old\nnew\nnew\n");
});
