/** Finds a menu in the rows of a screen. */
import { kindByWords } from "../requests/options.ts";

/** A question with choices. */
export interface Dialog {
  /** The rows above the options, without borders. */
  readonly text: string;
  readonly labels: readonly string[];
  /** Which label is highlighted, if that shows. */
  readonly selected?: number;
  readonly layout: "numbered" | "column" | "row";
}

const NUMBERED = /^\s*(?<mark>[❯›>●▶→]\s*)?[[(]?(?<number>\d{1,2})[.)\]]\s+(?<label>\S.*)$/;
const MARKED = /^\s*[❯›▶]\s+(?=\S)/;
const RULE = /^[\s─━╌═╭╮╰╯┌┐└┘▀▄╹-]*$/;
const TOP_EDGE = /^(\s?|\s{0,2}[╭┌])[─━═▔]{20,}[╮┐]?$/;
/** Rows of hints that may follow a menu. Below more than these, it is old output. */
const MAX_ROWS_BELOW = 5;

function withoutSides(row: string): string {
  return row.replace(/[│┃]/g, " ").trimEnd();
}

function indentOf(row: string): number {
  return row.length - row.trimStart().length;
}

/** What a dialog says above row `end`: back to its top edge, or a gap of two rows. */
export function textAbove(rows: readonly string[], end: number): string {
  const said: string[] = [];
  for (let at = end - 1; at >= 0; at--) {
    const gap = rows[at].trim() === "" && rows[at - 1]?.trim() === "";
    if (TOP_EDGE.test(rows[at]) || (gap && said.length > 0)) break;
    const row = withoutSides(rows[at]);
    if (!RULE.test(row)) said.unshift(row.trim());
  }
  return said.join("\n");
}

function endsScreen(rows: readonly string[], last: number): boolean {
  return rows.slice(last + 1).filter((row) => !RULE.test(row)).length <= MAX_ROWS_BELOW;
}

function numberedMenu(raw: readonly string[], rows: readonly string[]): Dialog | undefined {
  const first = rows.findLastIndex((row) => NUMBERED.exec(row)?.groups?.number === "1");
  if (first < 0) return undefined;
  const labels: string[] = [];
  let selected: number | undefined;
  let last = first;
  let labelColumn = 0;
  for (let at = first; at < rows.length; at++) {
    const option = NUMBERED.exec(rows[at])?.groups;
    if (option && Number(option.number) === labels.length + 1) {
      if (option.mark) selected = labels.length;
      labels.push(option.label);
      labelColumn = rows[at].length - option.label.length;
      last = at;
    } else if (at === last + 1 && rows[at] && indentOf(rows[at]) >= labelColumn) {
      labels[labels.length - 1] += ` ${rows[at].trim()}`;
      last = at;
    }
  }
  if (labels.length < 2 || !endsScreen(rows, last)) return undefined;
  const tidy = labels.map((label) => label.replace(/\s+/g, " "));
  return { text: textAbove(raw, first), labels: tidy, selected, layout: "numbered" };
}

function markedMenu(
  raw: readonly string[],
  rows: readonly string[],
  pointer: RegExp,
): Dialog | undefined {
  const marked = rows.findLastIndex((row) => pointer.test(row));
  if (marked < 0) return undefined;
  const column = pointer.exec(rows[marked])![0].length;
  const isOption = (at: number): boolean => !!rows[at] && indentOf(rows[at]) === column;
  let [first, last] = [marked, marked];
  while (isOption(first - 1)) first--;
  while (isOption(last + 1)) last++;
  if (first === last || !endsScreen(rows, last)) return undefined;
  const labels = rows.slice(first, last + 1).map((row) => row.slice(column));
  return { text: textAbove(raw, first), labels, selected: marked - first, layout: "column" };
}

/** The menu at the end of `rows`: numbered from 1, or a column with a pointer at one row. */
export function findMenu(rows: readonly string[], pointer: RegExp = MARKED): Dialog | undefined {
  const bare = rows.map(withoutSides);
  return numberedMenu(rows, bare) ?? markedMenu(rows, bare, pointer);
}

/** The dialog's question on one line: its last row that asks one, else its first. */
export function questionOf({ text }: Dialog): string {
  const rows = text.split("\n");
  return rows.findLast((row) => row.endsWith("?")) ??
    rows.find((row) => row.includes("? "))?.replace(/\? .*/, "?") ?? rows[0];
}

/** Whether a program about which nothing is known seems to wait for a choice. */
export function looksLikeDialog(lines: readonly string[]): boolean {
  const rows = lines.map(withoutSides).filter((row) => !RULE.test(row));
  if (/[[(]y(es)?\/no?(\/\S+)?[\])][?:]?$/i.test(rows.at(-1) ?? "")) return true;
  const menu = findMenu(lines);
  if (
    menu?.layout !== "numbered" && menu?.labels.every((label) => kindByWords(label) === "other")
  ) {
    return false;
  }
  if (!menu) return false;
  // A list that a shell's or a REPL's prompt follows is only output.
  const below = rows.slice(rows.findLastIndex((row) => NUMBERED.test(row) || MARKED.test(row)) + 1);
  if (/([$#%❯]|>>>)$/.test(below.at(-1) ?? "")) return false;
  if (menu.selected !== undefined) return true;
  return below.length <= 1 && menu.labels.some((label) => kindByWords(label).startsWith("reject"));
}

const QUESTIONS = [
  /\b(overwrite|remove|delete|replace|descend|continue|proceed|sure|want|ok(ay)?)\b.*\?$/i,
  /[[(]y(es)?([/,|][^\])]*)?[\])] ?[?:]?$/i,
  /\b(pass(word|phrase|code)|pin)\b.*:$/i,
  /^#\?$/,
];

/** Whether `beforeCursor` asks for a yes, a choice or a secret, which no message should answer. */
export function asksForConsent(beforeCursor: string): boolean {
  const end = beforeCursor.trimEnd().slice(-500);
  return QUESTIONS.some((question) => question.test(end));
}
