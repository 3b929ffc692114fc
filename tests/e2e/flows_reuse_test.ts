import { assert, assertEquals, assertMatch } from "@std/assert";
import {
  agent,
  ALLOW,
  answer,
  asked,
  assertExit,
  assertRefused,
  command,
  completions,
  crash,
  entries,
  flow,
  human,
  NOTE,
  printed,
  ran,
  resume,
  socketOf,
} from "../flows/runs.ts";
import { Peer } from "../support/peer.ts";
import { e2e } from "../support/sandbox.ts";
import { textOf } from "../support/until.ts";

e2e(
  "resume says that an edit is not used, and its advice reuses the finished steps",
  async (box) => {
    const steps = (
      last,
    ) => [command("a", NOTE), command("b", `${NOTE}; ${last}`, { dependsOn: ["a"] })];
    const run = flow(box, steps("false"));
    assertExit(await box.run(run), 1);
    box.write("r.json", `// only a comment\n${textOf(run[2])}`);
    assertEquals((await resume(box)).stderr, "");

    flow(box, steps("true"));
    const result = await resume(box, "--decide", "b=rerun");
    assertExit(result, 1);
    const [, advice] = /has been edited.*to use the edit: relaykit (.*)/.exec(result.stderr);
    assertMatch(await box.ok(...advice.split(" "), "--run-id", "new"), /✓ a reused from r/);
    assertEquals(ran(box, "new"), ["b"]);
  },
);

e2e("a step runs again if it, its values or a step before it has changed", async (box) => {
  const steps = (edit) => [
    command("same", NOTE, { timeoutMs: edit ? 9000 : 8000 }),
    command("edited", `${NOTE} ${edit}`),
    command("after", NOTE, { dependsOn: ["edited"] }),
    command("later", NOTE, { dependsOn: ["after", "same"] }),
    command("given", NOTE, { env: { X: { input: "x" } } }),
    command("kept", NOTE, { env: { Y: { input: "y" } } }),
    command("each", NOTE, { forEach: edit ? ["a", "x", "c"] : ["a", "b"] }),
    { id: "group", type: "group", env: { E: edit }, steps: [command("inner", NOTE)] },
    {
      id: "loop",
      type: "loop",
      until: { step: "test", passed: true },
      maxIterations: 2,
      steps: [
        command("test", `${NOTE}; [ $FLOWS_ROUND = 2 ]`, { onNonZero: "record" }),
        command("fix", `${NOTE} ${edit}`, { when: { step: "test", passed: false } }),
      ],
    },
    command("long", "echo first; head -c 70000 /dev/zero | tr '\\0' '\\n'"),
    command("lines", `printf %s "$FLOWS_ITEM" ${edit}`, { forEach: { step: "long" } }),
  ];
  const inputs = { x: null, y: null };
  await box.ok(...flow(box, steps(""), { inputs }), "--input=x=1", "--input=y=1");
  await box.ok(...flow(box, steps("#"), { id: "new", inputs }), "--reuse=r", "--input=x=2");
  const expected = [
    "after",
    "each.2",
    "each.3",
    "edited",
    "fix.1",
    "given",
    "inner",
    "later",
    "test.2",
  ];
  assertEquals(ran(box, "new").sort(), expected);
  assertEquals(printed(box, "lines.1", "new"), "first");

  await box.ok("flows", "prune", "r");
  await box.ok(...flow(box, steps("#"), { id: "third", inputs }), "--reuse=new");
  assertEquals(ran(box, "third"), []);
  assertEquals(completions(box, "same", "third")[0].reused_from, "r");
  assertRefused(
    await box.run([...flow(box, steps(""), { id: "x", inputs }), "--reuse=r"]),
    "run_not_found",
  );
});

e2e("reuse goes on after a crash, and keeps an answer only to the same question", async (box) => {
  const steps = (question) => [
    human("first"),
    human("second", { question, dependsOn: ["first"] }),
    command("side", NOTE, { dependsOn: ["first"] }),
  ];
  const old = box.spawn(flow(box, steps("Old?"), { id: "old" }));
  await answer(box, "old/first", "yes");
  await answer(box, "old/second", "yes");
  assertEquals(await old.exit(), 0);
  const runner = box.spawn([...flow(box, steps("New?")), "--reuse", "old"]);
  await asked(box, "r/second");
  await crash(runner);
  await box.ok("answer", "r/second", "yes");
  assertExit(await resume(box), 0);
  assertEquals(ran(box), []);
});

e2e("a reused step brings its mark, and its typing stays off the new journal", async (box) => {
  const steps = (edit) => [
    agent(box, "ask", "read -r _"),
    command("each", `printf %s "$FLOWS_ITEM" ${edit}`, { forEach: { step: "ask" } }),
    command("last", `printf %s "$X" ${edit}`, {
      env: { X: { step: "each", path: ["stdout_tail"] } },
    }),
  ];
  const old = box.spawn(flow(box, steps(""), { id: "old" }));
  box.use(await Peer.plain(await socketOf(old, "ask"), "HELLO drive\nhunter2\r"));
  assertEquals(await old.exit(), 0);

  assertMatch(
    await box.ok(...flow(box, steps("#")), "--reuse=old"),
    /ask reused .*human intervention/,
  );
  await box.ok("flows", "prune", "old");
  assert(!JSON.stringify(entries(box)).includes("hunter2"));
  assertRefused(await box.run(["flows", "replay", "r"]), "human_influenced_run", 'step "ask"');
  assertMatch(await box.ok("flows", "replay", "r", ALLOW), /last succeeded.*\n.*\n.*\["hunter2"\]/);
});
