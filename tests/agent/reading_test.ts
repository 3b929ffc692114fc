import { assertEquals } from "@std/assert";
import { looksLikeDialog, questionOf } from "../../lib/agent/screen/dialog.ts";
import { kindByWords } from "../../lib/agent/requests/options.ts";
import { findProfile } from "../../lib/agent/profiles/lookup.ts";
import { readScreen } from "../../lib/agent/screen/reading.ts";
import { viewOf } from "../../lib/agent/screen/view.ts";
import { encode } from "../../lib/bytes.ts";
import { Screen } from "../../lib/terminal/screen.ts";

const patternsOf = (name) => findProfile(name, "/nonexistent").screen;

/** What a recording's screen is taken for, at each pause in its output. */
function readings(cast) {
  const text = Deno.readTextFileSync(new URL(`../fixtures/casts/${cast}.cast`, import.meta.url));
  const [{ width, height }, ...events] = text.trim().split("\n").map((line) => JSON.parse(line));
  using screen = new Screen({ cols: width, rows: height });
  const patterns = patternsOf(cast.split("-")[0]);
  return events.flatMap(([time, type, data], at) => {
    if (type !== "o") return [];
    screen.write(encode(data));
    return events[at + 1]?.[0] - time < 0.01 ? [] : [readScreen(patterns, viewOf(screen))];
  });
}

function read(patterns, output) {
  using screen = new Screen({ cols: 60, rows: 12 });
  screen.write(encode(output.replaceAll("\n", "\r\n")));
  return readScreen(patterns, viewOf(screen));
}

for (const name of ["claude-plain", "codex-plain", "copilot-plain", "opencode-plain"]) {
  Deno.test(`${name}: the draft, the work and the empty box are seen, and no dialog`, () => {
    const seen = readings(name);
    const draft = seen.findLastIndex(({ draft }) => /^PLAIN say hello\s+second line$/.test(draft));
    const work = seen.findLastIndex(({ kind }) => kind === "working");
    assertEquals([draft >= 0, work > draft], [true, true]);
    assertEquals([seen.at(-1).kind, seen.at(-1).draft], ["input", ""]);
    assertEquals(seen.filter(({ kind }) => kind === "dialog"), []);
  });
}

for (
  const [name, question, kinds] of [
    ["claude", "Do you want to proceed?", "allow_once allow_always allow_always reject_once"],
    ["gemini", "Allow execution of [Shell]?", "allow_once allow_always reject_once"],
    ["opencode", "△ Permission required", "allow_once allow_always reject_once"],
  ]
) {
  Deno.test(`${name}: an approval is read with its question, options and pointer`, () => {
    const { dialog, approval } = readings(`${name}-approval`).findLast(({ dialog }) => dialog);
    assertEquals([approval, questionOf(dialog), dialog.selected], [true, question, 0]);
    assertEquals(dialog.labels.map(kindByWords).join(" "), kinds);
  });
}

Deno.test("a dialog that a reply only quotes, above the input box, is no dialog", () => {
  const rule = "─".repeat(60);
  const quoted = "● Do you want to proceed?\n❯ 1. Yes\n  2. No\n";
  const reading = read(patternsOf("claude"), `${quoted}${rule}\n❯ \n${rule}\x1b[5;3H`);
  assertEquals([reading.kind, reading.draft], ["input", ""]);
});

Deno.test("a dim suggestion in the box is no draft, and shell mode is one", () => {
  const rule = "─".repeat(60);
  const draft = (row) => read(patternsOf("claude"), `${rule}\n${row}\n${rule}\x1b[2;3H`).draft;
  assertEquals([draft("❯ \x1b[2mrun the tests\x1b[0m"), draft("❯ run"), draft("!")], [
    "",
    "run",
    "!",
  ]);
});

Deno.test("a footer that wraps, and a draft with a gap or a deep indent, leave the box known", () => {
  const box = (rows, cursor) =>
    read(patternsOf("codex"), `\n\n${rows}\n\n  a\n  b\n  c\x1b[${cursor}H`);
  assertEquals(box("› 1. one\n\n  two", "5;6").draft, "1. one\n\n  two");
  assertEquals(box(`› ${" ".repeat(30)}x`, "3;34").draft, "x");
});

