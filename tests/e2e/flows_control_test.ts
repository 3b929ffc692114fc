import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import {
  assertExit,
  command,
  completions,
  flow,
  HOLD,
  NOTE,
  printed,
  ran,
  release,
  resume,
  statuses,
  untilRan,
} from "../flows/runs.ts";
import { e2e } from "../support/sandbox.ts";
import { textOf } from "../support/until.ts";

const RECORD = { onNonZero: "record" };
const SHOW = 'printf %s "$FLOWS_INPUT"';
const inputOf = (box, step) => JSON.parse(printed(box, step));

function untilGreen(greenRound, maxIterations) {
  return {
    id: "green",
    type: "loop",
    until: { step: "test", passed: true },
    maxIterations,
    steps: [
      command(
        "test",
        `${NOTE}; echo "red $FLOWS_ROUND" >&2; [ $FLOWS_ROUND = ${greenRound} ]`,
        RECORD,
      ),
      command("fix", `${NOTE}; ${SHOW}`, {
        when: { step: "test", passed: false },
        input: {
          now: { step: "test", path: ["stderr_tail"] },
          before: { step: "test", path: ["stderr_tail"], previous: true },
        },
      }),
    ],
  };
}

e2e("a loop repeats its steps until its check passes, and yields its last round", async (box) => {
  const input = { last: { step: "test", path: ["stderr_tail"] }, loop: { step: "green" } };
  await box.ok(...flow(box, [command("after", SHOW, { input }), untilGreen(3, 5)]));
  assertEquals(ran(box), ["test.1", "fix.1", "test.2", "fix.2", "test.3"]);
  assertEquals(inputOf(box, "fix.1"), { now: "red 1\n", before: null });
  assertEquals(inputOf(box, "fix.2"), { now: "red 2\n", before: "red 1\n" });
  assertEquals(inputOf(box, "after"), { last: "red 3\n", loop: { rounds: 3 } });
  const status = await box.ok("flows", "status", "r");
  assertMatch(status, /^green +loop +succeeded .*round 3 of 5\n {2}test\.1 /m);
  assertMatch(status, /^ {2}fix\.3 +deterministic +skipped/m);
});

e2e("a loop that runs out of rounds fails, and can be given one more", async (box) => {
  const steps = [untilGreen(3, 2), command("after", NOTE, { dependsOn: ["green"] })];
  const result = await box.run(flow(box, steps));
  assertExit(result, 1);
  assertMatch(result.stdout, /green failed .*"until" did not hold in 2 rounds/);
  assertStringIncludes(result.stdout, "--decide green=rerun");
  assertExit(await resume(box, "--decide", "green=rerun"), 0);
  assertEquals(ran(box).slice(4), ["test.3", "after"]);
});

e2e("a fan-out passes each item as data, and gathers the outputs in order", async (box) => {
  const items = ["a b", "$(touch owned); `touch owned`", "é\n'\"", { n: 1 }];
  await box.ok(...flow(box, [
    command("each", 'printf %s "$FLOWS_ITEM_NUMBER:$FLOWS_ITEM"', { forEach: items }),
    command("none", NOTE, { forEach: [] }),
    command("all", SHOW, {
      input: { said: { step: "each", path: ["stdout_tail"] }, none: { step: "none" } },
    }),
  ]));
  const said = ["1:a b", `2:${items[1]}`, `3:${items[2]}`, '4:{"n":1}'];
  assertEquals(inputOf(box, "all"), { said, none: [] });
  assertEquals(ran(box), []);
  assert(![...Deno.readDirSync(box.dir)].some(({ name }) => name === "owned"));
});

e2e("a fan-out takes lines, JSON, an input, or more text than is journaled", async (box) => {
  const schema = { type: "json_schema", schema: { type: "object" } };
  const each = (id, forEach, more) => command(id, 'printf %s "$FLOWS_ITEM"', { forEach, ...more });
  const steps = [
    command("lines", "printf 'a b\\r\\n\\n c\\n'"),
    command("json", `echo '{"list": [1, 2]}'`, { verification: schema }),
    command("long", "echo first; head -c 70000 /dev/zero | tr '\\0' '\\n'; echo last"),
    each("a", { step: "lines" }),
    each("b", { step: "json", path: ["json", "list"] }),
    each("c", { step: "long", path: ["stdout_tail"] }),
    each("d", { input: "names" }, { when: { item: true, notEquals: "x" } }),
    command("all", SHOW, {
      input: Object.fromEntries([..."abcd"].map((step) => [step, { step, path: ["stdout_tail"] }])),
    }),
    each("bad", { step: "json" }),
  ];
  const run = flow(box, steps, { inputs: { names: null } });
  assertExit(await box.run([...run, "--input", 'names=["x", "y=z"]']), 1);
  const expected = { a: ["a b", " c"], b: ["1", "2"], c: ["first", "last"], d: [null, "y=z"] };
  assertEquals(inputOf(box, "all"), expected);
  assertMatch(completions(box, "bad")[0].detail, /^forEach: its value is neither a list nor text/);
});

e2e("no more than maxParallel items are under way, and status sums them up", async (box) => {
  const forEach = Array.from({ length: 30 }, (_, index) => index);
  const runner = box.spawn(
    flow(box, [command("each", `${NOTE}; ${HOLD}`, { forEach, maxParallel: 2 })]),
  );
  await untilRan(box, "each.1", "each.2");
  const status = await box.ok("flows", "status", "r");
  assertMatch(
    status,
    /^each .* running .*30 items, 2 running, 28 pending\n.*each\.1.*\n.*each\.2.*\nrun r/m,
  );
  assertEquals(ran(box).length, 2);
  release(box);
  assertEquals(await runner.exit(), 0);
  assertEquals(new Set(ran(box)).size, 30);
});

