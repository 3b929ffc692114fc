/** Ties a dialog to the tool call that it asks about, since the screen may show only a part of that. */
import { printableLines } from "../../terminal/printable.ts";
import type { FileDiff, ToolEvent } from "../../protocol/agent_messages.ts";
import type { Dialog } from "../screen/dialog.ts";
import { diffsInPatch } from "../evidence/patch.ts";
import { squash } from "../screen/reply_text.ts";
import { summaryOf } from "../evidence/tool_details.ts";

/** Even with every character escaped, a request with a text of this length fits one frame. */
export const MAX_REQUEST_TEXT = 1 << 20;
/** Line numbers, diff signs and scroll bars, which CLIs draw round a tool's input. */
const DECORATION = /^[\d\s+\-$#>]*|\s+[↑↓▀▄█]$/g;
const FILE_NAME = /[\w.-]+\.\w+|(?<=\/)[\w.-]+(?=\s|$)/g;
/** A warning of the CLI's in an edit's dialog. Its headings and the file's numbered rows are not. */
const SENTENCE = /^\D.* .* .*[.!]$/;
/** How many unchanged lines are shown round a change. */
const CONTEXT_LINES = 3;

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

/** The plan that `call` asks to have approved, if it is such a call. */
function planIn({ kind, input }: ToolEvent): string | undefined {
  const plan = kind === "switch_mode" && input && Reflect.get(Object(input), "plan");
  return typeof plan === "string" ? plan : undefined;
}

function onlyPlan<Call extends ToolEvent>(calls: readonly Call[]): Call | undefined {
  return calls.length === 1 && planIn(calls[0]) !== undefined ? calls[0] : undefined;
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
  // The dialog about a plan shows the plan apart from its question, if at all.
  if (!best) return /\b(plan|proceed)\b/i.test(dialog.text) ? onlyPlan(calls) : undefined;
  const hasRival = others.some(({ score, input }) => score === best.score && input !== best.input);
  return hasRival ? undefined : best.call;
}

function describeField([name, value]: [string, unknown]): string {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  return text.includes("\n") ? `${name}:\n${text}` : `${name}: ${text}`;
}

function fieldsOf({ input }: ToolEvent): [string, unknown][] {
  const fields = Object.entries(input && typeof input === "object" ? input : { input });
  return fields.filter(([, value]) => value !== undefined);
}

function linesOf(text: string | null): string[] {
  return text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : [];
}

/** One change as a diff: all from its first changed line to its last, and a little round that. */
function describeDiff({ path, oldText, newText }: FileDiff): string[] {
  const [before, after] = [linesOf(oldText), linesOf(newText)];
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const marked = (sign: string, lines: string[]): string[] => lines.map((line) => sign + line);
  return [
    `--- ${oldText === null ? "/dev/null" : path}`,
    `+++ ${path}`,
    ...marked(" ", before.slice(Math.max(head - CONTEXT_LINES, 0), head)),
    ...marked("-", before.slice(head, before.length - tail)),
    ...marked("+", after.slice(head, after.length - tail)),
    ...marked(" ", after.slice(after.length - tail).slice(0, CONTEXT_LINES)),
  ];
}

/** The fields of an edit's input that its diffs do not show, such as `replace_all`. */
function fieldsBeyond(call: ToolEvent, diffs: readonly FileDiff[]): string[] {
  const texts = diffs.flatMap(({ oldText, newText }) => [oldText, newText]);
  const isShown = (value: unknown): boolean => {
    if (typeof value === "object" && value) return Object.values(value).every(isShown);
    if (typeof value !== "string") return value === false;
    return texts.includes(value) || diffs.some(({ path }) => path.endsWith(value)) ||
      diffsInPatch(value, "/") !== undefined;
  };
  return fieldsOf(call).filter(([, value]) => !isShown(value)).map(describeField);
}

/** A patch names a file that it deletes, and gives none of its lines. */
function isWholeDiff({ oldText, newText }: FileDiff): boolean {
  return oldText !== "" || newText !== "";
}

function describeCall(dialog: Dialog, call: ToolEvent): string[] {
  const { diffs } = call;
  const plan = planIn(call);
  if (plan !== undefined) return [plan];
  const whole = squash(stringsIn(call.input).join(""));
  const rest = dialog.text.split("\n").filter((row) => !isPartOf(whole, row));
  if (diffs?.every(isWholeDiff)) {
    const warnings = rest.filter((row) => SENTENCE.test(row));
    return [...diffs.flatMap(describeDiff), ...fieldsBeyond(call, diffs), ...warnings];
  }
  return [call.name, ...fieldsOf(call).map(describeField), "", ...rest];
}

function summaryOfCall(call: ToolEvent & { summary?: string }): string {
  const plan = planIn(call);
  if (plan === undefined) return call.summary ?? summaryOf("use", call.name);
  return summaryOf("plan", plan.trim().split("\n", 1)[0].replace(/^#+/, ""));
}

/** An edit as its diff, a plan as its text, and any other call as its whole input and its dialog. */
export function describeApproval(
  dialog: Dialog,
  call: ToolEvent & { summary?: string },
): { summary: string; text: string; truncated?: true } {
  const summary = summaryOfCall(call);
  const text = printableLines(describeCall(dialog, call).join("\n")).trimEnd();
  if (text.length <= MAX_REQUEST_TEXT) return { summary, text };
  return { summary, text: text.slice(0, MAX_REQUEST_TEXT).toWellFormed(), truncated: true };
}

/** What an approval's `text` says that the diffs of its `call` do not, for a client that shows those. */
export function beyondDiffs(text: string, { diffs = [] }: ToolEvent): string {
  const shown = diffs.flatMap(describeDiff).join("\n").trimEnd();
  // A client's diff would hide a control character, so a text that makes one visible stays whole.
  return text.startsWith(shown) ? text.slice(shown.length).trim() : text;
}
