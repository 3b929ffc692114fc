/** The numbers of a diff's lines, and the prompt that comments become. */
import { assertEquals, assertMatch } from "@std/assert";
import { createPatch } from "diff";
import * as fc from "fast-check";
import { reviewPrompt } from "../../lib/web/page/review/comments.ts";
import { highlight } from "../../lib/web/page/review/highlight.ts";
import { numberedLines, splitPatch } from "../../lib/web/page/review/patch_files.ts";

Deno.test("each line has its number in its file, and highlighting changes no letter", async () => {
  const awkward = [
    "",
    "-- a",
    "++ b",
    "@@ -1 +1 @@",
    "diff --git x",
    "\\ x",
    "/* é",
    "*/ `",
    'let a = "<b>";',
  ];
  const file = fc.array(fc.constantFrom(...awkward), { maxLength: 30, size: "max" });
  const property = fc.property(file, file, fc.constantFrom("", "\n"), (before, after, end) => {
    const patch = createPatch("a.ts", before.join("\n") + end, `${after.join("\n")}\n`, "", "", {
      context: 1,
    });
    const lines = numberedLines(patch);
    const tokens = highlight("a.ts", lines);
    for (const line of lines.filter(({ number }) => number !== undefined)) {
      const code = line.text.slice(1);
      assertEquals(code, (line.kind === "removed" ? before : after)[line.number - 1] ?? "");
      assertEquals(tokens.get(line).map(({ text }) => text).join(""), code);
    }
  });
  await fc.assert(property, { seed: 27, numRuns: 60 });
});

Deno.test("a file that became a link keeps both its patches, and one past the cut has none", () => {
  const part = (name, body) => `diff --git a/${name} b/${name}\n${body}\n`;
  const patch = part("a", "-gone") + part("a", "+link") + part("b", "+x\rdiff --git inside");
  const [a, b, c] = splitPatch({ files: ["a", "b", "c"].map((path) => ({ path })), patch });
  assertMatch(a.text, /-gone\n.*\n\+link\n$/);
  assertMatch(b.text, /inside\n$/);
  assertEquals(c.text, undefined);
});

Deno.test("a long range is quoted by its ends", () => {
  const lines = Array.from(
    { length: 500 },
    (_, i) => ({ kind: "added", number: i + 1, text: `+${i + 1}` }),
  );
  const prompt = reviewPrompt([{ id: "1", path: "a\nb", lines, text: " Why? " }]);
  assertMatch(
    prompt,
    /\n1\. a\?b, lines 1-500:\n> \+1\n[^]*\+20\n> …\n> \+481\n[^]*\+500\n\nWhy\?$/,
  );
});
