import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { existsSync, globSync } from "node:fs";
import { join } from "node:path";
import { installScripted, SCRIPTED } from "../fixtures/scripted_tui_profiles.ts";
import {
  assertExit,
  completions,
  crash,
  flow,
  reasons,
  resume,
  socketOf,
  statuses,
} from "../flows/runs.ts";
import { e2e, ROOT } from "../support/sandbox.ts";
import { textOf, until } from "../support/until.ts";

const turn = (id, instruction, more) => ({
  id,
  type: "agent",
  cli: "scripted-exact",
  instruction,
  ...more,
});
const install = (box) => installScripted(box.path(".config"));
const field = (log, name) => log().flatMap((entry) => entry[name] ?? []);

function profile(box, name, fields) {
  box.write(`.config/relaykit/profiles/${name}.json`, JSON.stringify({ ...SCRIPTED, ...fields }));
}

e2e("a profile's step ends with its turn, and its reply is its output", async (box) => {
  const log = install(box);
  await box.ok(...flow(box, [
    turn("exact", "!mock-say one", { cli: undefined, agent: "writer" }),
    turn("screen", "mock-say two", {
      cli: "scripted",
      model: "small",
      input: { x: { step: "exact" } },
    }),
  ], { agents: { writer: { cli: "scripted-exact", model: "large" } } }));
  const told = (id) =>
    completions(box, id).map((done) => [done.output, done.reply_source, done.human_intervention]);
  assertEquals(told("exact"), [["The word is **one**.", "exact", undefined]]);
  assertEquals(told("screen"), [["The word is two.", "screen", undefined]]);
  assertEquals([field(log, "model"), field(log, "obeyed")], [["large", "small"], []]);
  assertStringIncludes(field(log, "prompt")[1], '{"x":"The word is **one**."}');
});

e2e("a profile's step ends with its turn when it has no socket", async (box) => {
  install(box);
  box.write("data/runs/r/steps/work/pty.sock/in the way", "");
  const result = await box.run(flow(box, [turn("work", "mock-say one")]));
  assertExit(result, 0);
  assertStringIncludes(result.stderr, "without a socket");
  assertEquals(completions(box, "work")[0].output, "The word is **one**.");
});

e2e("at an approval the runner says how to answer, and answering marks the step", async (box) => {
  install(box);
  const runner = box.spawn(flow(box, [turn("work", "mock-run made")]));
  const asking = /^work needs attention: run: touch made; answer with: relaykit (.*)$/m;
  const [, attach] = await runner.waitFor(asking, "stderr");
  assertMatch(await box.ok("flows", "status", "r"), /needs attention: run: touch made/);
  assert(!existsSync(box.path("made")));
  const person = box.terminal(attach.split(" "));
  await person.waitFor("1. Yes");
  person.type("1");
  assertEquals(await runner.exit(), 0);
  assert(existsSync(box.path("made")));
  assertEquals(completions(box, "work")[0].human_intervention, true);
});

e2e("an approval that nobody answers is never granted, and the step times out", async (box) => {
  const log = install(box);
  assertExit(await box.run(flow(box, [turn("work", "mock-run made", { timeoutMs: 8000 })])), 1);
  const [{ completionReason, detail }] = completions(box, "work");
  assertEquals([completionReason, field(log, "chose")], ["timeout", []]);
  assertStringIncludes(detail, "waiting for a person: run: touch made");
});

e2e("a provider's error or an early exit fails the attempt, and the next is told", async (box) => {
  const log = install(box);
  const steps = [
    turn("error", "mock-fail today", { maxIterations: 2 }),
    turn("exit", "mock-exit 0"),
  ];
  assertExit(await box.run(flow(box, steps)), 1);
  assertMatch(completions(box, "error")[0].detail, /the turn failed: .*mock refuses today/);
  assertEquals(completions(box, "exit")[0].detail, "exited with 0 before its turn ended");
  assert(
    field(log, "prompt").some((text) => /previous attempt failed: .*refuses today/.test(text)),
  );
});

