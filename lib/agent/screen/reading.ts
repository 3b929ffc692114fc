/** Decides what a screen shows, by a profile's patterns. */
import { type Dialog, findMenu, looksLikeDialog, textAbove } from "./dialog.ts";
import type { ScreenPatterns } from "../profiles/profile.ts";
import { CONTINUATION } from "./reply_text.ts";
import type { View } from "./view.ts";

/** What the rows round an input box say of the agent's settings. */
interface Settings {
  readonly model?: string;
  readonly mode?: string;
  /** The worktree that it has made for itself. */
  readonly worktree?: string;
  /** It says that it will go on by itself when a usage limit ends. */
  readonly waitsAtLimit?: boolean;
}

/** How the text in a box is drawn, for a CLI that suggests prompts there. */
interface Drawn {
  /** The colour of all of it, if it has one. Its first character may be under a drawn cursor. */
  readonly colour?: number;
  readonly isPlaceholder: boolean;
  /** The terminal's cursor is in the box, and before all of the text. */
  readonly followsCursor: boolean;
}

/** What the screen shows. `top` is the input's first row; an `early` one is a stand-in. */
export type Reading =
  | Settings & {
    readonly kind: "input";
    readonly draft: string;
    readonly top: number;
    readonly drawn?: Drawn;
    readonly early?: true;
    readonly inCommandMode?: true;
  }
  /** `sign` is the row that says so, where an input shows too and the title does not. */
  | Settings & { readonly kind: "working"; readonly top?: number; readonly sign?: string }
  /** `isForm` marks the form of the CLI's question tool. */
  | {
    readonly kind: "dialog";
    readonly dialog: Dialog;
    readonly approval: boolean;
    readonly isForm?: true;
  }
  | { readonly kind: "login" }
  /** With `asking`, it looks like a question whose answers could not be read. */
  | { readonly kind: "unknown"; readonly text: string; readonly asking: boolean };

type Input = Extract<Reading, { kind: "input" }>;

/** No prompt is longer, so no longer start of a line is tried against the pattern. */
const MAX_PROMPT_LENGTH = 200;
const LABEL_HEAD = 20;
/** Text beyond such a gap is a hint or a side panel, unless the cursor has passed it. */
const FAR_RIGHT = / {24,}.*/;
/** What Qwen Code draws after a cursor at the end of a row. */
const CURSOR_MARK = "\u200b";

/** Patterns see the rows as one text that starts with a line break and ends at the last letter. */
function textOf(rows: readonly string[]): string {
  return `\n${rows.join("\n")}`.trimEnd();
}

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

/** An input, and the screen's text without what has been typed there. */
interface Found {
  readonly input: Input;
  readonly around: string;
}

/** In a narrow window a hint takes several rows, and the pattern must then match all of them. */
function isPlaceholder(placeholder: RegExp | undefined, draft: string): boolean {
  const line = draft.replace(/\s*\n\s*/g, " ");
  const match = placeholder?.exec(line)?.[0];
  return line === draft ? match !== undefined : match === line;
}

/** The one colour of the text from `column` of row `first` to row `last`, but for its first cell. */
function colourOf(view: View, first: number, column: number, last: number): number | undefined {
  const colours = view.colours(first, column).slice(1);
  for (let row = first + 1; row <= last; row++) colours.push(...view.colours(row, 0));
  return new Set(colours).size === 1 ? colours[0] : undefined;
}

/** The input box. Unless the profile says otherwise it holds the cursor, which a panel takes away. */
function findBox(patterns: ScreenPatterns, view: View, text: string): Found | undefined {
  const { placeholder, showsCursor, holdsCursor = true } = patterns;
  const match = [...text.matchAll(new RegExp(patterns.input!, "dg"))].at(-1);
  const span = match?.indices?.groups?.draft;
  if (!match || !span || (showsCursor && !view.cursorShows)) return undefined;
  const [first, end] = span.map((offset) => rowAt(text, offset));
  // Where the cursor shows only in the input, rows that looked like a footer are draft.
  const last = showsCursor ? Math.max(end, view.cursorRow) : end;
  if (holdsCursor && (view.cursorRow < first || view.cursorRow > last)) return undefined;

  const column = span[0] - text.lastIndexOf("\n", span[0] - 1) - 1;
  const matched = match.groups!.draft.split("\n");
  let beforeCursor = "";
  const draft = view.rows.slice(first, last + 1).map((row, at) => {
    const start = at === 0 ? column : 0;
    const shown = view.undimmed(first + at).slice(start, start + (matched[at] ?? row).length);
    const typed = first + at === view.cursorRow ? Math.max(view.cursorColumn - start, 0) : 0;
    beforeCursor += shown.slice(0, typed);
    const own = shown.slice(0, typed) + shown.slice(typed).replace(FAR_RIGHT, "");
    return own.replace(/^\s*[│┃]|\s*│$/g, "");
  }).join("\n").replaceAll(CURSOR_MARK, "").trim();
  // A hint stands after the cursor, and the same words that were typed stand before it.
  const isBlankBefore = !/[^\s│┃]/.test(beforeCursor);
  const isHint = isPlaceholder(placeholder, draft) && isBlankBefore;
  const drawn = patterns.suggests && {
    colour: colourOf(view, first, column, last),
    isPlaceholder: isHint,
    followsCursor: view.cursorRow === first && isBlankBefore,
  };

  const around = view.rows.map((row, at) =>
    !isHint && draft !== "" && at >= first && at <= last ? row.replace(/\p{L}/gu, "x") : row
  );
  const top = rowAt(text, match.index + 1);
  const input: Input = { kind: "input", draft: isHint ? "" : draft, top, ...drawn && { drawn } };
  return { input, around: textOf(around) };
}

