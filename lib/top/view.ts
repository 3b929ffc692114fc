/** Draws the state of `top` as the rows of a screen. No meaning rests on colour alone. */
import { latestOf, latestOfRun, stateOf } from "../client/summary.ts";
import { roughly } from "../duration.ts";
import type { ActiveRun } from "../protocol/active_run.ts";
import type { Size } from "../terminal/size.ts";
import { needsPerson, runNeedsPerson } from "../turns/needs.ts";
import { nestedName } from "../workers/tree.ts";
import type { Row } from "./machine.ts";
import { type Page, rowsOf, type State } from "./state.ts";
import { fit, widthOf, wrap } from "./text.ts";

/** Of the eight basic colours, these can be read on both light and dark backgrounds. */
const [BOLD, INVERSE, RED, GREEN, MAGENTA] = ["1", "7", "31", "32", "35"];
const KEYS = "Enter attach  a answer  p prompt  c cancel  d diff  n new  x stop  ? help  q quit";
const SHORT_KEYS = "Enter attach  a answer  p prompt  d diff  n new  x stop  ? help  q quit";
/** Narrower than this, the branch gives way to what is being said. */
const BRANCH_FROM_COLS = 100;

export interface Canvas {
  readonly size: Size;
  readonly colour: boolean;
  /** In milliseconds since 1970. */
  readonly now: number;
}

/** Exactly as many rows as the screen has. */
export function draw(state: State, canvas: Canvas): string[] {
  const height = canvas.size.rows - 1;
  const body = state.page
    ? drawPage(state, state.page, canvas, height)
    : drawFleet(state, canvas, height);
  return [...Array.from({ length: height }, (_, y) => body[y] ?? ""), drawLastRow(state, canvas)];
}

function styled(text: string, style: string | undefined, { colour }: Canvas): string {
  const kept = style?.split(";").filter((each) => colour || each === BOLD || each === INVERSE).join(
    ";",
  );
  return kept ? `\x1b[${kept}m${text}\x1b[0m` : text;
}

function line(text: string, style: string | undefined, canvas: Canvas): string {
  return styled(fit(text, canvas.size.cols), style, canvas);
}

function rule(title: string, canvas: Canvas): string {
  const room = Math.max(0, canvas.size.cols - widthOf(title) - 4);
  return line(`── ${title} ${"─".repeat(room)}`, undefined, canvas);
}

function needsYou({ info, run }: Row): boolean {
  return run ? runNeedsPerson(run) : !info || needsPerson(info);
}

function drawFleet(state: State, canvas: Canvas, height: number): string[] {
  const rows = rowsOf(state);
  const troubles = state.machines.filter(({ trouble }) => trouble)
    .map(({ where, trouble }) => line(`  ${where.ssh ?? "this machine"}: ${trouble}`, RED, canvas));
  const selected = rows.find(({ key }) => key === state.selected);
  // The list takes what it needs, up to half of the screen.
  const room = Math.max(1, Math.floor((height - troubles.length) / 2) - 1);
  const at = selected ? rows.indexOf(selected) : 0;
  const first = Math.max(0, Math.min(at - (room >> 1), rows.length - room));
  const shown = rows.slice(first, first + room);
  const range = shown.length < rows.length ? `  (${first + 1}-${first + shown.length} shown)` : "";
  const older = state.machines.flatMap((machine) => machine.rows).length - rows.length;
  const hidden = older > 0 ? `  (e shows ${older} that ended long ago)` : "";
  const head = [
    line(`relaykit  ${census(rows)}${range}${hidden}`, BOLD, canvas),
    ...rows.length > 0
      ? drawTable(shown, rows, selected, canvas)
      : ["", line("  No sessions. Press n to start an agent.", undefined, canvas)],
    ...troubles,
  ];
  return selected ? [...head, ...drawPreview(state, selected, canvas, height - head.length)] : head;
}

function census(rows: Row[]): string {
  const count = (state: string): number =>
    rows.filter(({ info }) => info && stateOf(info) === state).length;
  const waiting = rows.filter(needsYou).length;
  const counts = ["failed", "limited", "working", "idle", "interrupted"].filter(count).map((
    state,
  ) => `${count(state)} ${state}`);
  return [`${waiting} ${waiting === 1 ? "needs" : "need"} you`, ...counts].join(", ");
}

/** Under its lead, a worker is shown by the part of its name that is its own. */
function nameCell({ label, name, info, depth }: Row): string {
  if (!depth || info?.state === "damaged") return label;
  const ofLead = `${info?.labels?.parent}.`;
  return nestedName(name.startsWith(ofLead) ? name.slice(ofLead.length) : name, depth);
}

function cellsOf(row: Row, { now }: Canvas): string[] {
  const { info, request, run } = row;
  const label = nameCell(row);
  if (run) return [label, run.state, roughly(now - run.startedAt), "", "", latestOfRun(run)];
  if (!info) {
    return [
      label,
      "needs attention",
      roughly(now - request!.askedAt),
      "",
      "",
      `asks: ${request!.question}`,
    ];
  }
  if (info.state === "damaged") return [label, "damaged", "", "", "", info.error];
  const { since, inbox, branch = "" } = info;
  const waiting = inbox ? inbox.pending + inbox.uncertain + inbox.stranded : 0;
  const queue = inbox?.hold ? `${waiting} held` : `${waiting || ""}`;
  return [label, stateOf(info), roughly(now - since), queue, branch, latestOf(info)];
}