e2e("a turn outlives its runner, and a resume does not prompt again", async (box) => {
  const log = install(box);
  const runner = box.spawn(flow(box, [turn("work", "mock-slow 1000")]));
  await socketOf(runner, "work");
  await crash(runner);
  await until(() => field(log, "prompt").length > 0);
  assertExit(await resume(box), 0);
  assertEquals([field(log, "prompt").length, reasons(box, "work")], [1, ["success"]]);
});

e2e(
  "an llm step runs the profile's headless command, with its model and variables",
  async (box) => {
    const script = 'cat >"$FLOWS_STEP_ID.prompt"; printf \'{"said": "%s %s"}\\n\' "$TONE" "$1"';
    profile(box, "mine", { headless: ["sh", "-c", script, "sh"], env: { TONE: "calm" } });
    const result = await box.run(flow(box, [
      {
        id: "json",
        type: "llm",
        model: "large",
        prompt: "Sum up.",
        output: { required: ["said"] },
      },
      { id: "text", type: "llm", prompt: "/clear", input: { x: { step: "json", path: ["said"] } } },
    ], { cli: "mine" }));
    assertExit(result, 0);
    assertEquals(result.stderr, "");
    assertEquals(completions(box, "json")[0].output, { said: "calm --model=large" });
    assertEquals(completions(box, "text")[0].output, '{"said": "calm "}');
    assertMatch(
      textOf(box.path("json.prompt")),
      /^Sum up\.\n\n.*JSON Schema:\n{"required":\["said"\]}/,
    );
    assertMatch(textOf(box.path("text.prompt")), /^\\\/clear\n[^]*"calm --model=large"/);
  },
);

e2e("the tokens of llm steps add up, and a run stops at its budget", async (box) => {
  const modelUsage = { m: { inputTokens: 60, cacheReadInputTokens: 30, outputTokens: 10 } };
  const script = `echo '${JSON.stringify({ result: "Yes.", modelUsage })}'`;
  profile(box, "mine", { headless: { command: ["sh", "-c", script], confine: "claude" } });
  const ask = (id, ...dependsOn) => ({ id, type: "llm", prompt: "Well?", dependsOn });
  const steps = [ask("a"), ask("b", "a"), ask("c", "b")];
  const result = await box.run(flow(box, steps, { cli: "mine", budget: { tokens: 150 } }));
  assertExit(result, 1);
  assertEquals(completions(box, "a")[0].output, "Yes.");
  assertEquals(
    await statuses(box),
    { run: "budget_exceeded", a: "succeeded", b: "succeeded", c: "pending" },
  );
  assertEquals((await box.json("recap", "r")).cost.tokens, 200);
});

e2e(
  "check finds a profile that is faulty, not installed, or lacks what a step needs",
  async (box) => {
    profile(box, "bare", { model: undefined });
    profile(box, "absent", { command: ["absent-cli"] });
    profile(box, "faulty", { colour: "red" });
    const [, , file] = flow(box, [
      { id: "a", type: "llm", cli: "bare", prompt: "go" },
      turn("b", "go", { cli: "bare", model: "large" }),
      turn("c", "go", { cli: "absent" }),
      turn("d", "go", { cli: "faulty" }),
      turn("e", "go", { cli: "bare" }),
    ]);
    const { faults } = JSON.parse((await box.run(["flows", "check", file, "--json"])).stdout);
    const expected = [
      /^steps\[0\]\.cli .*no "headless"/,
      /^steps\[1\]\.model .*no "model"/,
      /^steps\[2\]\.cli .*"absent-cli"/,
      /^steps\[3\]\.cli .*unknown field "colour"/,
    ];
    assertEquals(faults.length, expected.length);
    faults.forEach(({ field, message }, at) => assertMatch(`${field} ${message}`, expected[at]));
  },
);

e2e("the flows in the manual and in examples/ have no faults", async (box) => {
  for (const name of ["claude", "codex"]) profile(box, name, { headless: ["true"] });
  const [, shown] = /```yaml\n([^]*?)```/.exec(textOf(join(ROOT, "docs/flow-files.md")));
  for (const file of [box.write("shown.yaml", shown), ...globSync(join(ROOT, "examples/*.yaml"))]) {
    assertStringIncludes(await box.ok("flows", "check", file), "no faults");
  }
});
