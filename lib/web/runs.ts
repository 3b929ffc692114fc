/** Flow runs as the API shows them. Nothing is written. */
import { statSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../failure.ts";
import { conditionText } from "../flows/file/drawing.ts";
import type { Completion } from "../flows/journal/entries.ts";
import { listRuns, runDir, StoredRun } from "../flows/journal/stored_run.ts";
import { type Step, verificationOf } from "../flows/file/spec.ts";
import type { Verification } from "../flows/file/spec_gates.ts";
import { type RunStatus, statusOf, type StepStatus } from "../flows/status.ts";
import { refusal } from "./guards.ts";
import { pause } from "../wait.ts";
import type { RunSummary } from "./schemas.ts";

/** A step as a node of its run's graph. */
export interface StepNode extends StepStatus {
  needs: string[];
  gate?: string;
}

/** What `flows status RUN --json` prints, with the graph's edges. */
export interface RunGraph extends RunStatus {
  steps: StepNode[];
}

/** What a step is to do, and how its latest attempt ended. */
export interface StepDetail {
  id: string;
  task?: string;
  when?: string;
  gate?: Verification;
  result?: Completion;
}

export async function readRun(dataDir: string, id: string): Promise<RunGraph> {
  using run = StoredRun.read(dataDir, id);
  const status = await statusOf(run);
  const steps = status.steps.map((each): StepNode => {
    const { step, declared, round, index } = run.state.steps.get(each.id)!;
    // What an item waits for, its fan-out has waited for.
    const needed = index === undefined ? [...declared.needs.keys()] : [];
    const needs = needed.flatMap((other) => round.steps.get(other)?.step.id ?? []);
    return { ...each, needs, gate: gateOf(step)?.type };
  });
  return { ...status, steps };
}

export function readStep(dataDir: string, runId: string, id: string): StepDetail {
  using run = StoredRun.read(dataDir, runId);
  const state = run.state.steps.get(id);
  if (!state) throw refusal(404, `run "${runId}" has no step "${id}"`);
  const { step } = state;
  const when = step.when && conditionText(step.when);
  return { id, task: taskOf(step), when, gate: gateOf(step), result: run.resultOf(state) };
}

function gateOf(step: Step): Verification | undefined {
  if (step.type !== "deterministic" && step.type !== "llm" && step.type !== "agent") return;
  const gate = verificationOf(step);
  return gate.type === "exit_code" ? undefined : gate;
}

function taskOf(step: Step): string | undefined {
  switch (step.type) {
    case "deterministic":
      return step.command;
    case "llm":
      return step.prompt;
    case "agent":
      return step.instruction;
    case "human":
      return step.question;
    case "loop":
      return `Repeat until ${conditionText(step.until)}`;
    default:
      return undefined;
  }
}

/** Lists runs, newest first. The journal of a run that is not running is read again only if it changes. */
export class RunList {
  #known = new Map<string, { stamp: string; summary: RunSummary }>();

  constructor(private readonly dataDir: string) {}

  async read(): Promise<RunSummary[]> {
    const found = new Map<string, { stamp: string; summary: RunSummary }>();
    for (const id of listRuns(this.dataDir)) {
      const stamp = this.#stampOf(id);
      const known = this.#known.get(id);
      const isCurrent = known?.stamp === stamp && known.summary.status !== "running";
      found.set(id, isCurrent ? known : { stamp, summary: await this.#summarise(id) });
      // Reading many journals must not hold up other calls.
      if (!isCurrent) await pause(0);
    }
    this.#known = found;
    return Array.from(found.values(), ({ summary }) => summary)
      .sort((a, b) => b.started_at_ms - a.started_at_ms);
  }

  #stampOf(id: string): string {
    return ["journal.sqlite", "journal.sqlite-wal"].map((name) => {
      const file = statSync(join(runDir(this.dataDir, id), name), { throwIfNoEntry: false });
      return file?.size ? `${file.size} ${file.mtimeMs}` : "";
    }).join();
  }

  /** One unreadable journal does not hide the other runs. */
  async #summarise(id: string): Promise<RunSummary> {
    try {
      using run = StoredRun.read(this.dataDir, id);
      const { name, status, started_at_ms, steps } = await statusOf(run);
      return {
        run_id: id,
        name,
        status,
        started_at_ms,
        steps: steps.length,
        succeeded: steps.filter((step) => step.status === "succeeded").length,
        human_intervention: steps.some((step) => step.human_intervention),
      };
    } catch (error) {
      const nothing = { started_at_ms: 0, steps: 0, succeeded: 0, human_intervention: false };
      return { run_id: id, status: "unreadable", ...nothing, error: messageOf(error) };
    }
  }
}
