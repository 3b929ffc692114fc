/** Ties a dialog to the tool call that it asks about, since the screen may show only a part of that. */
import { printableLines } from "../terminal/printable.ts";
import type { ToolEvent } from "../protocol/agent_messages.ts";
import type { Dialog } from "./dialog.ts";
import { squash } from "./reply_text.ts";

/** Even with every character escaped, a request with a text of this length fits one frame. */
export const MAX_REQUEST_TEXT = 1 << 20;
/** Line numbers, diff signs and scroll bars, which CLIs draw round a tool's input. */
const DECORATION = /^[\d\s+\-$#>]*|\s+[↑↓▀▄█]$/g;
const FILE_NAME = /[\w.-]+\.\w+|(?<=\/)[\w.-]+(?=\s|$)/g;
/** A numbered row of the file, which CLIs show round a change. */
const FILE_ROW = /^\s*\d+( {2}| ?[+-]|$)/;

function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return value && typeof value === "object" ? Object.values(value).flatMap(stringsIn) : [];
}

function isPartOf(squashedInput: string, row: string): boolean {
  const text = squash(row.replace(DECORATION, ""));
  return text.length > 1 && squashedInput.includes(text);
}

/** How many of the dialog's rows and file names are in the call, and of its lines in the dialog. */
function overlap({ text }: Dialog, call: ToolEvent): number {
  const strings = stringsIn(call.input);
  const input = squash(strings.join(""));
  const shown = squash(text);
  const lines = [
    call.name.split(/__|\./).at(-1)!,
    ...strings.flatMap((value) => value.split("\n")),
  ];
  const found = [
    ...text.split("\n").filter((row) => isPartOf(input, row)),
    ...(text.match(FILE_NAME) ?? []).filter((name) => input.includes(name)),
    ...lines.map(squash).filter((line) => line.length > 1 && shown.includes(line)),
  ];
  return found.length;
}

/** The one of the open `calls` that `dialog` shows, if it can be told from the others. */
export function callShownBy<Call extends ToolEvent>(
  dialog: Dialog,
  calls: readonly Call[],
): Call | undefined {
  // A subagent's task may quote the very command that the subagent now asks about.
  const [best, ...others] = calls.filter(({ kind }) => kind !== "delegate")
    .map((call) => ({ call, score: overlap(dialog, call), input: JSON.stringify(call.input) }))
    .filter(({ score }) => score > 0)
    .sort((one, other) => other.score - one.score);
  const hasRival = others.some(({ score, input }) => score === best.score && input !== best.input);
  return hasRival ? undefined : best?.call;
}

function describeField([name, value]: [string, unknown]): string {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  return text.includes("\n") ? `${name}:\n${text}` : `${name}: ${text}`;
}

function fieldsOf({ input }: ToolEvent): [string, unknown][] {
  const fields = Object.entries(input && typeof input === "object" ? input : { input });
  return fields.filter(([, value]) => value !== undefined);
}

function describeCall(call: ToolEvent): string[] {
  return [call.name, ...fieldsOf(call).map(describeField)];
}

/** The call's whole input, and then whatever else the dialog says. */
export function describeApproval(
  dialog: Dialog,
  call: ToolEvent,
): { text: string; truncated?: true } {
  const whole = squash(stringsIn(call.input).join(""));
  const rest = dialog.text.split("\n").filter((row) => !isPartOf(whole, row));
  const text = printableLines([...describeCall(call), "", ...rest].join("\n")).trimEnd();
  if (text.length <= MAX_REQUEST_TEXT) return { text };
  return { text: text.slice(0, MAX_REQUEST_TEXT).toWellFormed(), truncated: true };
}

/** What an approval's `text` says that the diffs of its `call` do not, for a client that shows those. */
export function beyondDiffs(text: string, call: ToolEvent): string {
  const input = printableLines(describeCall(call).join("\n"));
  if (!call.diffs || !text.startsWith(input)) return text;
  // A diff would hide a control character, which the text makes visible.
  const inDiffs: unknown[] = call.diffs.flatMap((
    { path, oldText, newText },
  ) => [path, oldText, newText])
    .filter((shown) => shown !== null && printableLines(shown) === shown);
  const fields = fieldsOf(call).filter(([, value]) => value !== false && !inDiffs.includes(value));
  const rest = text.slice(input.length).split("\n").filter((row) => row && !FILE_ROW.test(row));
  return printableLines([...fields.map(describeField), ...rest].join("\n"));
}
