// deno-lint-ignore-file no-control-regex
import { assert, assertEquals } from "@std/assert";
import * as fc from "fast-check";
import { gesturesOf } from "../../lib/agent/keys/gesture.ts";
import { asText, pieces, withinLineLimit } from "../../lib/agent/keys/prompt_text.ts";
import { replyStart, stitch, unwrap, withoutEchoes } from "../../lib/agent/screen/reply_text.ts";
import { encode } from "../../lib/bytes.ts";

const SEEDED = { seed: 5, numRuns: 300 };
const keys = { commands: /^\s*[!/]/ };
const unit = fc.constantFrom(..."!/@\\ \n\r\t\x03\x1b\x9b\ufeffaé😀", "\x1b[201~", "x".repeat(400));
const prompts = fc.string({ unit, maxLength: 12 });

Deno.test("no prompt is typed as a command, a key, or an open completion", async () => {
  await fc.assert(
    fc.property(prompts, (prompt) => {
      const text = asText(prompt, keys, true);
      assert(!/^\s*[!/]|[\x00-\x08\x0b-\x1f\x7f-\x9f]|\\$/.test(text));
      assert(!/(^|\s)@\S{0,900}$/.test(text));
      assert(!asText(prompt, keys, false).includes("\t"));
    }),
    SEEDED,
  );
});

Deno.test("a BOM and Windows line ends make no difference to a prompt", () => {
  assertEquals(asText("\ufeffone\r\ntwo", keys, true), "one\ntwo");
});

Deno.test("pieces and pushed lines are small, and add up to the prompt", async () => {
  await fc.assert(
    fc.property(prompts, (prompt) => {
      const text = asText(prompt, keys, true);
      assertEquals(pieces(text).join(""), text);
      assert(pieces(text).every((piece) => piece.length <= 800 && piece.isWellFormed()));
      const pushed = withinLineLimit(text, 255);
      assertEquals(pushed.replaceAll("\x04", ""), text);
      assert(pushed.split(/[\n\x04]/).every((run) => encode(run).length < 255));
      assert(!/(^|[\n\x04])\x04/.test(pushed), "Ctrl+D on an empty line ends the input");
    }),
    SEEDED,
  );
  assert(pieces("😀".repeat(900)).every((piece) => piece.length <= 800));
});

Deno.test("frames that overlap are joined to the whole text, and a gap is told", async () => {
  const steps = fc.array(fc.integer({ min: 0, max: 8 }), { maxLength: 30 });
  await fc.assert(
    fc.property(steps, (steps) => {
      const lines = (from, to) => Array.from({ length: to - from }, (_, n) => `line ${from + n}`);
      const joined = lines(0, 10);
      let top = 0;
      for (const step of steps) assert(stitch(joined, lines(top += step, top + 10)));
      assertEquals(joined, lines(0, top + 10));
      assert(!stitch(joined, lines(top + 20, top + 30)));
    }),
    SEEDED,
  );
});

Deno.test("a reply starts after its own echo, and never at an earlier turn's", () => {
  const before = ["> [Pasted text]", "old", "> hi", "one"];
  const start = (added, prompt) => replyStart(before, [...before, ...added], prompt, /^> /);
  assertEquals(start(["> hi", "one"], "hi"), { from: 5, repeats: false });
  assertEquals(start([], "hi"), { from: 3, repeats: true });
  assertEquals(start(["> a", "  b", "two"], "a\nb"), { from: 6, repeats: false });
  assertEquals(start(["two"], "never echoed"), { from: 4, repeats: false });
});

Deno.test("a REPL's echoes are taken out, also blank and broken ones", () => {
  const output = (lines, prompt) => withoutEchoes(lines, ">>> ", prompt);
  assertEquals(output([">>> if x:", "...   y", "...", "[]"], "if x:\n  y\n").output, ["[]"]);
  assertEquals(output([">>> print(12\\", "34)", "1234"], "print(1234)").output, ["1234"]);
  assertEquals(output([">>> print(", "12", ">>> print(1234)", "12"], "print(1234)").output, ["12"]);
  assertEquals(output([">>> a", "1"], "a\nb").complete, false);
});

Deno.test("lines that were broken to fit are rejoined, and short ones and items are not", () => {
  const lines = ["one two three four", "five", "six", "seven eight nine te", "- item"];
  assertEquals(unwrap(lines, 20), [
    "one two three four five",
    "six",
    "seven eight nine te",
    "- item",
  ]);
});

Deno.test("a person's keys are judged in any keyboard protocol, and not inside a paste", () => {
  const of = (keys) => [...gesturesOf(encode(keys), ["\x1b"])];
  assertEquals(["\r", "\x1b[13u", "\x1b", "\x1b[27u", "\x1b[99;5u", "\x1b[B", "y"].flatMap(of), [
    "enter",
    "enter",
    "cancel",
    "cancel",
    "cancel",
    "move",
    "other",
  ]);
  assertEquals(of("\x1b[200~a\r\x03\x1b[201~"), ["other"]);
});