function drawTable(shown: Row[], all: Row[], selected: Row | undefined, canvas: Canvas): string[] {
  const { cols } = canvas.size;
  const cells = shown.map((row) => cellsOf(row, canvas));
  const widest = (texts: string[], least: number, most: number): number =>
    Math.min(most, Math.max(least, ...texts.map(widthOf)));
  const widths = [
    widest(all.map(nameCell), 4, cols >> 2),
    widest(cells.map((row) => row[1]), "needs attention".length, 22),
    3,
    widest(cells.map((row) => row[3]), "INBOX".length, 9),
    cols < BRANCH_FROM_COLS ? 0 : widest(cells.map((row) => row[4]), "BRANCH".length, 24),
  ];
  const join = (mark: string, row: string[]): string =>
    mark + widths.map((width, x) => width ? `${fit(row[x], width)}  ` : "").join("") + row[5];
  return [
    line(join("   ", ["NAME", "STATE", "FOR", "INBOX", "BRANCH", "LATEST"]), undefined, canvas),
    ...shown.map((row, y) => {
      const mark = `${row === selected ? ">" : " "}${needsYou(row) ? "!" : " "} `;
      return line(join(mark, cells[y]), row === selected ? INVERSE : styleOf(row), canvas);
    }),
  ];
}

function styleOf(row: Row): string | undefined {
  const { info } = row;
  if (needsYou(row)) return `${BOLD};${MAGENTA}`;
  if (!info) return GREEN;
  if (info.state === "damaged" || info.state === "interrupted") return RED;
  return info.agent?.state === "working" ? GREEN : undefined;
}

function drawPreview({ preview }: State, row: Row, canvas: Canvas, height: number): string[] {
  const { info, request, label, key } = row;
  const place = info && info.state !== "damaged" ? [info.profile, info.branch, info.cwd] : [];
  const room = Math.max(0, height - 1);
  const screen = preview?.key === key ? preview.lines : [];
  // A full-screen agent leaves a gap between its last words and its input, which tells nothing.
  const lines = info
    ? screen.filter((text, y) => text !== "" || screen[y - 1] !== "").slice(-room)
    : wrap(row.run ? runText(row.run) : request!.text, canvas.size.cols).slice(0, room);
  return [
    rule([label, ...place].filter(Boolean).join("  "), canvas),
    ...lines.map((text) => line(text, undefined, canvas)),
  ];
}

function runText(run: ActiveRun): string {
  return `${latestOfRun(run)}\nin ${run.cwd}\n\n'relaykit flows status ${run.name}' has its steps.`;
}

/** The rows of each page, as wrapped for one width. A diff can be long. */
const wrapped = new WeakMap<Page, { cols: number; rows: Page["lines"] }>();

function drawPage(state: State, page: Page, canvas: Canvas, height: number): string[] {
  const { cols } = canvas.size;
  if (wrapped.get(page)?.cols !== cols) {
    const rows = page.lines.flatMap(({ text, style, margin = "" }) =>
      wrap(text, cols - margin.length).map((part) => ({ text: margin + part, style }))
    );
    wrapped.set(page, { cols, rows });
  }
  const { rows } = wrapped.get(page)!;
  page.height = Math.max(1, height - 2);
  page.top = Math.max(0, Math.min(page.top, rows.length - page.height));
  const shown = rows.slice(page.top, page.top + page.height);
  const below = rows.length - page.top - shown.length;
  page.readToEnd ||= below === 0;
  const current = page.asks && rowsOf(state).find(({ key }) => key === page.asks?.key)?.request;
  const stale = page.asks && current?.request !== page.asks.request.request;
  const position = below > 0 ? `${below} more lines: Space and the arrows scroll` : "end";
  return [
    line(page.title, BOLD, canvas),
    ...Array.from(
      { length: page.height },
      (_, y) => shown[y] ? line(shown[y].text, shown[y].style, canvas) : "",
    ),
    rule(
      stale ? "this request is no longer open; Esc goes back" : state.message ?? position,
      canvas,
    ),
  ];
}

function drawLastRow({ field, page, message }: State, canvas: Canvas): string {
  const { cols } = canvas.size;
  if (field) {
    // What is being typed stays in sight, whatever its length.
    const rows = wrap(`${field.label} ${field.text.replace(/\s/g, " ")}_`, Math.max(1, cols >> 1));
    return line(rows.slice(-2).join(""), BOLD, canvas);
  }
  if (page) return line("Esc or q goes back", INVERSE, canvas);
  return line(
    message ?? (cols >= KEYS.length ? KEYS : SHORT_KEYS),
    message ? BOLD : INVERSE,
    canvas,
  );
}
