/** Whatever uses an output sees all of it as it was printed, or fails and says why. */
import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { join } from "node:path";
import { SCRIPTED } from "../fixtures/scripted_tui_profiles.ts";
import { Peer } from "../support/peer.ts";
import {
  agent,
  asked,
  assertExit,
  command,
  completions,
  flow,
  human,
  NOTE,
  printed,
  ran,
  reasons,
  resume,
  socketOf,
} from "../flows/runs.ts";
import { e2e } from "../support/sandbox.ts";
import { textOf } from "../support/until.ts";

const stdout = (step) => ({ step, path: ["stdout_tail"] });
const keep = (id, input) => command(id, `cp "$FLOWS_INPUT_FILE" ${id}.json`, { input });
const kept = (box, id) => JSON.parse(textOf(box.path(`${id}.json`)));
const gated = (id, script, verification) => command(id, script, { verification });
const ANY_JSON = { type: "json_schema", schema: {} };

e2e("every user of a long output gets all of it", async (box) => {
  const diff = `\ufeffBUG\n${"+ a line\n".repeat(8_000)}`;
  const reply = `FIRST\n${"word\n".repeat(250_000)}`;
  box.write("diff", diff);
  box.write("reply", reply);
  const profile = { ...SCRIPTED, headless: ["sh", "-c", "cat >prompt; cat reply"] };
  box.write(".config/relaykit/profiles/model.jsonc", JSON.stringify(profile));
  const input = { diff: stdout("diff") };
  const runner = box.spawn(flow(box, [
    command("diff", "cat diff"),
    command("red", "cat diff >&2; exit 1", { onNonZero: "record" }),
    { id: "review", type: "llm", cli: "model", prompt: "Review.", input },
    agent(box, "fix", 'printf %s "$1" >instruction', { input }),
    command("env", 'printf %s "$X" >env', { env: { X: stdout("diff") } }),
    command("when", NOTE, { when: { ...stdout("diff"), contains: "BUG" } }),
    keep("all", { diff: { step: "diff" }, red: { step: "red" }, review: { step: "review" } }),
    gated("gate", "cat diff", {
      type: "subprocess_gate",
      command: "cmp - diff",
      from_output: ["stdout_tail"],
    }),
    gated("schema", "cat diff", {
      type: "json_schema",
      schema: { properties: { stdout_tail: { pattern: "BUG" } } },
    }),
    gated("regex", "echo BUG; head -c 9000000 /dev/zero", { type: "regex_match", pattern: "^BUG" }),
    human("ask", { input }),
  ]));
  assertStringIncludes((await asked(box, "r/ask")).text, "BUG");
  await box.ok("answer", "r/ask", "yes");
  assertEquals(await runner.exit(), 0, runner.stdout);
  assertStringIncludes(textOf(box.path("prompt")), JSON.stringify({ diff }));
  assertStringIncludes(textOf(box.path("instruction")), JSON.stringify({ diff }));
  assertEquals(Deno.readFileSync(box.path("env")), new TextEncoder().encode(diff.slice(0, -1)));
  assertEquals(ran(box), ["when"]);
  assertEquals(kept(box, "all").diff.stdout_tail, diff);
  assertEquals(kept(box, "all").red.stderr_tail, diff);
  assertEquals(kept(box, "all").review, reply.slice(0, -1));
  assertEquals(printed(box, "diff").length, 64 * 1024);
});

e2e("a value that cannot be given whole fails its user, which names the cause", async (box) => {
  const latin = "printf '[\"caf\\351\"]'";
  const result = await box.run(flow(box, [
    command("huge", "head -c 70000000 /dev/zero"),
    command("long", "seq 50000"),
    command("latin", latin),
    keep("tooMuch", { x: stdout("huge") }),
    keep("code", { x: { step: "huge", path: ["exit_code"] } }),
    command("variable", "true", { env: { X: stdout("long") } }),
    keep("bytes", { x: stdout("latin") }),
    command("items", "true", { forEach: { step: "latin" } }),
    gated("json", latin, ANY_JSON),
    command("tested", NOTE, { when: { ...stdout("latin"), contains: "caf" } }),
    command("later", 'cat "$FLOWS_INPUT_FILE"; false', { input: { x: stdout("long") } }),
  ]));
  assertExit(result, 1);
  const detail = (step) => completions(box, step).at(-1).detail;
  assertMatch(detail("tooMuch"), /"huge" is over 64 MiB/);
  assertMatch(detail("variable"), /over 100000 bytes/);
  for (const step of ["bytes", "items", "json"]) assertMatch(detail(step), /not UTF-8/);
  assertEquals(kept(box, "code"), { x: 0 });
  assertEquals(ran(box), ["tested"]);

  Deno.truncateSync(join(box.sessionDir("r/long"), "attempt-1/stdout"), 100_000);
  assertExit(await resume(box, "--decide", "later=rerun"), 1);
  assertMatch(detail("later"), /"long" is no longer whole/);
});

e2e(
  "numbers arrive as they were printed, also from the journal and from beside it",
  async (box) => {
    const numbers = ["1234567890123456789", "3.10", "1.0", "1e3", "-0"];
    const list = `[${numbers}]`;
    const each = (id, forEach, more) =>
      command(id, `echo "$FLOWS_ITEM" >>${id}`, { forEach, maxParallel: 1, ...more });
    const json = { step: "json", path: ["json"] };
    const runner = box.spawn([
      ...flow(box, [
        command("text", `echo '${list}'`),
        gated("json", `echo '${list}'`, { type: "json_schema", schema: { items: { minimum: 0 } } }),
        agent(box, "typed", `read -r _; echo '${list}'`, { verification: ANY_JSON }),
        each("a", { step: "text" }),
        each("b", json),
        each("c", { input: "list" }),
        each("d", { step: "typed" }),
        each("version", json, { when: { item: true, equals: "3.10" } }),
        each("other", json, { when: { item: true, equals: 3.1 } }),
        each("whole", json, { when: { item: true, equals: 1 } }),
        keep("input", { json }),
        human("ask", { input: { json } }),
      ], { inputs: { list: null } }),
      `--input=list=${list}`,
    ]);
    box.use(await Peer.plain(await socketOf(runner, "typed"), "HELLO drive\n\r"));
    assertStringIncludes((await asked(box, "r/ask")).text, "1: 1234567890123456789\n  2: 3.10\n");
    await box.ok("answer", "r/ask", "yes");
    assertEquals(await runner.exit(), 0, runner.stdout);
    for (const id of "abcd") assertEquals(textOf(box.path(id)), `${numbers.join("\n")}\n`, id);
    assertEquals(textOf(box.path("version")), "3.10\n");
    assertEquals(textOf(box.path("other")), "");
    assertEquals(textOf(box.path("whole")), "1.0\n");
    assertEquals(textOf(box.path("input.json")), `{"json":${list}}`);
    assertEquals(reasons(box, "json"), ["success"]);
  },
);

e2e(
  "a number in a flow file that would change is a fault, whatever its input's name",
  async (box) => {
    const steps = 'steps: [{ id: a, type: deterministic, command: "true" }]';
    const file = box.write(
      "f.yaml",
      `version: "0.1.0"\ninputs: { output: { default: 3.10 } }\n${steps}`,
    );
    assertMatch((await box.run(["flows", "check", file])).stderr, /3\.10 would be read as/);
  },
);
