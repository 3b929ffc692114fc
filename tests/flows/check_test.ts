import { assert, assertEquals, assertMatch, assertRejects } from "@std/assert";
import * as fc from "fast-check";
import { loadFlow } from "../../lib/flows/file/check.ts";
import { parseFlowDocument } from "../../lib/flows/file/document.ts";
import { Refusal } from "../../lib/flows/file/fault.ts";
import { flowJsonSchema } from "../../lib/flows/file/spec.ts";
import { scratch } from "./scratch.ts";

async function load(content, name = "flow.yaml") {
  using files = scratch();
  return (await loadFlow(files.write(name, content), files.dir)).flow;
}

async function faults(content, name) {
  const refusal = await assertRejects(() => load(content, name), Refusal);
  return refusal.faults.map(({ line, field, message }) => `${line} ${field}: ${message}`);
}

const flowOf = (...steps) => JSON.stringify({ version: "0.1.0", steps });
const command = (id, more) => ({ id, type: "deterministic", command: "true", ...more });

Deno.test("one check reports every fault, each with its line and field", async () => {
  const found = await faults(`version: 0.1.0
triggers: [push]
steps:
  - id: build
    type: deterministic
    command: true
    dependOn: [test]
    dependsOn: [test]
  - id: test
    type: agent
    cli: no-such-program
    instruction: go
    input: {x: {step: build}, y: {step: biuld}}
  - id: ../up
    type: determinstic
  - {id: Build, type: deterministic, run: make, maxIterations: 0}
`);
  assertEquals(found, [
    '2 triggers: relaykit does not implement "triggers"; remove it',
    "6 steps[0].command: must be text; put it in quotes",
    '7 steps[0].dependOn: unknown key; did you mean "dependsOn"?',
    '11 steps[1].cli: cannot run "no-such-program": it is not on PATH; install it or give its path',
    "13 steps[1].input.x.step: closes the cycle build -> test -> build; break it",
    '13 steps[1].input.y.step: no step has the id "biuld"; did you mean "build"?',
    '15 steps[2].type: must be "deterministic" or "llm" or "agent" or "human" or "loop" or ' +
    '"group", not "determinstic"; did you mean "deterministic"?',
    "16 steps[3].command: is missing",
    '16 steps[3].id: steps[0] already has the id "build"; choose another',
    '16 steps[3].run: unknown key; did you mean "command"?',
    "16 steps[3].maxIterations: must be at least 1",
  ]);
});

Deno.test("every upstream field that is not implemented is refused by name", async () => {
  const names = "triggers communication secrets workspace tools memory requirements " +
    "transport transportRetries lease_ms";
  for (const name of names.split(" ")) {
    assertEquals(await faults(flowOf(command("a", { [name]: 1 }))), [
      `1 steps[0].${name}: relaykit does not implement "${name}"; remove it`,
    ]);
  }
});

