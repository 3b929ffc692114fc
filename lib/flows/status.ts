/** Where a run stands now: what its journal says, and which of its processes are alive. */
import { existsSync } from "node:fs";
import { isInfluenced } from "./steps/influence.ts";
import { Job } from "./steps/job.ts";
import { attentionOf, liveSession } from "./steps/live_session.ts";
import { openQuestion, type Question } from "../store/questions.ts";
import { needsDecision } from "./resume.ts";
import type { StoredRun } from "./journal/stored_run.ts";
import type { RunState } from "./journal/run_state.ts";
import type { Step } from "./file/spec.ts";
import { childrenOf, type Phase, type Round, type StepState } from "./journal/step_state.ts";

/** One step of {@link RunStatus}. */
export interface StepStatus {
  id: string;
  type: Step["type"];
  /**
   * `unsettled`: its process has ended, or its question was answered, with no runner alive to
   * journal that. `waiting`: for a person's answer. `blocked`: by a step inside it.
   */
  status: Exclude<Phase["is"], "open"> | "unsettled" | "waiting" | "blocked";
  /** For a loop, its rounds. */
  attempts: number;
  elapsed_ms: number;
  human_intervention: boolean;
  /** The loop, group or fan-out that it is in. */
  parent?: string;
  /** For a loop, the most rounds that it may have. */
  max_rounds?: number;
  /** For a fan-out, how many items it has. */
  items?: number;
  /** The socket of a live agent. */
  socket?: string;
  /** Why a live agent waits for a person. */
  attention?: string;
  /** What else keeps a live agent's step from going on, such as its driver. */
  held?: string;
  /** What a waiting human step asks. */
  question?: Pick<Question, "request" | "question" | "choices">;
  /** Set if `--decide` can be given for it. */
  needs_decision?: true;
  /** The run from which its result was taken over. */
  reused_from?: string;
}

/** A run, as `flows status --json` prints it. */
export interface RunStatus {
  run_id: string;
  name?: string;
  file: string;
  status: RunState["status"];
  started_at_ms: number;
  /** Each loop, group or fan-out is followed by its own steps. */
  steps: StepStatus[];
  /** The directory that holds its Git worktrees, if it has made any. */
  worktrees?: string;
}

/** The status of `run`. A run whose runner has died is `interrupted`. */
export async function statusOf(run: StoredRun): Promise<RunStatus> {
  const { flow, file, status, startedMs, top } = run.state;
  const { hasRunner } = run;
  const worktrees = run.worktreePath("");
  return {
    run_id: run.id,
    name: flow.name,
    file,
    status: status === "running" && !hasRunner ? "interrupted" : status,
    started_at_ms: startedMs,
    steps: await Array.fromAsync(
      inOrder(top.steps.values()),
      (step) => stepStatus(run, step, hasRunner),
    ),
    worktrees: existsSync(worktrees) ? worktrees : undefined,
  };
}

function* inOrder(steps: Iterable<StepState>): Generator<StepState> {
  for (const step of steps) {
    yield step;
    if (step.fanOut) yield* inOrder(childrenOf(step));
    const rounds: Round[] = [];
    for (let round = step.body; round; round = round.previous) rounds.push(round);
    for (const round of rounds.reverse()) yield* inOrder(round.steps.values());
  }
}

async function stepStatus(
  run: StoredRun,
  state: StepState,
  hasRunner: boolean,
): Promise<StepStatus> {
  const { step, phase, attempt, elapsedMs } = state;
  const { id, type } = step;
  const isLoop = step.type === "loop" && !step.forEach;
  const status: StepStatus = {
    id,
    type,
    status: phase.is !== "open" ? phase.is : state.busy > 0 ? "running" : "blocked",
    attempts: attempt,
    elapsed_ms: elapsedMs,
    human_intervention: isInfluenced(run, state),
    parent: state.parent?.step.id,
    max_rounds: isLoop ? Math.max(step.maxIterations, attempt) : undefined,
    items: state.fanOut?.items.length,
    needs_decision: needsDecision(state) || undefined,
    reused_from: state.reusedFrom,
  };
  if (status.status !== "running" || !("sinceMs" in phase)) return status;
  const live = { ...status, elapsed_ms: elapsedMs + Math.max(0, Date.now() - phase.sinceMs) };
  if (phase.is === "open") return live;
  if (type === "human") {
    const open = openQuestion(run.dataDir, run.sessionName(id));
    if (!open) return hasRunner ? live : { ...status, status: "unsettled" };
    const { request, question, choices } = open;
    return { ...live, status: "waiting", question: { request, question, choices } };
  }
  const info = type === "agent" ? (await liveSession(run, id))?.info : undefined;
  if (info) {
    return {
      ...live,
      socket: info.socket,
      attention: attentionOf(info),
      held: info.agent?.waiting,
    };
  }
  if (hasRunner || new Job(run.attemptDir(id, attempt)).alive) return live;
  return { ...status, status: "unsettled" };
}