Deno.test("codex: the box that it shows before it has asked for trust is an early one", () => {
  const early = (footer) =>
    read(patternsOf("codex"), `\n\n› Ask Codex\n\n${footer}\x1b[3;3H`).early;
  assertEquals([early("  ? for shortcuts"), early("  model\n  ? for shortcuts")], [
    true,
    undefined,
  ]);
});

Deno.test("a CLI that is not signed in is told from a reply that quotes its words", () => {
  const rule = "─".repeat(60);
  const kind = (row) => read(patternsOf("claude"), `${row}\n${rule}\n❯ \n${rule}\x1b[3;3H`).kind;
  const words = "Not logged in · run /login";
  assertEquals([kind(words.padStart(58)), kind(`● ${words}`)], ["login", "input"]);
});

Deno.test("only the prompt at the cursor counts, and a draft that ends like one is a draft", () => {
  const patterns = { prompt: />>> $/ };
  assertEquals(read(patterns, ">>> \nbusy").kind, "unknown");
  assertEquals(read(patterns, "old\n>>> ").draft, "");
  assertEquals(read(patterns, ">>> 1 >>> ").draft, "1 >>>");
  assertEquals(read(patterns, ">>> if x:\n... ").asking, true);
});

Deno.test("questions are told from lists that are only output", () => {
  const asks = (text) => looksLikeDialog(text.split("\n"));
  const questions = [
    "Go?\n1. Yes\n2. No",
    "Pick\n> 1) a\n  2) b",
    "Sure? [y/N]",
    "Ok?\n❯ Yes\n  No",
  ];
  const output = ["Steps:\n1. Mix\n2. Bake", "1. Yes\n2. No\n$", "❯ ls\n  a.txt", "", "1. Yes"];
  assertEquals(questions.filter((text) => !asks(text)), []);
  assertEquals(output.filter(asks), []);
});

Deno.test("words in the box change nothing of what the screen means", () => {
  const rule = "─".repeat(60);
  const kind = (name, box) => read(patternsOf(name), box).kind;
  assertEquals(kind("claude", `${rule}\n❯ esc to interrupt\n${rule}\x1b[2;19H`), "input");
  assertEquals(kind("codex", "\n\n› (3s • esc to interrupt)\n\n  model\x1b[3;26H"), "input");
  const paragraphs = `${rule}\n > Some context.\n\n   What now?\n\n workspace\x1b[4;13H`;
  assertEquals(read(patternsOf("gemini"), paragraphs).draft, "Some context.\n\n   What now?");
  const hint = (column) => `\n\n› Ask Codex to do anything\n\n  model\x1b[3;${column}H`;
  assertEquals(read(patternsOf("codex"), hint(3)).draft, "");
  assertEquals(read(patternsOf("codex"), hint(27)).draft, "Ask Codex to do anything");
});

Deno.test("a profile can describe a box that has the cursor below it", () => {
  const rule = "─".repeat(60);
  const input = /\n─+\n> ?(?<draft>.*)\n─+(?:\n.*)?$/;
  const screen = `${rule}\n> half a line\n${rule}\n  ? for help\n`;
  assertEquals(read({ input }, screen).kind, "unknown");
  assertEquals(read({ input, holdsCursor: false }, screen).draft, "half a line");
});

Deno.test("qwen: work is seen when a long joke has wrapped the hint beside its spinner", () => {
  const rule = "─".repeat(60);
  const box = `${rule}\n>   Type your message or @path/to/file\n${rule}\n  ? for shortcuts`;
  const spinner = `  ⠙What can you do with a broke (1s · ↑ 24 tokens · esc to\n${
    " ".repeat(32)
  }cancel)`;
  assertEquals(read(patternsOf("qwen"), `${spinner}\n\n${box}`).kind, "working");
  assertEquals(read(patternsOf("qwen"), `  ✦ Done (1s).\n\n${box}`).kind, "input");
});
