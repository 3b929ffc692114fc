/** Lays two runs out side by side. */
import type { ComparedStep, Comparison } from "../../lib/flows/views/types.ts";
import { statusText, stepLabel, stepWord } from "../../lib/flows/views/ways_on.ts";
import { printable, printableLines } from "../../lib/terminal/printable.ts";
import { describeCost } from "../../lib/turns/cost.ts";
import { table } from "../print.ts";
import { count, duration } from "./wording.ts";

type Pair = Comparison["steps"][number];

const LABEL_WIDTH = "  * result  ".length;
const LEAST_CELL_WIDTH = 24;
const MAX_ROWS_OF_OUTPUT = 12;
const MAX_FILES_NAMED = 8;
const MAX_PATCH_LINES = 80;
/** Past this many, steps that differ get one row each, like those that do not. */
const MAX_IN_FULL = 20;

export function comparisonLines({ a, b, steps }: Comparison, columns: number): string[] {
  const width = Math.max(LEAST_CELL_WIDTH, Math.floor((columns - LABEL_WIDTH - 2) / 2));
  const differing = steps.filter(({ differs }) => differs.length > 0);
  const inFull = differing.slice(0, MAX_IN_FULL);
  const heads = [a, b].map(({ run_id, status }) => [`${run_id} ${statusText(status)}`]);
  const verdict = differing.length === 0
    ? "No step differs."
    : `${differing.length} of ${count(steps.length, "step")} ${
      differing.length === 1 ? "differs" : "differ"
    }. The first is ${differing[0].id}.`;
  const brief = steps.slice(inFull.length).map((pair) => [
    labelOf(pair),
    ...[pair.a, pair.b].map(briefly),
    pair.differs.length > 0 ? `differs in ${pair.differs.join(", ")}` : "same",
  ]);
  return [
    printable(verdict),
    ...inFull.length > 0 || a.status !== b.status ? ["", ...sideBySide("", heads, width)] : [],
    ...inFull.flatMap((
      pair,
    ) => ["", ...inDetail(pair, width), ...patchLines(pair, a.run_id, b.run_id)]),
    ...brief.length > 0 ? ["", table([["STEP", a.run_id, b.run_id, ""], ...brief])] : [],
  ];
}

function labelOf({ id, a, b }: Pair): string {
  return stepLabel({ id, item: a?.item ?? b?.item });
}

/** A star marks each row in which the two differ. */
function inDetail(pair: Pair, width: number): string[] {
  const sides = [pair.a, pair.b];
  const row = (label: string, cells: string[][]): string[] => {
    const star = pair.differs.some((part) => part === label) ? "*" : " ";
    return sideBySide(`  ${star} ${label}`, cells, width);
  };
  const each = (text: (side: ComparedStep) => string): string[][] =>
    sides.map((side) => side ? [text(side)] : []);
  return [
    printable(labelOf(pair)),
    ...row("result", sides.map((side) => [side ? resultOf(side) : "not in this run"])),
    ...row("output", fromFirstDifference(sides.map((side) => side?.output ?? ""), width)),
    ...row("files", each(filesOf)),
    ...row("time", each(({ elapsed_ms }) => duration(elapsed_ms))),
    ...row("cost", each((side) => costOf(side) ?? "-")),
    ...row("mark", each((side) => side.human_intervention ? "human intervention" : "-")),
  ];
}

function briefly(side: ComparedStep | undefined): string {
  if (!side) return "not in this run";
  return [
    resultOf(side),
    side.elapsed_ms > 0 && duration(side.elapsed_ms),
    side.files_changed && `${count(side.files_changed, "file")} changed`,
    costOf(side),
    side.human_intervention && "human intervention",
  ].filter(Boolean).join(", ");
}

function resultOf(side: ComparedStep): string {
  return side.reused_from ? `${stepWord(side)} (reused)` : stepWord(side);
}

function filesOf({ files_changed, files }: ComparedStep): string {
  if (files_changed === undefined) return "not recorded";
  const named = files.slice(0, MAX_FILES_NAMED);
  const more = files_changed > named.length ? ` and ${files_changed - named.length} more` : "";
  return files_changed === 0 ? "none changed" : named.join(", ") + more;
}

function costOf({ cost }: ComparedStep): string | undefined {
  return cost && describeCost(cost);
}

/** The rows of two outputs, from just before the first that differs. */
function fromFirstDifference(outputs: string[], width: number): string[][] {
  const [one, other] = outputs.map((text) => wrap(text.trimEnd(), width));
  const longer = one.length > other.length ? one : other;
  const first = longer.findIndex((_, at) => one[at] !== other[at]);
  const start = longer.length <= MAX_ROWS_OF_OUTPUT ? 0 : Math.max(0, first - 1);
  return [one, other].map((rows) => [
    ...start > 0 ? [`[${count(start, "row")} alike]`] : [],
    ...rows.slice(start, start + MAX_ROWS_OF_OUTPUT),
    ...rows.length > start + MAX_ROWS_OF_OUTPUT
      ? [`[${rows.length - start - MAX_ROWS_OF_OUTPUT} more]`]
      : [],
  ]);
}

function wrap(text: string, width: number): string[] {
  const row = new RegExp(`.{1,${width}}(?: |$)|.{${width}}`, "gu");
  return printableLines(text.replaceAll("\t", "  ")).split("\n")
    .flatMap((line) => line.match(row) ?? [""]).map((each) => each.trimEnd());
}

function sideBySide(label: string, cells: string[][], width: number): string[] {
  const [left, right] = cells.map((cell) => cell.flatMap((text) => wrap(text, width)));
  return Array.from({ length: Math.max(left.length, right.length) }, (_, at) => {
    const start = (at === 0 ? label : "").padEnd(LABEL_WIDTH);
    return `${start}${(left[at] ?? "").padEnd(width)}  ${right[at] ?? ""}`.trimEnd();
  });
}

function patchLines({ patch }: Pair, a: string, b: string): string[] {
  if (!patch) return [];
  const lines = printableLines(patch.trimEnd()).split("\n");
  const shown = lines.slice(0, MAX_PATCH_LINES).map((line) => `    | ${line}`);
  const rest = lines.length - shown.length;
  return [
    `    its files, from ${a} to ${b}:`,
    ...shown,
    ...rest > 0 ? [`    [${count(rest, "more line")}; --json has them]`] : [],
  ];
}
