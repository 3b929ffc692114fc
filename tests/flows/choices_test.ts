/** No refusal at a human step is ignored: it declines, or the flow is refused. */
import { assertEquals, assertMatch, assertRejects } from "@std/assert";
import { loadFlow } from "../../lib/flows/file/check.ts";
import { Refusal } from "../../lib/flows/file/fault.ts";
import { StoredRun } from "../../lib/flows/journal/stored_run.ts";
import { resumeEntries } from "../../lib/flows/runner/resume.ts";
import { openRuns } from "../../lib/flows/open.ts";
import { answerQuestion } from "../../lib/store/questions.ts";
import { command, human } from "./runs.ts";
import { scratch } from "./scratch.ts";

async function load(files, steps) {
  const file = files.write("f.json", JSON.stringify({ version: "0.1.0", steps }));
  return { file, ...await loadFlow(file, files.dir) };
}

/** Runs `steps`, answers every question with `option`, and says which commands ran. */
async function answered(steps, option) {
  using files = scratch();
  const { file } = await load(files, steps);
  const report = ({ type, question }) =>
    type === "question" && answerQuestion(files.dir, question.name, { option, by: "test" });
  const runs = await openRuns({ dataDir: files.dir });
  const run = await runs.start({ file, cwd: files.dir, capacity: 1, attendant: { report } });
  const { status, steps: all } = await run.wait();
  const ran = all.filter((step) => step.type === "deterministic" && step.status === "succeeded");
  return { status, ran: ran.map(({ id }) => id) };
}

const gate = (choices, more) => human("gate", { choices, ...more });
const verdicts = gate(["approve", "reject"]);
const step = (id, more) => command(id, "true", more);
const ship = step("ship", { dependsOn: ["gate"] });
const on = (test) => ({ when: { step: "gate", ...test } });
const after = (id) => step("ship", { dependsOn: [id] });
const loop = (until, ...steps) => (
  { id: "loop", type: "loop", until: { step: "gate", ...until }, maxIterations: 2, steps }
);

Deno.test("a refusal ships nothing, however the flow is put together", async (t) => {
  const cases = {
    "nothing tests it": [[verdicts, ship], "reject"],
    "it comes first": [[gate(["Abort!", "Go"]), ship], "Abort!"],
    "it is a sentence": [[gate(["Yes, ship", "No, wait"]), ship], "No, wait"],
    "the flow names it": [[gate(["ja", "nein"], { declines: ["nein"] }), ship], "nein"],
    "it is only passed on": [
      [verdicts, step("ship", { input: { a: { step: "gate" } } })],
      "reject",
    ],
    "passed is tested": [[verdicts, step("ship", on({ passed: true }))], "reject"],
    "it is tested for being empty": [[verdicts, step("ship", on({}))], "reject"],
    "another step tests it": [[verdicts, step("tell", on({ equals: "reject" })), ship], "reject"],
    "a skipped step lies between": [
      [verdicts, step("build", on({ equals: "approve" })), after("build")],
      "reject",
    ],
    "another choice is ruled out": [
      [gate(["yes", "no", "later"]), step("ship", on({ notEquals: "later" }))],
      "no",
    ],
    "it is in a group": [[{ id: "g", type: "group", steps: [verdicts] }, after("g")], "reject"],
    "it is asked for each item": [[{ ...verdicts, forEach: [1, 2] }, ship], "reject"],
    "a loop waits for it to pass": [[loop({ passed: true }, verdicts), after("loop")], "reject"],
    "a loop waits for any answer": [[loop({}, gate()), after("loop")], "no"],
    "the step is inside the loop": [[loop({ equals: "approve" }, verdicts, ship)], "reject"],
  };
  for (const [name, [steps, option]] of Object.entries(cases)) {
    await t.step(name, async () => {
      const { status, ran } = await answered(steps, option);
      assertEquals(ran.filter((id) => id.startsWith("ship")), []);
      assertMatch(status, /^(declined|failed)$/);
    });
  }
});

Deno.test("a flow that acts on each choice goes the way that was chosen", async () => {
  const branches = [
    verdicts,
    step("ship", on({ equals: "approve" })),
    step("tell", on({ equals: "reject" })),
  ];
  assertEquals(await answered(branches, "reject"), { status: "succeeded", ran: ["tell"] });
  assertEquals(await answered([verdicts, ship], "approve"), { status: "succeeded", ran: ["ship"] });

  const places = gate(["staging", "production"]);
  const deploy = step("deploy", { env: { TO: { step: "gate", path: ["choice"] } } });
  assertEquals((await answered([places, deploy, after("deploy")], "2")).ran, ["deploy", "ship"]);
  const joined = [
    places,
    step("a", on({ equals: "staging" })),
    step("b", on({ equals: "production" })),
    step("report", { dependsOn: ["a", "b"] }),
  ];
  assertEquals((await answered(joined, "production")).ran, ["b", "report"]);
  const another = [loop({ equals: "no" }, gate()), after("loop")];
  assertEquals(await answered(another, "no"), { status: "succeeded", ran: ["ship"] });
});

Deno.test("a flow that would go on blindly after a choice is refused, with the remedy", async () => {
  const cases = [
    [[gate(["ja", "nein"]), ship], /"ship" would run after the answer "nein".*declines: \[nein\]/],
    [[gate(["approve", "revise", "reject"]), ship], /after the answer "revise"/],
    [[gate(["yes", "no", "later"]), ship], /after the answer "later"/],
    [[gate(["go", "hold"]), step("b", on({ equals: "go" })), after("b")], /the answer "hold"/],
    [[gate(["go", "hold"], { declines: ["hodl"] })], /not among the choices/],
  ];
  for (const [steps, expected] of cases) {
    using files = scratch();
    const { faults } = await assertRejects(() => load(files, steps), Refusal);
    assertMatch(faults[0].message, expected);
  }
});

Deno.test("a question that nothing waits for gets a warning", async () => {
  using files = scratch();
  const { warnings } = await load(files, [gate(), step("ship")]);
  assertMatch(warnings[0].message, /"ship" runs whatever it is.*dependsOn: \[gate\]/);
  assertEquals((await load(files, [gate(), step("side"), ship])).warnings, []);
});

Deno.test("a journal in which a refusal counted as a success opens, and does not go on", async () => {
  using files = scratch();
  const { flow, file } = await load(files, [verdicts, ship]);
  using run = await StoredRun.create(files.dir, "r", { flow, file, cwd: files.dir });
  const output = { choice: "reject", note: null };
  const payload = { completionReason: "success", disposition: "step_done", output };
  run.record({ entry_type: "step.completed", step_id: "gate", attempt: 1, payload });
  const resuming = async () => await resumeEntries(run, { decisions: {} });
  await assertRejects(resuming, Error, 'was answered "reject"');
});
