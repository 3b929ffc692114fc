import type { RunStatus, RunSummary, StepStatus } from "../../lib/flows/views/types.ts";
import { statusText, stepLabel, stepWord } from "../../lib/flows/views/ways_on.ts";
import { defineCommand, JSON_FLAG } from "../command.ts";
import { note, print, printJson, table, warn } from "../print.ts";
import { runsIn } from "./open.ts";
import { unlessRefused } from "./refusal.ts";
import { commandLine, count, duration, lastWords } from "./wording.ts";

const MAX_ITEMS_SHOWN = 20;

function showRun(dataDir: string, run: RunStatus): void {
  const children = Map.groupBy(run.steps, ({ parent }) => parent);
  const rows = [["STEP", "TYPE", "STATUS", "ATTEMPTS", "TIME", ""]];
  function addRows(steps: StepStatus[], indent: string): void {
    for (const step of steps) {
      const { id, type, attempts, elapsed_ms, items } = step;
      const own = children.get(id) ?? [];
      const time = elapsed_ms > 0 ? duration(elapsed_ms) : "";
      const remarks = remarksOn(dataDir, run, step, own);
      const tries = items === undefined && type !== "group" ? String(attempts) : "";
      rows.push([indent + stepLabel(step), type, stepWord(step), tries, time, remarks]);
      for (const { attempt, result, elapsed_ms, reason } of earlierAttempts(step)) {
        const word = result === "interrupted" ? result : result === "unknown" ? "lost" : "failed";
        rows.push([
          `${indent}  attempt ${attempt}`,
          "",
          word,
          "",
          duration(elapsed_ms),
          reason ?? "",
        ]);
      }
      addRows(items === undefined ? own : itemsWorthShowing(own), `${indent}  `);
    }
  }
  addRows(children.get(undefined) ?? [], "");
  print(table(rows));
  lastWords(dataDir, run).forEach(print);
}

/** The attempts whose result is not the one in the step's own row. */
function earlierAttempts({ status, history }: StepStatus): StepStatus["history"] {
  const isSettled = ["succeeded", "failed", "parked", "declined"].includes(status);
  return isSettled ? history.slice(0, -1) : history;
}

/** Of a long fan-out, only the items that are under way or need a look. `--json` has them all. */
function itemsWorthShowing(items: StepStatus[]): StepStatus[] {
  if (items.length <= MAX_ITEMS_SHOWN) return items;
  return items.filter((item) => !["succeeded", "skipped", "pending"].includes(stepWord(item)))
    .slice(0, MAX_ITEMS_SHOWN);
}

function remarksOn(dataDir: string, run: RunStatus, step: StepStatus, own: StepStatus[]): string {
  const { id, attempts, max_rounds, items, question, attention, socket, reused_from } = step;
  const tally = [...Map.groupBy(own, stepWord)].map(([word, { length }]) => `, ${length} ${word}`);
  return [
    max_rounds && attempts > 0 && `round ${attempts} of ${max_rounds}`,
    items !== undefined && count(items, "item") + tally.join(""),
    reused_from && `reused from ${reused_from}`,
    step.human_intervention && "human intervention",
    step.directory && `worked in ${step.directory}`,
    question && `asks: ${question.question}`,
    attention && `needs attention: ${attention}`,
    step.held,
    socket && commandLine(dataDir, "attach", `${run.run_id}/${id}`),
  ].filter(Boolean).join("; ");
}

/** Such as `, waiting for a person at approve`. */
function waitingFor([first, ...others]: string[]): string {
  const more = others.length > 0 ? ` and ${others.length} more` : "";
  return first ? `, waiting for a person at ${first}${more}` : "";
}

function showRuns(dataDir: string, runs: RunSummary[]): void {
  if (runs.length === 0) return note(`no runs in ${dataDir}; start one with 'relaykit flows run'`);
  const rows = runs.map((run) => [
    run.run_id,
    statusText(run.status) + waitingFor(run.needs_person) +
    (run.human_intervention ? ", human intervention" : ""),
    `${run.succeeded}/${run.steps}`,
    `${duration(Date.now() - run.started_at_ms)} ago`,
    run.name ?? run.file,
  ]);
  print(table([["RUN", "STATUS", "STEPS", "STARTED", "FLOW"], ...rows]));
}

export default defineCommand({
  operands: ["[RUN]"],
  details:
    "Without RUN, lists every run. Human influence is shown, and is never a reason to refuse.",
  flags: JSON_FLAG,
  examples: ["relaykit flows status", "relaykit flows status demo --json"],
  run: ({ operands: [id], flags, dataDir }) =>
    unlessRefused(async () => {
      const runs = await runsIn(dataDir);
      const statusOf = async (id: string): Promise<RunStatus> =>
        await (await runs.open(id)).status();
      if (id !== undefined) {
        if (flags.json) printJson(await statusOf(id));
        else showRun(dataDir, await statusOf(id));
        return 0;
      }
      const listed = (await runs.list()).toReversed();
      for (const { error } of listed) if (error) warn(error);
      const readable = listed.filter(({ error }) => !error);
      if (flags.json) printJson(await Array.fromAsync(readable, ({ run_id }) => statusOf(run_id)));
      else showRuns(dataDir, readable);
      return 0;
    }),
});
