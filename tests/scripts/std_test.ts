/** What relaykit relies on in `@std`. These hold for the real packages and the stand-ins alike. */
import { assertEquals, assertNotEquals, assertRejects, assertThrows } from "@std/assert";
import { parseArgs } from "@std/cli/parse-args";
import { parse } from "@std/jsonc";
import { TextLineStream } from "@std/streams/text-line-stream";
import { toText } from "@std/streams/to-text";

Deno.test("parseArgs keeps the last of a repeated flag unless it is collected", () => {
  const args = ["--name=a", "--name", "007", "--env", "x", "-h", "word", "--", "ls", "-l"];
  const options = { string: ["name", "env", "tag"], collect: ["env", "tag"], "--": true };
  assertEquals(parseArgs(args, { ...options, boolean: ["help", "json"], alias: { h: "help" } }), {
    _: ["word"],
    "--": ["ls", "-l"],
    name: "007",
    env: ["x"],
    tag: [],
    help: true,
    h: true,
    json: false,
  });
});

Deno.test("parseArgs reports undeclared flags with their key, and words without one", () => {
  const seen = [];
  const unknown = (arg, key) => void seen.push([arg, key]);
  parseArgs(["word", "-", "--no-json", "--what=1", "-x"], { boolean: ["json"], unknown });
  assertEquals(seen, [
    ["word", undefined],
    ["-", undefined],
    ["--no-json", "no-json"],
    ["--what=1", "what"],
    ["-x", "x"],
  ]);
});

Deno.test("parseArgs treats a flag that starts with no- like any other", () => {
  assertEquals(parseArgs(["--no-wait"], { boolean: ["no-wait"] }), { _: [], "no-wait": true });
});

Deno.test("JSONC may have comments and trailing commas, and a fault's message has its place", () => {
  assertEquals(parse('// a\n{"b": [1,], /* c */}'), { b: [1] });
  assertThrows(() => parse('{"b": [,]}'), SyntaxError, 'token "," in JSONC at position 7');
  assertThrows(() => parse('{"b": '), SyntaxError, "unexpected end");
});

Deno.test("lines end at LF or CRLF only, wherever the chunks are cut", async () => {
  const chunks = ReadableStream.from(["a\r", "\n\nb\rc\u2028", "d\ne"]);
  const lines = await Array.fromAsync(chunks.pipeThrough(new TextLineStream()));
  assertEquals(lines, ["a", "", "b\rc\u2028d", "e"]);
});

Deno.test("toText joins a character that is split across chunks", async () => {
  assertEquals(await toText(ReadableStream.from([Uint8Array.of(0xc3), Uint8Array.of(0xa9)])), "é");
});

Deno.test("assertions fail when they should", async () => {
  const failing = [
    () => assertEquals({ a: [1] }, { a: ["1"] }),
    () => assertEquals({ a: undefined }, {}),
    () => assertNotEquals(Uint8Array.of(1), Uint8Array.of(1)),
    () => assertThrows(() => {}),
    () => assertThrows(() => JSON.parse(""), RangeError),
    () => assertThrows(() => JSON.parse(""), SyntaxError, "another message"),
    () => assertRejects(() => Promise.resolve()),
    () => assertRejects(() => JSON.parse("")),
  ];
  for (const assertion of failing) {
    const outcome = await Promise.try(assertion).then(() => "passed", () => "failed");
    assertEquals(outcome, "failed", String(assertion));
  }
});
