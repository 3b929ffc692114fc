/** Phrases that the `flows` commands share. */
import { styleText } from "node:util";
import type { RunStatus } from "../../lib/flows/status.ts";
import { resolveDataDir } from "../../lib/store/layout.ts";
import { printable, shellQuote } from "../../lib/terminal/printable.ts";

/** A hint names at most this many steps of a fan-out. */
const MAX_NAMED = 10;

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

/** The command that runs the file again as it is now, and keeps what a run has finished. */
export function reuseCommand(dataDir: string, run: Pick<RunStatus, "run_id" | "file">): string {
  return commandLine(dataDir, "flows", "run", run.file, "--reuse", run.run_id);
}

/** The command that answers the human step `name`, and its choices. Pasted as it is, it chooses none. */
export function answerCommand(dataDir: string, name: string, choices: string[]): string {
  return `${commandLine(dataDir, "answer", name, "CHOICE")}  # ${printable(choices.join(", "))}`;
}

/** A run's status in words. */
export function statusText(status: RunStatus["status"]): string {
  return status === "budget_exceeded" ? "exceeded its budget" : status;
}

/** Such as `run demo failed: 2 steps succeeded, 1 step failed, 3 steps pending`. */
export function summary({ run_id, status, steps }: RunStatus): string {
  const tally = [...Map.groupBy(steps, (step) => step.status)]
    .map(([state, { length }]) => `${count(length, "step")} ${state}`);
  return `run ${run_id} ${statusText(status)}: ${tally.join(", ")}`;
}

/** The commands that make sense for a run in this state. */
export function nextSteps(dataDir: string, run: RunStatus): string[] {
  const { run_id, status, steps, worktrees } = run;
  const allow = steps.some((step) => step.human_intervention) ? ["--allow-human-influenced"] : [];
  const flows = (verb: string, ...flags: string[]): string =>
    commandLine(dataDir, "flows", verb, run_id, ...flags, ...allow);
  const decide = (decision: string): string =>
    flows("resume", ...undecided(run).flatMap((id) => ["--decide", `${id}=${decision}`]));
  const answers = steps.filter((step) => step.question).slice(0, MAX_NAMED)
    .map(({ id, question }) => answerCommand(dataDir, `${run_id}/${id}`, question!.choices));
  const outputs = ["outputs", flows("replay")];
  const hints = {
    running: () => [],
    interrupted: () => [["continue", flows("resume")]],
    parked: () => [["rerun", decide("rerun")], ["or skip", decide("skip")]],
    failed: () => [outputs, ["rerun", decide("rerun")], ["or edit", reuseCommand(dataDir, run)]],
    declined: () => [outputs, ["rerun", decide("rerun")]],
    budget_exceeded: () => [outputs, ["raise it", reuseCommand(dataDir, run)]],
    succeeded: () => [outputs],
  }[status]();
  return [
    ...answers.map((command) => ["answer", command]),
    ...worktrees ? [["worktree", printable(worktrees)]] : [],
    ...hints,
  ].map(([label, text]) => `    ${`${label}:`.padEnd(9)} ${text}`);
}

/** The steps that hold the run up. When there are many, the outermost steps around them stand in. */
function undecided({ status, steps }: RunStatus): string[] {
  const subjects = steps.filter((step) => step.needs_decision && step.status === status);
  if (subjects.length <= MAX_NAMED) return subjects.map(({ id }) => id);
  const parents = new Map(steps.map(({ id, parent }) => [id, parent]));
  const outermost = (id: string): string => parents.get(id) ? outermost(parents.get(id)!) : id;
  return [...new Set(subjects.map(({ id }) => outermost(id)))];
}
