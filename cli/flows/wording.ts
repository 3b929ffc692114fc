/** Phrases that the `flows` commands share. */
import { styleText } from "node:util";
import type { RunStatus, StepStatus } from "../../lib/flows/views/types.ts";
import {
  allowFlags,
  MAX_NAMED,
  statusText,
  stepLabel,
  stepWord,
  stoppedBy,
  waysOn,
} from "../../lib/flows/views/ways_on.ts";
import { resolveDataDir } from "../../lib/store/layout.ts";
import { printable, shellQuote } from "../../lib/terminal/printable.ts";

/** `1 step`, `2 steps`. */
export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** `0.4s`, `3m07s`, `2h05m`. */
export function duration(ms: number): string {
  const seconds = Math.max(0, ms) / 1000;
  if (seconds < 60) return `${seconds.toFixed(1)}s`;
  const [amount, large, small] = seconds < 3600 ? [seconds, "m", "s"] : [seconds / 60, "h", "m"];
  const rest = String(Math.floor(amount % 60)).padStart(2, "0");
  return `${Math.floor(amount / 60)}${large}${rest}${small}`;
}

/** `text` in colour, if stdout shows colour. */
export function paint(colour: "green" | "red" | "yellow", text: string): string {
  return Deno.stdout.isTerminal() && !Deno.noColor ? styleText(colour, text) : text;
}

/** A relaykit command to paste into a shell, which names the data directory if it must. */
export function commandLine(dataDir: string, ...words: string[]): string {
  const isDefault = Deno.env.get("HOME") && dataDir === resolveDataDir();
  const all = ["relaykit", ...words, ...isDefault ? [] : ["--data-dir", dataDir]];
  return printable(all.map(shellQuote).join(" "));
}

/** The command that answers the human step `name`, and its choices. Pasted as it is, it chooses none. */
export function answerCommand(dataDir: string, name: string, choices: string[]): string {
  return `${commandLine(dataDir, "answer", name, "CHOICE")}  # ${printable(choices.join(", "))}`;
}

/** Such as `run demo failed: 2 steps succeeded, 1 step failed, 3 steps pending`. */
function summary({ run_id, status, cancelled_by, steps }: RunStatus): string {
  const wordOf = (step: StepStatus): string =>
    stepWord(step) === step.status ? step.status : "exited non-zero";
  const tally = [...Map.groupBy(steps, wordOf)]
    .map(([state, { length }]) => `${count(length, "step")} ${state}`);
  const by = cancelled_by ? ` by ${cancelled_by}` : "";
  return printable(`run ${run_id} ${statusText(status)}${by}: ${tally.join(", ")}`);
}

/** Where a run stands, why, and the commands that make sense now. */
export function lastWords(dataDir: string, run: RunStatus): string[] {
  const { run_id, status, steps, worktrees } = run;
  const causes = stoppedBy(run).slice(0, MAX_NAMED)
    .map((step) => ["why", printable(`${stepLabel(step)}: ${step.reason ?? step.status}`)]);
  const answers = steps.filter((step) => step.question).slice(0, MAX_NAMED)
    .map(({ id, question }) => answerCommand(dataDir, `${run_id}/${id}`, question!.choices));
  const hasEnded = ["succeeded", "failed", "declined", "budget_exceeded"].includes(status);
  const replay = commandLine(dataDir, "flows", "replay", run_id, ...allowFlags(run));
  const hints = [
    ...causes,
    ...answers.map((command) => ["answer", command]),
    ...worktrees ? [["worktree", printable(worktrees)]] : [],
    ...hasEnded ? [["outputs", replay]] : [],
    ...waysOn(run).map(({ label, words }) => [label, commandLine(dataDir, ...words)]),
  ];
  return [summary(run), ...hints.map(([label, text]) => `    ${`${label}:`.padEnd(9)} ${text}`)];
}
