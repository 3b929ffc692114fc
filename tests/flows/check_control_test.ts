import { assertEquals, assertMatch, assertRejects } from "@std/assert";
import { loadFlow } from "../../lib/flows/file/check.ts";
import { drawMermaid, drawRows } from "../../lib/flows/file/drawing.ts";
import { Refusal } from "../../lib/flows/file/fault.ts";
import { flowJsonSchema } from "../../lib/flows/file/spec.ts";
import { scratch } from "./scratch.ts";

async function load(steps, top) {
  using files = scratch();
  const file = files.write("f.json", JSON.stringify({ version: "0.1.0", steps, ...top }));
  return await loadFlow(file, files.dir);
}

const lines = (faults) => faults.map(({ field, message }) => `${field}: ${message}`);
const command = (id, more) => ({ id, type: "deterministic", command: "true", ...more });
const agent = (id, more) => ({ id, type: "agent", cli: "sh", instruction: "go", ...more });
const human = (id, more) => ({ id, type: "human", question: "Go?", ...more });
const group = (id, steps, more) => ({ id, type: "group", steps, ...more });
const loop = (id, steps, more) => (
  { id, type: "loop", steps, until: { step: "red", passed: true }, maxIterations: 2, ...more }
);
const follower = (id, more) => agent(id, { cli: undefined, ...more });

