import { assertEquals, assertMatch } from "@std/assert";
import * as fc from "fast-check";
import { PlainText } from "../../lib/flows/steps/plain_text.ts";
import { readTail } from "../../lib/flows/steps/text_file.ts";
import { verify } from "../../lib/flows/steps/verify.ts";
import { scratch } from "./scratch.ts";

async function verdict(check, text, { yielded, timeoutMs } = {}) {
  using files = scratch();
  return await verify(check, { path: files.write("out", text), yielded }, timeoutMs);
}

const schema = (schema) => ({ type: "json_schema", schema });

Deno.test("output_contains searches the whole output, across the blocks that it reads", async () => {
  const check = { type: "output_contains", value: "néedle" };
  for (const before of [0, (1 << 20) + 1, (1 << 20) + 5, (2 << 20) + 3]) {
    const text = `${"x".repeat(before)}néedle${"y".repeat(9 << 20)}`;
    assertEquals(await verdict(check, text), { passed: true });
  }
  assertEquals(await verdict(check, "needle"), {
    passed: false,
    detail: 'the output does not contain "néedle"',
  });
});

Deno.test("a pattern's $ matches before the last line break", async () => {
  const check = { type: "regex_match", pattern: "^ok \\d+$" };
  assertEquals((await verdict(check, "ok 12\n")).passed, true);
  assertEquals((await verdict(check, "ok 12\nbut no\n")).passed, false);
});

Deno.test("a pattern that backtracks for ever fails its check, also inside a schema", async () => {
  const pattern = "^(a+)+$";
  const text = `${"a".repeat(64)}!`;
  const options = { timeoutMs: 100 };
  assertMatch((await verdict({ type: "regex_match", pattern }, text, options)).detail, /simplify/);
  assertMatch((await verdict(schema({ pattern }), `"${text}"`, options)).detail, /simplify/);
});

Deno.test("JSON is found bare, after a preamble, or in the last fenced block", async () => {
  const check = schema({ type: "object", required: ["n"] });
  const texts = [
    ' {"n": 1}\n',
    '[info] starting\n{\n  "n": 1\n}\n',
    'Was:\n```json\n{"n": 0}\n```\nNow:\n```json\n{"n": 1}\n```\nDone.',
  ];
  for (const text of texts) {
    assertEquals(await verdict(check, text), { passed: true, json: { n: 1 } });
  }
  assertMatch((await verdict(check, "n is 1")).detail, /not JSON/);
  assertMatch((await verdict(check, "{}")).detail, /must have required property 'n'/);
  assertMatch((await verdict(check, "[".repeat(300) + "]".repeat(300))).detail, /nests/);
});

Deno.test("schemas of draft 7 and 2020-12 are both understood", async () => {
  const tuple = [{ type: "number" }];
  const draft7 = schema({ $schema: "http://json-schema.org/draft-07/schema#", items: tuple });
  for (const check of [draft7, schema({ prefixItems: tuple })]) {
    assertMatch((await verdict(check, '["a"]')).detail, /\/0 must be number/);
  }
});

Deno.test("a command's schema that names stdout_tail describes what the command yields", async () => {
  const check = schema({ properties: { stdout_tail: { const: "hi" } } });
  const yielding = (stdout_tail) => ({ yielded: () => ({ exit_code: 0, stdout_tail }) });
  assertEquals(await verdict(check, "hi", yielding("hi")), { passed: true });
  assertEquals((await verdict(check, "ho", yielding("ho"))).passed, false);
});

Deno.test("a tail never starts in the middle of a character", () => {
  using files = scratch();
  assertEquals(readTail(files.write("out", "a😀é"), 5), { text: "é", truncated: true });
});

Deno.test("a terminal's output becomes the same text wherever it is cut", async () => {
  const output = "\x1b[?25l\x1b]0;title\x07\x1b[1;31mred\x1b(B\x1b[m\r\r\n" +
    "\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\\r\n10%\r\x1b[K99%\r\n\r\ta\x07\x1bP+q\x1b\\é\x1b7\r\n";
  await fc.assert(
    fc.property(fc.array(fc.nat(output.length)), (cuts) => {
      const plain = new PlainText();
      const ends = [...cuts.toSorted((a, b) => a - b), output.length];
      const text = ends.map((end, i) => plain.push(output.slice(ends[i - 1] ?? 0, end))).join("");
      assertEquals(text, "red\nlink\n10%\n99%\n\taé\n");
    }),
    { seed: 1 },
  );
});
