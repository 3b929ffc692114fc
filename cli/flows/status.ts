import { messageOf } from "../../lib/failure.ts";
import { listRuns, Run } from "../../lib/flows/run.ts";
import { type RunStatus, statusOf, type StepStatus } from "../../lib/flows/status.ts";
import { defineCommand, JSON_FLAG } from "../command.ts";
import { note, print, printJson, table, warn } from "../print.ts";
import { unlessRefused } from "./refusal.ts";
import { commandLine, duration, nextSteps, summary } from "./wording.ts";

function readStatus(dataDir: string, id: string): RunStatus {
  using run = Run.read(dataDir, id);
  return statusOf(run);
}

function showRun(dataDir: string, run: RunStatus): void {
  const remarks = ({ id, human_intervention, attention, socket }: StepStatus): string =>
    [
      human_intervention && "human intervention",
      attention && `needs attention: ${attention}`,
      socket && commandLine(dataDir, "attach", `${run.run_id}/${id}`),
    ].filter(Boolean).join("; ");
  const rows = run.steps.map((step) => {
    const time = step.attempts > 0 ? duration(step.elapsed_ms) : "";
    return [step.id, step.type, step.status, String(step.attempts), time, remarks(step)];
  });
  print(table([["STEP", "TYPE", "STATUS", "ATTEMPTS", "TIME", ""], ...rows]));
  [summary(run), ...nextSteps(dataDir, run)].forEach(print);
}

function showRuns(dataDir: string, runs: RunStatus[]): void {
  if (runs.length === 0) return note(`no runs in ${dataDir}; start one with 'relaykit flows run'`);
  const rows = runs.map(({ run_id, status, steps, started_at_ms, name, file }) => [
    run_id,
    status + (steps.some((step) => step.human_intervention) ? ", human intervention" : ""),
    `${steps.filter((step) => step.status === "succeeded").length}/${steps.length}`,
    `${duration(Date.now() - started_at_ms)} ago`,
    name ?? file,
  ]);
  print(table([["RUN", "STATUS", "STEPS", "STARTED", "FLOW"], ...rows]));
}

/** One unreadable journal does not hide the other runs. */
function readAll(dataDir: string): RunStatus[] {
  return listRuns(dataDir).flatMap((id) => {
    try {
      return [readStatus(dataDir, id)];
    } catch (error) {
      warn(messageOf(error).replace(/^REFUSED \S+ /, ""));
      return [];
    }
  }).sort((a, b) => a.started_at_ms - b.started_at_ms);
}

export default defineCommand({
  operands: ["[RUN]"],
  details:
    "Without RUN, lists every run. Human influence is shown, and is never a reason to refuse.",
  flags: JSON_FLAG,
  examples: ["relaykit flows status", "relaykit flows status demo --json"],
  run: ({ operands: [id], flags, dataDir }) =>
    unlessRefused(() => {
      const found = id === undefined ? readAll(dataDir) : readStatus(dataDir, id);
      if (flags.json) printJson(found);
      else if (Array.isArray(found)) showRuns(dataDir, found);
      else showRun(dataDir, found);
      return 0;
    }),
});