Deno.test("a step that could never work is a fault", async () => {
  const agent = (more) => ({ id: "a", type: "agent", cli: "sh", instruction: "go", ...more });
  const cases = [
    ...["..", "a/b", "-a", ".a", "a b", "", "x".repeat(200)].map((id) => [command(id), /unsafe/]),
    [command("a", { dependsOn: ["a"] }), /cycle a -> a/],
    [command("a", { dependsOn: "ok" }), /must be a list; put it in \[ \]/],
    [command("a", { timeoutMs: "5s" }), /must be a number, not "5s"/],
    [command("a", { timeoutMs: 2 ** 31 }), /must be at most/],
    [command("a", { command: "a\0b" }), /NUL/],
    [command("a", { command: "é".repeat(60_000) }), /move it into a script/],
    [command("a", { verification: { type: "regex_match", pattern: "(" } }), /Invalid regular/],
    [command("a", { verification: { type: "regex" } }), /must be "exit_code" or/],
    [command("a", { input: { x: { step: "ok", path: ["stdout"] } } }), /yields exit_code/],
    [agent({ output: { requierd: ["x"] } }), /unknown keyword: "requierd"/],
    [agent({ output: { $async: true } }), /\$async/],
    [agent({ output: { $ref: "other.json" } }), /can't resolve/],
    [agent({ output: {}, verification: { type: "exit_code" } }), /not both/],
    [agent({ cli: undefined }), /cli: is missing/],
    [agent({ cli: "./flow.yaml" }), /not an executable file/],
    [agent({ agent: "constructor" }), /"agents" has no "constructor"/],
    [agent({ model: "large" }), /not a profile/],
    [agent({ instruction: "x".repeat(100_001) }), /too long for an argument/],
    [{ id: "a", type: "llm", cli: "sh", prompt: "go" }, /profile/],
  ];
  for (const [step, expected] of cases) {
    const found = await faults(flowOf(step, command("ok")));
    assertEquals(found.length, 1, found.join("\n"));
    assertMatch(found[0], expected);
  }
});

Deno.test("a missing CLI that steps share is reported once, where it is named", async () => {
  const step = (id) => `  - {id: ${id}, type: agent, instruction: go}\n`;
  const found = await faults(`version: 0.1.0\ncli: absent-cli\nsteps:\n${step("a")}${step("b")}`);
  assertEquals(found.length, 1);
  assertMatch(found[0], /^2 cli: cannot run "absent-cli"/);
});

Deno.test("a flow reads the same however it was saved", async () => {
  const steps = [{ id: "café", type: "deterministic", command: "echo é // x\necho /* y */\n" }];
  const yaml = "# note\nversion: 0.1.0\n\nsteps:\n  - id: café\n    type: deterministic\n" +
    "    command: |\n      echo é // x\n      echo /* y */\n";
  const json = JSON.stringify({ version: "0.1.0", steps }, null, "\t");
  const jsonc = `// it's "a"\n${json.replace(/\n}$/, ", /* end\n */\n}")}`;
  for (const [name, text] of [["f.yaml", yaml], ["f.json", json], ["f.JSONC", jsonc]]) {
    for (const saved of [text, `\ufeff${text}`, text.replaceAll("\n", "\r\n")]) {
      assertEquals(await load(saved, name), { version: "0.1.0", steps });
    }
  }
});

Deno.test("anchors and merge keys can be shared by many steps", async () => {
  const rest = Array.from({ length: 500 }, (_, i) => `  - {<<: *base, id: s${i}}\n`).join("");
  const first = "  - &base {id: a, type: deterministic, command: make}\n";
  const flow = await load(`version: 0.1.0\nsteps:\n${first}${rest}`);
  assertEquals(flow.steps[500], { id: "s499", type: "deterministic", command: "make" });
});

Deno.test("10,000 steps can share one alias", async () => {
  const step = (i) => `  - {<<: *base, id: s${i}, verification: *check}\n`;
  const rest = Array.from({ length: 9_999 }, (_, i) => step(i)).join("");
  const first = "  - &base {id: a, type: deterministic, command: make, " +
    "verification: &check {type: exit_code}}\n";
  const flow = await load(`version: 0.1.0\nsteps:\n${first}${rest}`);
  assertEquals(flow.steps[9_999].command, "make");
  assertEquals(flow.steps[9_999].verification, { type: "exit_code" });
});

Deno.test("a file that is past a limit is not read to its end", () => {
  for (const piece of ["[", "{a: ", "- ", "? ", "]", "[,"]) {
    const { faults } = parseFlowDocument("f.yaml", piece.repeat(1 << 20));
    assert(faults.length > 0 && faults.length < 200, `${faults.length} faults for ${piece}`);
    assert(faults.at(-1).column < 1_000, `read to column ${faults.at(-1).column} for ${piece}`);
  }
});

Deno.test("an ambiguous, damaged or oversized file is refused with its cause", async () => {
  const bomb = Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`);
  const cases = [
    ["", /a flow is a mapping/],
    ["version: 0.1.0\nversion: 0.2.0", /^2 : the key "version" is given twice/],
    ["a: 1\n---\nb: 2", /^2 : a second YAML document/],
    ["name: echo a: b", /put quotes/],
    ["```yaml\nname: a\n```", /^1 : a Markdown fence/],
    ["a: 1\nname:\u00a0a\nb: 2", /^2 : this is a no-break space/],
    [
      "steps:\n  - forEach: [3.9, 3.10]",
      /^2 : 3\.10 would be read as the number 3\.1; put it in q/,
    ],
    ["inputs: {id: {default: 12345678901234567890}}", /would be read as the number/],
    ["name: !env X", /put quotes/],
    ["a: &a [*a]", /nests more than 64/],
    [`a: ${"[".repeat(5_000)}${"]".repeat(5_000)}`, /nests more than 64/],
    [`a0: &a0 x\n${bomb.join("\n")}`, /alias/],
    ['{\n"a": 1\n"b": 2}', /^3 : not valid JSON: comma expected/, "f.json"],
    ['{\n"command": "rm a\n  ls"}', /^2 : not valid JSON: unexpected end of string/, "f.json"],
    ["[".repeat(50_000), /nests more than 64/, "f.json"],
    ["steps:\n\t- id: a\n\t\ttype: llm", /^2 : YAML cannot be indented with a tab/],
  ];
  for (const [text, expected, name] of cases) assertMatch((await faults(text, name))[0], expected);
  await assertRejects(() => load(Uint8Array.of(0xff, 0xfe, 0x61, 0)), Refusal, "save it as UTF-8");
  await assertRejects(() => load("#".repeat(5 << 20)), Refusal, "over 4 MiB");
});

Deno.test("a long file that is wrong throughout is judged by its start", async () => {
  for (const line of ["- @a\n", "- !x a\n", 'a: "\\q\\q\\q"\n']) {
    const lines = (await faults(line.repeat(100_000))).map((fault) => parseInt(fault));
    assertEquals(lines[0], 1);
    assert(lines.at(-1) < 5000, `faults up to line ${lines.at(-1)}`);
  }
});

Deno.test("a sound file is read whole, whatever the end of that start cuts in two", () => {
  const steps = Array.from({ length: 250 }, (_, i) => command(`s${i}`, { env: { A: ['"', {}] } }));
  for (const indent of ["", "\t", " "]) {
    for (let shift = 0; shift < 80; shift += 19) {
      const flow = { name: "x".repeat(shift), steps };
      const { value, faults } = parseFlowDocument("f.json", JSON.stringify(flow, null, indent));
      assertEquals([faults, value], [[], flow]);
    }
  }
});

Deno.test("a cycle through 10,000 steps is found", async () => {
  const steps = Array.from(
    { length: 10_000 },
    (_, i) => command(`s${i}`, { dependsOn: [`s${(i + 1) % 10_000}`] }),
  );
  const [fault, ...others] = await faults(flowOf(...steps), "f.json");
  assertMatch(fault, /cycle s0 -> s1 .* \.\.\. -> s0/);
  assertEquals(others, []);
});

Deno.test("any JSON reads as JSON.parse reads it", async () => {
  const value = fc.jsonValue({ stringUnit: "binary" }).filter((v) =>
    !JSON.stringify(v).includes("__proto__")
  );
  await fc.assert(
    fc.property(value, fc.constantFrom("", " ", "\t"), (value, indent) => {
      const text = JSON.stringify({ value }, null, indent);
      const document = parseFlowDocument("f.json", text);
      assertEquals([document.faults, document.value], [[], JSON.parse(text)]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("the published JSON Schema is current", async () => {
  const published = await Deno.readTextFile(
    new URL("../../docs/flow.schema.json", import.meta.url),
  );
  assertEquals(
    JSON.parse(published),
    JSON.parse(JSON.stringify(flowJsonSchema())),
    "run scripts/flow_schema.ts",
  );
  assert(published.includes("subprocess_gate"));
});
