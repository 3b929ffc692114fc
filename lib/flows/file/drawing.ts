/** Draws the steps of a flow, and what each waits for. */
import { fieldName } from "./fault.ts";
import { type Declared, planOf } from "./plan.ts";
import { cliOf, type Flow, type Step } from "./spec.ts";
import { type Binding, type Condition, TESTS } from "./spec_values.ts";

/** Past this many lines side by side, a drawing is wider than a terminal and tells nothing. */
const MAX_LANES = 16;

/** One line of a text drawing: its lines and step, then what kind of step that is. */
export type DrawnRow = [graph: string, kind: string, remarks: string];

/** The flow as rows, in an order in which it could run. Lines join a step to those it waits for. */
export function drawRows(flow: Flow): DrawnRow[] {
  return rowsOf(flow, planOf(flow.steps).top, "");
}

function rowsOf(flow: Flow, list: Declared<Step>[], margin: string): DrawnRow[] {
  const ordered = inRunningOrder(list);
  const waiting = new Map(ordered.map((each) => [each, 0]));
  for (const { needs } of ordered) {
    for (const need of needs.keys()) waiting.set(need, waiting.get(need)! + 1);
  }
  // Each lane carries the line of a step that others, further down, still wait for.
  const lanes: (Declared<Step> | undefined)[] = [];
  const rows: DrawnRow[] = [];
  for (const declared of ordered) {
    const needs = [...declared.needs.keys()];
    const joined = lanes.flatMap((step, lane) => step && declared.needs.has(step) ? [lane] : []);
    for (const need of needs) waiting.set(need, waiting.get(need)! - 1);
    const ending = joined.filter((lane) => waiting.get(lanes[lane]!) === 0);
    const own = ending[0] ?? (lanes.includes(undefined) ? lanes.indexOf(undefined) : lanes.length);
    const cells = laneCells(lanes, joined, ending, own);
    for (const lane of ending) lanes[lane] = undefined;
    if (waiting.get(declared)! > 0 && own < MAX_LANES) lanes[own] = declared;
    while (lanes.length > 0 && !lanes.at(-1)) lanes.pop();

    const after = needs.length > 0 && `after ${needs.map(({ step }) => step.id).join(", ")}`;
    const [kind, ...remarks] = describe(flow, declared.step);
    const graph = `${margin}${cells} ${declared.step.id}`;
    rows.push([graph, kind, [after, ...remarks].filter(Boolean).join("; ")]);
    const below = lanes.map((step) => step ? "│ " : "  ").join("").padEnd(cells.length + 3);
    for (const row of rowsOf(flow, declared.children, margin + below)) rows.push(row);
  }
  return rows;
}

/** One row of the lanes: a dot in lane `own`, and a line from it to each of the `joined` lanes. */
function laneCells(lanes: unknown[], joined: number[], ending: number[], own: number): string {
  const [first, last] = [Math.min(own, ...joined), Math.max(own, ...joined)];
  let cells = "";
  for (let lane = 0; lane < Math.max(lanes.length, own + 1); lane++) {
    const side = lane === first ? 0 : lane === last ? 2 : 1;
    const isCrossed = lane > first && lane < last;
    if (lane > 0) cells += lane > first && lane <= last ? "─" : " ";
    if (lane === own) cells += "●";
    else if (joined.includes(lane)) cells += (ending.includes(lane) ? "╰┴╯" : "├┼┤")[side];
    else cells += lanes[lane] ? "│" : isCrossed ? "─" : " ";
  }
  return cells;
}

/** The order of the file, except that no step comes before one that it waits for. */
function inRunningOrder(list: Declared<Step>[]): Declared<Step>[] {
  const placed = new Set<Declared<Step>>();
  const stack = list.toReversed();
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const missing = [...top.needs.keys()].filter((need) => !placed.has(need));
    if (missing.length === 0) placed.add(stack.pop()!);
    for (const need of missing.reverse()) stack.push(need);
  }
  return [...placed];
}

/** The kind of a step, then what else decides whether, how often and where it runs. */
function describe(flow: Flow, step: Step): string[] {
  const isContinued = step.type === "agent" && step.continue !== undefined;
  const cli = (step.type === "agent" || step.type === "llm") && !isContinued &&
    cliOf(flow, step).cli;
  const { forEach, maxParallel, when } = step;
  const items = Array.isArray(forEach) ? `${forEach.length} items` : forEach && valueName(forEach);
  return [
    cli ? `${step.type} (${cli})` : step.type,
    isContinued && `continues ${step.continue}`,
    items && `for each of ${items}${maxParallel ? `, ${maxParallel} at a time` : ""}`,
    when && `when ${conditionText(when)}`,
    step.type === "loop" &&
    `until ${conditionText(step.until)}, at most ${step.maxIterations} times`,
    step.type !== "human" && step.worktree && "in a worktree",
  ].filter((part) => typeof part === "string");
}

function valueName({ step, input, path = [], previous }: Binding): string {
  const source = step ?? (input === undefined ? "the item" : `input ${input}`);
  return `${previous ? "the previous " : ""}${fieldName([source, ...path])}`;
}

/** A condition in words, such as `test passed`. */
export function conditionText(condition: Condition): string {
  const test = TESTS.find((name) => condition[name] !== undefined);
  const value = valueName(condition);
  if (!test) return `${value} is not empty`;
  if (test === "passed") return `${value} ${condition.passed ? "passed" : "did not pass"}`;
  const verb = { equals: "is", notEquals: "is not", contains: "contains" }[test];
  return `${value} ${verb} ${JSON.stringify(condition[test])}`;
}

/** The flow as a Mermaid flowchart, which GitHub and many editors show as a picture. */
export function drawMermaid(flow: Flow): string[] {
  const { top, all } = planOf(flow.steps);
  const names = new Map(all.map((declared, index) => [declared, `s${index + 1}`]));
  const escape = (text: string): string =>
    text.replace(/[^\p{L}\p{M}\p{N} _.,()-]/gu, (char) => `#${char.codePointAt(0)};`);
  function* linesOf(list: Declared<Step>[], indent: string): Generator<string> {
    for (const declared of list) {
      const { step, children, needs } = declared;
      const name = names.get(declared);
      const label = `"${[step.id, ...describe(flow, step)].map(escape).join("<br>")}"`;
      if (children.length > 0) {
        yield `${indent}subgraph ${name} [${label}]`;
        yield* linesOf(children, `${indent}  `);
        yield `${indent}end`;
      } else yield `${indent}${name}${step.type === "human" ? `{{${label}}}` : `[${label}]`}`;
      for (const need of needs.keys()) yield `${indent}${names.get(need)} --> ${name}`;
    }
  }
  return ["flowchart TD", ...linesOf(top, "  ")];
}
