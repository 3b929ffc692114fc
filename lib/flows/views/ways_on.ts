/** What a person can do about a run, in words that the command line and the page share. */
import type { RunStatus, StepStatus } from "./types.ts";

/** A hint names at most this many steps of a fan-out. */
export const MAX_NAMED = 10;

/** The arguments of a relaykit command, and what it is for. */
export interface WayOn {
  readonly label: string;
  readonly words: readonly string[];
}

/** The commands that let `run` go on. */
export function waysOn(run: RunStatus): WayOn[] {
  const resume = ["flows", "resume", run.run_id];
  const allow = allowFlags(run);
  const decide = (label: string, decision: string): WayOn => {
    const flags = undecided(run).flatMap((id) => ["--decide", `${id}=${decision}`]);
    return { label, words: [...resume, ...flags, ...allow] };
  };
  const reuse = (label: string): WayOn => ({ label, words: reuseWords(run) });
  switch (run.status) {
    case "interrupted":
    case "cancelled":
      return [{ label: "continue", words: [...resume, ...allow] }];
    case "parked":
      return [decide("rerun", "rerun"), decide("or skip", "skip")];
    case "failed":
      return [decide("rerun", "rerun"), decide("or skip", "skip"), reuse("or edit")];
    case "declined":
      return [decide("rerun", "rerun")];
    case "budget_exceeded":
      return [reuse("raise it")];
    default:
      return [];
  }
}

/** What `resume` and `replay` need in order to take `run`. */
export function allowFlags({ steps }: RunStatus): string[] {
  return steps.some((step) => step.human_intervention) ? ["--allow-human-influenced"] : [];
}

/** The command that runs the file again as it is now, and keeps what a run has finished. */
export function reuseWords(run: Pick<RunStatus, "run_id" | "file">): string[] {
  return ["flows", "run", run.file, "--reuse", run.run_id];
}

/** The steps for whose sake the run has stopped. */
export function stoppedBy({ status, steps }: RunStatus): StepStatus[] {
  return steps.filter((step) => step.needs_decision && step.status === status);
}

/** Those steps' ids. When there are many, the outermost steps around them stand in. */
export function undecided(run: RunStatus): string[] {
  const subjects = stoppedBy(run);
  if (subjects.length <= MAX_NAMED) return subjects.map(({ id }) => id);
  const parents = new Map(run.steps.map(({ id, parent }) => [id, parent]));
  const outermost = (id: string): string => parents.get(id) ? outermost(parents.get(id)!) : id;
  return [...new Set(subjects.map(({ id }) => outermost(id)))];
}

/** A step's status in words. A command whose failure was only recorded is not called a success. */
export function stepWord({ status, exit_code }: Pick<StepStatus, "status" | "exit_code">): string {
  return status === "succeeded" && exit_code ? `exited ${exit_code}` : status;
}

/** A run's status in words. */
export function statusText(status: string): string {
  return status === "budget_exceeded" ? "exceeded its budget" : status;
}

/** A step's id and, for an item of a fan-out, which item that is. */
export function stepLabel({ id, item }: Pick<StepStatus, "id" | "item">): string {
  return item === undefined ? id : `${id} (${item})`;
}