e2e(
  "failed items stop what follows but not each other, and rerun within the limit",
  async (box) => {
    const alone = "mkdir lock || echo together >clash; sleep 0.05; rmdir lock";
    const group = {
      id: "each",
      type: "group",
      forEach: [1, 2, 3],
      maxParallel: 1,
      steps: [
        command("build", `${NOTE}; ${alone}; [ $FLOWS_ITEM = 3 ] || [ -e mended ]`),
        command("test", `${NOTE}; ${alone}`, { dependsOn: ["build"] }),
      ],
    };
    assertExit(
      await box.run(flow(box, [group, command("after", NOTE, { dependsOn: ["test"] })])),
      1,
    );
    assertEquals(ran(box), ["build.1", "build.2", "build.3", "test.3"]);
    assertEquals((await statuses(box)).each, "blocked");
    box.write("mended", "");
    assertExit(await resume(box, "--decide", "each=rerun"), 0);
    assertEquals(ran(box).slice(4), ["build.1", "test.1", "build.2", "test.2", "after"]);
    assertEquals(textOf(box.path("clash")), "");
  },
);

e2e("a condition skips its step, and the steps after it go on", async (box) => {
  const json = { step: "facts", path: ["json"] };
  const at = (key) => ({ ...json, path: ["json", key] });
  const conditions = {
    yes1: { ...at("count"), equals: 3 },
    yes2: { ...at("tags"), contains: "b" },
    yes3: at("tags"),
    yes4: { step: "facts", path: ["stdout_tail"], contains: "count" },
    yes5: { input: "mode", equals: "fast" },
    no1: { ...at("count"), notEquals: "3" },
    no2: at("none"),
    no3: { step: "no2", path: ["stdout_tail"] },
    no4: { input: "off" },
  };
  const result = await box.run([
    ...flow(box, [
      command("facts", `echo '{"count": 3, "tags": ["a", "b"], "none": []}'`, {
        verification: { type: "json_schema", schema: {} },
      }),
      ...Object.entries(conditions).map(([id, when]) => command(id, NOTE, { when })),
      command("yes6", NOTE, { dependsOn: ["no1"] }),
      command("lost", NOTE, { when: at("absent") }),
    ], { inputs: { mode: { default: "fast" }, off: { default: true } } }),
    "--input=off=false",
  ]);
  assertExit(result, 1);
  assertEquals(ran(box).sort(), ["yes1", "yes2", "yes3", "yes4", "yes5", "yes6"]);
  assertStringIncludes(result.stdout, 'no1 skipped: it runs when facts.json.count is not "3"');
  assertEquals(
    completions(box, "lost")[0].detail,
    'when: step "facts" has no json.absent in its output',
  );
});

e2e("a run over its time budget starts nothing more", async (box) => {
  const steps = [command("a", `${NOTE}; sleep 0.02`), command("b", NOTE, { dependsOn: ["a"] })];
  const result = await box.run(flow(box, steps, { budget: { wallclock: "0ms", dollars: 1 } }));
  assertExit(result, 1);
  assertStringIncludes(result.stdout, "run r exceeded its budget");
  assertExit(await resume(box), 1);
  assertEquals(await statuses(box), { run: "budget_exceeded", a: "succeeded", b: "pending" });
  await box.ok(...flow(box, steps, { id: "more", budget: { wallclock: "1h" } }), "--reuse", "r");
  assertEquals(ran(box, "more"), ["b"]);
});

e2e("each gate passes what it should, and fails the rest with its reason", async (box) => {
  const json = `echo '{"a": ["One Two"]}'`;
  const input = { word: { step: "word", path: ["stdout_tail"] } };
  const gates = [
    ["touch made", { type: "artifact_exists", path: "made" }],
    ["true", { type: "artifact_exists", path: "absent" }, /no file .*absent/],
    ["echo one two", { type: "word_count_bounds", min: 2, max: 2 }],
    ["echo one two", { type: "word_count_bounds", min: 3 }, /has 2 words, and needs at least 3/],
    ["yes word | head -n 100000", { type: "word_count_bounds", max: 9 }, /has 100000 words/],
    [json, { type: "regex_match", pattern: "^one two$", flags: "i", in_output_at: ["a", 0] }],
    [json, { type: "regex_match", pattern: "One", in_output_at: ["b"] }, /the output has no b/],
    [json, { type: "references_input", input_key: "word", in_output_at: ["a"] }],
    ["echo Three", { type: "references_input", input_key: "word" }, /not contain the input "word"/],
    [json, { type: "subprocess_gate", command: '[ "$(cat)" = "One Two" ]', from_output: ["a", 0] }],
    ["true", { type: "steps_green", ids: ["word"] }],
    ["true", { type: "steps_green", ids: ["word", "red"] }, /^red did not exit with 0/],
  ];
  const steps = gates.map(([script, verification], at) =>
    command(`g${at}`, script, { verification, input })
  );
  const slow = command("slow", "sleep 9", { ...RECORD, timeoutMs: 50 });
  await box.run(
    flow(box, [command("word", "echo Two"), command("red", "exit 3", RECORD), slow, ...steps]),
  );
  for (const [at, [, , failure]] of gates.entries()) {
    const [{ completionReason, detail }] = completions(box, `g${at}`);
    if (failure) assertMatch(detail, failure);
    else assertEquals(completionReason, "success", `g${at}: ${detail}`);
  }
  assertEquals(completions(box, "red")[0].output, {
    exit_code: 3,
    stdout_tail: "",
    stderr_tail: "",
  });
  assertEquals(completions(box, "slow")[0].completionReason, "timeout");
});
