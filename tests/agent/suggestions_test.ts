import { assertEquals } from "@std/assert";
import { findProfile } from "../../lib/agent/profiles/lookup.ts";
import { readScreen } from "../../lib/agent/screen/reading.ts";
import { Suggestions } from "../../lib/agent/screen/suggestions.ts";
import { viewOf } from "../../lib/agent/screen/view.ts";
import { encode } from "../../lib/bytes.ts";
import { Screen } from "../../lib/terminal/screen.ts";

const { screen: patterns } = findProfile("qwen", "/nonexistent");
const RULE = "─".repeat(60);
const PLACEHOLDER = "  Type your message or @path/to/file";

const cursor = (text) => `\x1b[48;5;252m${text}\x1b[0m`;
const hint = (text) => `${cursor(text[0])}\x1b[38;5;103m${text.slice(1)}\x1b[0m`;

/** Qwen Code's box. `draft` draws `text` there, with the cursor after `typed` characters. */
function box() {
  const suggestions = new Suggestions();
  const draft = (text, { typed = 0, now = 0 } = {}) => {
    using screen = new Screen({ cols: 60, rows: 8 });
    const rows = [RULE, `> ${text}`, RULE, "  ? for shortcuts"];
    screen.write(encode(`${rows.join("\r\n")}\x1b[2;${3 + typed}H`));
    return suggestions.without(readScreen(patterns, viewOf(screen)), now).draft;
  };
  return { suggestions, draft };
}

Deno.test("text in the placeholder's colour is a suggestion, and any other is a draft", () => {
  const { draft } = box();
  assertEquals(draft(hint(PLACEHOLDER)), "");
  assertEquals(draft(hint("run the tests")), "");
  assertEquals(draft(hint("run the tests\r\n  and commit")), "");
  assertEquals(draft(`${cursor("r")}un the tests`), "run the tests");
  assertEquals(draft(cursor("r")), "r");
  assertEquals(draft(`${cursor("/")}\x1b[38;5;183mclear\x1b[0m`), "/clear");
  assertEquals(draft(`/cl${hint("ear")}`, { typed: 3 }), "/clear");
});

Deno.test("without colours, a suggestion is text that came by itself behind the cursor", () => {
  const { draft, suggestions } = box();
  assertEquals(draft(PLACEHOLDER), "");
  suggestions.noteSent();
  assertEquals(draft("run the tests", { now: 100 }), "");

  suggestions.noteKey(200);
  assertEquals(draft("run the tests \u200b", { typed: 13, now: 300 }), "run the tests");
  assertEquals(draft("run the tests", { now: 400 }), "run the tests");
});

Deno.test("without colours, a suggestion is none again once a draft is cleared", () => {
  const { draft, suggestions } = box();
  assertEquals(draft("run the tests"), "");
  suggestions.noteKey(100);
  assertEquals(draft("x", { typed: 1, now: 200 }), "x");
  assertEquals(draft("run the tests", { now: 300 }), "");
});

Deno.test("without colours, a prompt from the history is a draft, though the cursor is before it", () => {
  const { draft, suggestions } = box();
  assertEquals(draft(PLACEHOLDER), "");
  suggestions.noteKey(100);
  assertEquals(draft("an old prompt", { now: 200 }), "an old prompt");
  assertEquals(draft("an old prompt", { now: 60_000 }), "an old prompt");
});

Deno.test("without colours, what was typed during a long turn is a draft", () => {
  const { draft, suggestions } = box();
  assertEquals(draft(PLACEHOLDER), "");
  suggestions.without({ kind: "working" }, 100);
  suggestions.noteKey(200);
  assertEquals(draft("my next prompt", { now: 60_000 }), "my next prompt");
});

for (const seenAtWork of [true, false]) {
  const when = seenAtWork ? "after a turn" : "straight after the prompt";
  Deno.test(`without colours, a suggestion is none though it is first seen ${when}`, () => {
    const { draft, suggestions } = box();
    suggestions.noteKey(0);
    assertEquals(draft(PLACEHOLDER), "");
    suggestions.noteSent();
    assertEquals(draft("a prompt", { typed: 8, now: 100 }), "a prompt");
    if (seenAtWork) suggestions.without({ kind: "working" }, 200);
    assertEquals(draft("run the tests", { now: 300 }), "");
    assertEquals(draft("run the tests", { now: 400 }), "");
  });
}

Deno.test("without colours, a draft behind the cursor is still one when it is wrapped anew", () => {
  const { draft, suggestions } = box();
  suggestions.noteKey(0);
  assertEquals(draft("my own words", { now: 100 }), "my own words");
  assertEquals(draft("my own\r\n  words", { now: 60_000 }), "my own\n  words");
});

Deno.test("without colours, a suggestion may repeat the prompt that a person has just sent", () => {
  const { draft, suggestions } = box();
  suggestions.noteKey(0);
  assertEquals(draft("run the tests", { typed: 13, now: 100 }), "run the tests");
  suggestions.noteSent();
  assertEquals(draft("run the tests", { now: 300 }), "");
});
