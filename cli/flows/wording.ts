/** Phrases that the `flows` commands share. */
import { styleText } from "node:util";
import type { RunStatus } from "../../lib/flows/status.ts";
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

/** Such as `run demo failed: 2 succeeded, 1 failed, 3 pending`. */
export function summary({ run_id, status, steps }: RunStatus): string {
  const tally = [...Map.groupBy(steps, (step) => step.status)]
    .map(([state, { length }]) => `${count(length, "step")} ${state}`);
  return `run ${run_id} ${status}: ${tally.join(", ")}`;
}

/** The commands that make sense for a run in this state. */
export function nextSteps(dataDir: string, { run_id, status, steps }: RunStatus): string[] {
  const allow = steps.some((step) => step.human_intervention) ? ["--allow-human-influenced"] : [];
  const flows = (verb: string, ...flags: string[]): string =>
    commandLine(dataDir, "flows", verb, run_id, ...flags, ...allow);
  const decide = (decision: string): string[] =>
    steps.filter((step) => step.status === status)
      .flatMap(({ id }) => ["--decide", `${id}=${decision}`]);
  const outputs = `    outputs:  ${flows("replay")}`;
  const rerun = (): string => `    rerun:    ${flows("resume", ...decide("rerun"))}`;
  switch (status) {
    case "running":
      return [];
    case "interrupted":
      return [`    continue: ${flows("resume")}`];
    case "parked":
      return [rerun(), `    or skip:  ${flows("resume", ...decide("skip"))}`];
    case "failed":
      return [outputs, rerun()];
    case "succeeded":
      return [outputs];
  }
}