/** Choices side by side, of which the chosen one has another background. */
function findButtons(pattern: RegExp, view: View): Dialog | undefined {
  const row = view.rows.findLastIndex((text) => pattern.test(text));
  const buttons = pattern.exec(view.rows[row] ?? "")?.groups?.buttons;
  if (!buttons) return undefined;
  const start = view.rows[row].indexOf(buttons);
  const found = [...buttons.matchAll(/\S+( \S+)*/g)];
  // The others have the background of their row, or of the panel above it.
  const plain = [view.background(row, start - 2), view.background(Math.max(row - 2, 0), start)];
  const selected = found.findIndex(({ index }) =>
    !plain.includes(view.background(row, start + index))
  );
  const top = view.rows.findLastIndex((text, at) => at < row && !/^\s*[│┃]/.test(text)) + 1;
  const panel = view.rows.slice(top, row).filter((text) => /[^\s│┃]/.test(text));
  return {
    text: textAbove(panel, panel.length),
    labels: found.map(([label]) => label),
    selected: selected < 0 ? undefined : selected,
    layout: "row",
  };
}

function findInput(patterns: ScreenPatterns, view: View, text: string): Found | undefined {
  if (!patterns.prompt) {
    const box = findBox(patterns, view, text);
    if (!box) return undefined;
    const model = patterns.model?.exec(box.around)?.groups?.model;
    const mode = patterns.modes?.find(({ shows }) => shows.test(box.around))?.id;
    const waits = patterns.limitWait?.test(box.around) && { waitsAtLimit: true };
    const worktree = patterns.worktree?.exec(box.around)?.groups?.directory;
    return {
      input: { ...box.input, model, mode, ...waits, ...worktree && { worktree } },
      around: box.around,
    };
  }
  const input = findPrompt(patterns.prompt, view);
  return input && { input, around: text };
}

/** The row of `text` in which the profile's sign of work starts, if it has one but for `quoted`. */
function signOfWork(
  { working }: ScreenPatterns,
  text: string,
  quoted: ReadonlySet<string>,
): string | undefined {
  const rows = text.split("\n").map((row) => quoted.has(row) ? "x" : row);
  const unquoted = rows.join("\n");
  const match = working?.exec(unquoted);
  return match ? rows[rowAt(unquoted, match.index + 1) + 1] : undefined;
}

/** The screen's rows without the text that changes by itself. */
export function stillRows({ ticking }: ScreenPatterns, { rows }: View): readonly string[] {
  return ticking ? rows.map((row) => row.replace(new RegExp(ticking, "g"), "")) : rows;
}

/** The rows that may be a dialog's. With no edge above it, the conversation would pass for its text. */
function dialogRows(patterns: ScreenPatterns, view: View): readonly string[] {
  const rows = stillRows(patterns, view);
  return rows.slice(Math.max(rows.findLastIndex((row) => patterns.dialogStart?.test(row)), 0));
}

/** `quoted` are rows that look like a sign of work, but are known to be part of the conversation. */
export function readScreen(
  patterns: ScreenPatterns,
  view: View,
  quoted: ReadonlySet<string> = new Set(),
): Reading {
  const text = textOf(view.rows);
  if (patterns.question?.test(text)) {
    const dialog = findMenu(view.rows) ??
      { text: textAbove(view.rows, view.rows.length), labels: [], layout: "column" };
    return { kind: "dialog", dialog, approval: false, isForm: true };
  }
  const { input, around = text } = findInput(patterns, view, text) ?? {};
  if (patterns.login?.test(around)) return { kind: "login" };
  const titleWorks = patterns.workingTitle?.test(view.title);
  const sign = signOfWork(patterns, around, quoted);
  const working = titleWorks || sign !== undefined;
  if (input && working) {
    const { model, mode } = input;
    return { kind: "working", top: input.top, sign: titleWorks ? undefined : sign, model, mode };
  }
  if (input && patterns.starting?.test(around)) return { ...input, early: true };
  if (input) return patterns.commandMode?.test(around) ? { ...input, inCommandMode: true } : input;

  const buttons = patterns.buttons && findButtons(patterns.buttons, view);
  const dialog = buttons ?? findMenu(dialogRows(patterns, view), patterns.pointer);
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
