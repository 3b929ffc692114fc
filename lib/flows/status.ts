/** Where a run stands now: what its journal says, and which of its processes are alive. */
import { join } from "node:path";
import { isHostAlive } from "../store/lock.ts";
import { attentionNeeded } from "./clis.ts";
import { isInfluenced } from "./influence.ts";
import { Job } from "./job.ts";
import type { Run } from "./run.ts";
import type { Step } from "./spec.ts";
import type { Phase, RunState, StepState } from "./state.ts";

/** One step of {@link RunStatus}. */
export interface StepStatus {
  id: string;
  type: Step["type"];
  /** `unsettled`: its process has ended with no runner alive to journal that. */
  status: Phase["is"] | "unsettled";
  attempts: number;
  elapsed_ms: number;
  human_intervention: boolean;
  /** The socket of a live agent. */
  socket?: string;
  /** Why a live agent waits for a person. */
  attention?: string;
}

/** A run, as `flows status --json` prints it. */
export interface RunStatus {
  run_id: string;
  name?: string;
  file: string;
  status: RunState["status"];
  started_at_ms: number;
  steps: StepStatus[];
}

/** The status of `run`. A run whose runner has died is `interrupted`. */
export function statusOf(run: Run): RunStatus {
  const { flow, file, status, startedMs, steps } = run.state;
  const { hasRunner } = run;
  return {
    run_id: run.id,
    name: flow.name,
    file,
    status: status === "running" && !hasRunner ? "interrupted" : status,
    started_at_ms: startedMs,
    steps: Array.from(steps.values(), (step) => stepStatus(run, step, hasRunner)),
  };
}

function stepStatus(run: Run, state: StepState, hasRunner: boolean): StepStatus {
  const { step: { id, type }, phase, attempt, elapsedMs } = state;
  const human_intervention = isInfluenced(run, state);
  const status = {
    id,
    type,
    status: phase.is,
    attempts: attempt,
    elapsed_ms: elapsedMs,
    human_intervention,
  };
  if (phase.is !== "running") return status;
  const dir = run.stepDir(id);
  const live = { ...status, elapsed_ms: elapsedMs + Math.max(0, Date.now() - phase.sinceMs) };
  if (isHostAlive(dir)) {
    return { ...live, socket: join(dir, "pty.sock"), attention: attentionNeeded(dir) };
  }
  if (hasRunner || new Job(run.attemptDir(id, attempt)).alive) return live;
  return { ...status, status: "unsettled" };
}
