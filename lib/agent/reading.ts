/** Decides what a screen shows, by a profile's patterns. */
import { type Dialog, findMenu, looksLikeDialog, textAbove } from "./dialog.ts";
import type { ScreenPatterns } from "./profile.ts";
import { CONTINUATION } from "./reply_text.ts";
import type { View } from "./view.ts";

/** What the screen shows. `top` is the input's first row; an `early` one is a stand-in. */
export type Reading =
  | { readonly kind: "input"; readonly draft: string; readonly top: number; readonly early?: true }
  | { readonly kind: "working"; readonly top?: number }
  | { readonly kind: "dialog"; readonly dialog: Dialog; readonly approval: boolean }
  | { readonly kind: "login" }
  /** With `asking`, it looks like a question whose answers could not be read. */
  | { readonly kind: "unknown"; readonly text: string; readonly asking: boolean };

type Input = Extract<Reading, { kind: "input" }>;

/** No prompt is longer, so no longer start of a line is tried against the pattern. */
const MAX_PROMPT_LENGTH = 200;
const LABEL_HEAD = 20;
/** Text beyond such a gap is a hint or a side panel, unless the cursor has passed it. */
const FAR_RIGHT = / {24,}.*/;

function rowAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length - 2;
}

function findPrompt(prompt: RegExp, view: View): Input | undefined {
  const { beforeCursor, afterCursor, cursorRow: top } = view;
  const line = beforeCursor + afterCursor;
  // The shortest start that fits is the prompt, so a draft that ends like one is still a draft.
  for (let end = 1; end <= Math.min(beforeCursor.length, MAX_PROMPT_LENGTH); end++) {
    if (prompt.test(line.slice(0, end))) {
      return { kind: "input", draft: line.slice(end).trim(), top };
    }
  }
  const fits = !afterCursor && prompt.test(beforeCursor.slice(-MAX_PROMPT_LENGTH));
  return fits ? { kind: "input", draft: "", top } : undefined;
}

/** The input box, if the cursor is in it: a panel that opens over it takes the cursor away. */
function findBox(
  { input, placeholder, showsCursor }: ScreenPatterns,
  view: View,
  text: string,
): Input | undefined {
  const match = [...text.matchAll(new RegExp(input!, "dg"))].at(-1);
  const span = match?.indices?.groups?.draft;
  if (!match || !span || (showsCursor && !view.cursorShows)) return undefined;
  const [first, end] = span.map((offset) => rowAt(text, offset));
  // Where the cursor shows only in the input, rows that looked like a footer are draft.
  const last = showsCursor ? Math.max(end, view.cursorRow) : end;
  if (view.cursorRow < first || view.cursorRow > last) return undefined;
  const column = span[0] - text.lastIndexOf("\n", span[0] - 1) - 1;
  const matched = match.groups!.draft.split("\n");
  const draft = view.rows.slice(first, last + 1).map((row, at) => {
    const start = at === 0 ? column : 0;
    const shown = view.undimmed(first + at).slice(start, start + (matched[at] ?? row).length);
    const typed = first + at === view.cursorRow ? Math.max(view.cursorColumn - start, 0) : 0;
    const own = shown.slice(0, typed) + shown.slice(typed).replace(FAR_RIGHT, "");
    return own.replace(/^\s*[│┃]/, "");
  }).join("\n").trim();
  const top = rowAt(text, match.index + 1);
  return { kind: "input", draft: placeholder?.test(draft) ? "" : draft, top };
}

/** Choices side by side, of which the chosen one has another background. */
function findButtons(pattern: RegExp, view: View): Dialog | undefined {
  const row = view.rows.findLastIndex((text) => pattern.test(text));
  const buttons = pattern.exec(view.rows[row] ?? "")?.groups?.buttons;
  if (!buttons) return undefined;
  const start = view.rows[row].indexOf(buttons);
  const found = [...buttons.matchAll(/\S+( \S+)*/g)];
  const plain = view.background(row, start - 2);
  const selected = found.findIndex(({ index }) => view.background(row, start + index) !== plain);
  const top = view.rows.findLastIndex((text, at) => at < row && !/^\s*[│┃]/.test(text)) + 1;
  const panel = view.rows.slice(top, row).filter((text) => /[^\s│┃]/.test(text));
  return {
    text: textAbove(panel, panel.length),
    labels: found.map(([label]) => label),
    selected: selected < 0 ? undefined : selected,
    layout: "row",
  };
}

/** Patterns see the rows as one text that starts with a line break and ends at the last letter. */
export function readScreen(patterns: ScreenPatterns, view: View): Reading {
  const text = `\n${view.rows.join("\n")}`.trimEnd();
  if (patterns.login?.test(text)) return { kind: "login" };
  const input = patterns.prompt ? findPrompt(patterns.prompt, view) : findBox(patterns, view, text);
  const working = patterns.working?.test(text) || patterns.workingTitle?.test(view.title);
  if (input && working) return { kind: "working", top: input.top };
  if (input) return patterns.starting?.test(text) ? { ...input, early: true } : input;

  const buttons = patterns.buttons && findButtons(patterns.buttons, view);
  const dialog = buttons ?? findMenu(view.rows);
  const approval = !!dialog && !!patterns.approval?.test(dialog.text);
  if (dialog && approval) return { kind: "dialog", dialog, approval };
  if (working) return { kind: "working" };
  const unfinished = CONTINUATION.test(view.beforeCursor) && view.beforeCursor.endsWith(" ");
  const asking = unfinished || looksLikeDialog(view.rows);
  return dialog && asking && !unfinished
    ? { kind: "dialog", dialog, approval }
    : { kind: "unknown", text, asking };
}

/** Equal for two dialogs that say the same, whatever has blinked, wrapped or been highlighted. */
export function keyOfDialog({ text, labels }: Dialog): string {
  const bare = (words: string): string => words.replace(/[^\p{L}\p{N}!-~]/gu, "");
  // A label that is too long for its row may be laid out anew when the pointer reaches it.
  return [bare(text), ...labels.map((label) => bare(label).slice(0, LABEL_HEAD))].join("|");
}

/** Equal for two readings that mean the same. */
export function keyOf(reading: Reading): string {
  switch (reading.kind) {
    case "input":
      return `${reading.early ? "early" : "input"} ${reading.draft}`;
    case "dialog":
      return keyOfDialog(reading.dialog);
    case "unknown":
      return `unknown ${reading.text}`;
    default:
      return reading.kind;
  }
}