Deno.test("a loop, fan-out, value or condition that could never work is one clear fault", async () => {
  const cases = [
    [[loop("l", [command("a")], { maxIterations: undefined })], /maxIterations: is missing/],
    [[loop("l", [command("a")], { until: undefined })], /until: is missing/],
    [[loop("l", [])], /steps: must not be empty/],
    [[loop("l", [command("a", { comand: 1 })])], /^steps\[0\]\.steps\[0\]\.comand: .*"command"/],
    [[loop("l", [{ id: "a", type: "humna" }])], /did you mean "human"/],
    [[loop("l", [command("ok")])], /already has the id "ok"/],
    [[loop("l", [command("a")]), command("A.2")], /name of a round or an item of "a"/],
    [[command("x".repeat(125), { forEach: [1] })], /too long to have the numbers/],
    [[loop("l", [command("a", { dependsOn: ["l"] })])], /cycle l -> l/],
    [
      [loop("l", [command("a", { dependsOn: ["b"] })]), command("b", { dependsOn: ["a"] })],
      /l -> b -> l/,
    ],
    [[loop("l", [command("a", { input: { x: { step: "a" } } })])], /add "previous: true"/],
    [[command("a", { input: { x: { step: "ok", previous: true } } })], /not in a loop with/],
    [[command("a", { input: { x: {} } })], /needs one of "step", "input" and "item"/],
    [[command("a", { env: { X: { input: "nmae" } } })], /did you mean "name"/],
    [[command("a", { env: { X: { item: true } } })], /there is no item here/],
    [[command("a", { forEach: { item: true } })], /there is no item here/],
    [[command("a", { env: { X: 3 } })], /env\.X: must be text or a mapping; put it in quotes/],
    [[command("a", { env: { X: { step: "ok", pth: [] } } })], /env\.X\.pth: .*"path"/],
    [[command("a", { env: { "A=B": "" } })], /not a variable's name/],
    [[command("a", { env: { FLOWS_ITEM: "" } })], /the runner's/],
    [[command("a", { forEach: "a b" })], /must be a list or a mapping; put it in \[ \]/],
    [[command("a", { maxParallel: 2 })], /only with "forEach"/],
    [[command("a", { forEach: [1], input: { item: { step: "ok" } } })], /rename it/],
    [[command("a", { when: "ok" })], /when: must be a mapping/],
    [[command("a", { if: {} })], /did you mean "when"/],
    [[command("a", { when: { step: "ok", passed: false } })], /give it "onNonZero: record"/],
    [[command("a", { when: { step: "ok", equals: 0 } })], /test a command with "passed"/],
    [[command("a", { when: { input: "name", equals: 1, contains: 1 } })], /makes one test/],
    [[human("h"), command("a", { when: { step: "h", equals: true } })], /choices are yes, no/],
    [[human("h", { choices: ["a", "A"] })], /given twice/],
    [[human("h", { cwd: "x" })], /cwd: unknown key/],
    [[command("a", { worktree: true })], /worktree: needs a Git repository/],
    [[command("a", { worktree: "../x" })], /unsafe/, 2],
    [[follower("a", { continue: "ok" })], /not an agent step/],
    [[agent("a"), follower("b", { continue: "a" })], /"sh" cannot go on in a conversation/],
    [[agent("a", { resume: "--help" })], /must not start with -/, 2],
    [[agent("a"), follower("b", { continue: "a", cwd: "x" })], /comes with the conversation/, 2],
    [[agent("a", { forEach: [1] }), follower("b", { continue: "a" })], /for each item/, 2],
    [[command("a", { verification: { type: "references_input", input_key: "x" } })], /has no "x"/],
    [
      [command("a", { verification: { type: "regex_match", pattern: "a", flags: "g" } })],
      /i, m and s/,
    ],
    [[command("a", { verification: { type: "steps_green", ids: ["ko"] } })], /no step has the id/],
    [[], /budget\.wallclock: must be a time/, 1, { budget: { wallclock: "1,5h" } }],
    [[], /budget\.wallclok: .*"wallclock"/, 1, { budget: { wallclok: "1h" } }],
  ];
  for (const [steps, expected, count = 1, top] of cases) {
    const all = [...steps, command("ok"), command("red", { onNonZero: "record" })];
    const refusal = await assertRejects(
      () => load(all, { inputs: { name: null }, ...top }),
      Refusal,
    );
    const found = lines(refusal.faults);
    assertEquals(found.length, count, found.join("\n"));
    assertMatch(found.join("\n"), expected);
  }
});

Deno.test("the older dialect gets one fault that names it", async () => {
  const top = { version: "1.0", swarm: {}, agents: [], workflows: [{}] };
  const { faults } = await assertRejects(() => load(undefined, top), Refusal);
  assertMatch(lines(faults).join("\n"), /^workflows: belongs to the older dialect.*$/);
});

Deno.test("what is accepted but not enforced gets a warning", async () => {
  const step = agent("a", { permissions: {}, surfaces: {}, recoveryMode: "reset" });
  const { warnings } = await load([step], { budget: "$0.10/day" });
  assertEquals(warnings.map(({ field }) => field), [
    "steps[0].permissions",
    "steps[0].surfaces",
    "steps[0].recoveryMode",
    "budget",
  ]);
});

Deno.test("a drawing puts each step below those that it waits for, and joins them", async () => {
  const { flow } = await load([
    command("last", { dependsOn: ["left", "inner"] }),
    command("first"),
    command("left", { dependsOn: ["first"] }),
    group("right", [command("inner", { dependsOn: ["first"] })], {
      when: { input: "x", equals: '"]' },
    }),
  ], { inputs: { x: null } });
  assertEquals(drawRows(flow).map(([graph]) => graph), [
    "● first",
    "├─● left",
    "● │ right",
    "│ │   ● inner",
    "●─╯ last",
  ]);
  const mermaid = drawMermaid(flow).join("\n");
  assertMatch(mermaid, /subgraph s4 \["right<br>group<br>when input x is [#\d;]+"\]\n +s5\[/);
  assertEquals(mermaid.match(/\w+ --> \w+/g), ["s3 --> s1", "s4 --> s1", "s2 --> s3", "s2 --> s4"]);
});

Deno.test("the manual names every field and every fixed value of the schema", () => {
  const manual = Deno.readTextFileSync(new URL("../../docs/flow-files.md", import.meta.url));
  const code = manual.replace(/```[^]*?```/g, "").match(/`[^`]+`/g).join(" ");
  const names = new Set();
  JSON.stringify(flowJsonSchema(), (key, value) => {
    const found = key === "properties"
      ? Object.keys(value)
      : key === "enum" || key === "const"
      ? [value].flat()
      : [];
    for (const name of found) names.add(String(name));
    return value;
  });
  const documented = new Set(code.match(/[\w$.]+/g));
  assertEquals(names.has("maxParallel") && names.has("steps_green"), true);
  assertEquals([...names].filter((name) => !documented.has(name)), []);
});
