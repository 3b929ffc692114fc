import { messageOf } from "../../lib/failure.ts";
import { listRuns, StoredRun } from "../../lib/flows/journal/stored_run.ts";
import { type RunStatus, statusOf, type StepStatus } from "../../lib/flows/status.ts";
import { defineCommand, JSON_FLAG } from "../command.ts";
import { note, print, printJson, table, warn } from "../print.ts";
import { unlessRefused } from "./refusal.ts";
import { commandLine, count, duration, nextSteps, statusText, summary } from "./wording.ts";

const MAX_ITEMS_SHOWN = 20;

async function readStatus(dataDir: string, id: string): Promise<RunStatus> {
  using run = StoredRun.read(dataDir, id);
  return await statusOf(run);
}

function showRun(dataDir: string, run: RunStatus): void {
  const children = Map.groupBy(run.steps, ({ parent }) => parent);
  const rows = [["STEP", "TYPE", "STATUS", "ATTEMPTS", "TIME", ""]];
  function addRows(steps: StepStatus[], indent: string): void {
    for (const step of steps) {
      const { id, type, status, attempts, elapsed_ms, items } = step;
      const own = children.get(id) ?? [];
      const time = elapsed_ms > 0 ? duration(elapsed_ms) : "";
      const remarks = remarksOn(dataDir, run, step, own);
      const tries = items === undefined && type !== "group" ? String(attempts) : "";
      rows.push([indent + id, type, status, tries, time, remarks]);
      addRows(items === undefined ? own : itemsWorthShowing(own), `${indent}  `);
    }
  }
  addRows(children.get(undefined) ?? [], "");
  print(table(rows));
  [summary(run), ...nextSteps(dataDir, run)].forEach(print);
}

/** Of a long fan-out, only the items that are under way or need a look. `--json` has them all. */
function itemsWorthShowing(items: StepStatus[]): StepStatus[] {
  if (items.length <= MAX_ITEMS_SHOWN) return items;
  return items.filter(({ status }) => !["succeeded", "skipped", "pending"].includes(status))
    .slice(0, MAX_ITEMS_SHOWN);
}

function remarksOn(dataDir: string, run: RunStatus, step: StepStatus, own: StepStatus[]): string {
  const { id, attempts, max_rounds, items, question, attention, socket, reused_from } = step;
  const tally = [...Map.groupBy(own, ({ status }) => status)]
    .map(([status, { length }]) => `, ${length} ${status}`);
  return [
    max_rounds && attempts > 0 && `round ${attempts} of ${max_rounds}`,
    items !== undefined && count(items, "item") + tally.join(""),
    reused_from && `reused from ${reused_from}`,
    step.human_intervention && "human intervention",
    question && `asks: ${question.question}`,
    attention && `needs attention: ${attention}`,
    step.held,
    socket && commandLine(dataDir, "attach", `${run.run_id}/${id}`),
  ].filter(Boolean).join("; ");
}

/** Such as `, waiting for a person at approve`. */
function waitingFor(steps: StepStatus[]): string {
  const [first, ...others] = steps.filter(({ question, attention }) => question ?? attention);
  const more = others.length > 0 ? ` and ${others.length} more` : "";
  return first ? `, waiting for a person at ${first.id}${more}` : "";
}

function showRuns(dataDir: string, runs: RunStatus[]): void {
  if (runs.length === 0) return note(`no runs in ${dataDir}; start one with 'relaykit flows run'`);
  const rows = runs.map(({ run_id, status, steps, started_at_ms, name, file }) => [
    run_id,
    statusText(status) + waitingFor(steps) +
    (steps.some((step) => step.human_intervention) ? ", human intervention" : ""),
    `${steps.filter((step) => step.status === "succeeded").length}/${steps.length}`,
    `${duration(Date.now() - started_at_ms)} ago`,
    name ?? file,
  ]);
  print(table([["RUN", "STATUS", "STEPS", "STARTED", "FLOW"], ...rows]));
}

/** One unreadable journal does not hide the other runs. */
async function readAll(dataDir: string): Promise<RunStatus[]> {
  const runs: RunStatus[] = [];
  for (const id of listRuns(dataDir)) {
    try {
      runs.push(await readStatus(dataDir, id));
    } catch (error) {
      warn(messageOf(error).replace(/^REFUSED \S+ /, ""));
    }
  }
  return runs.sort((a, b) => a.started_at_ms - b.started_at_ms);
}

export default defineCommand({
  operands: ["[RUN]"],
  details:
    "Without RUN, lists every run. Human influence is shown, and is never a reason to refuse.",
  flags: JSON_FLAG,
  examples: ["relaykit flows status", "relaykit flows status demo --json"],
  run: ({ operands: [id], flags, dataDir }) =>
    unlessRefused(async () => {
      const found = id === undefined ? await readAll(dataDir) : await readStatus(dataDir, id);
      if (flags.json) printJson(found);
      else if (Array.isArray(found)) showRuns(dataDir, found);
      else showRun(dataDir, found);
      return 0;
    }),
});
