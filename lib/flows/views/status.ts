/** Where a run stands now: what its journal says, and which of its processes are alive. */
import { existsSync } from "node:fs";
import { openQuestion } from "../../store/questions.ts";
import type { Completion } from "../journal/entries.ts";
import { childrenOf, needsDecision, type Round, type StepState } from "../journal/step_state.ts";
import type { StoredRun } from "../journal/stored_run.ts";
import { isInfluenced } from "../steps/influence.ts";
import { Job } from "../steps/job.ts";
import { attentionOf, liveSession } from "../steps/live_session.ts";
import { gateOf, itemName } from "./step_detail.ts";
import type { RunStatus, RunSummary, StepStatus } from "./types.ts";

/** The status of `run`. `hasRunner` must have been found before its journal was read. */
export async function statusOf(run: StoredRun, hasRunner: boolean): Promise<RunStatus> {
  const { flow, file, status, startedMs, top } = run.state;
  const interruption = status === "interrupted" ? run.state.interruption : undefined;
  const stopped = interruption?.cancelled_by === undefined ? "interrupted" : "cancelled";
  const isStopped = status === "interrupted" || (status === "running" && !hasRunner);
  const worktrees = run.worktreePath("");
  const steps = await Array.fromAsync(
    inOrder(top.steps.values()),
    (step) => stepStatus(run, step, hasRunner),
  );
  return {
    run_id: run.id,
    name: flow.name,
    file,
    status: isStopped ? stopped : status,
    ...interruption,
    started_at_ms: startedMs,
    needs_person: steps.filter((step) => step.question ?? step.attention).map(({ id }) => id),
    steps,
    worktrees: existsSync(worktrees) ? worktrees : undefined,
  };
}

/** `status` as a row of the list of runs. */
export function summaryOf(run: RunStatus): RunSummary {
  const { run_id, name, file, status, signal, started_at_ms, needs_person, steps } = run;
  return {
    run_id,
    name,
    file,
    status,
    signal,
    started_at_ms,
    needs_person,
    steps: steps.length,
    succeeded: steps.filter((step) => step.status === "succeeded").length,
    human_intervention: steps.some((step) => step.human_intervention),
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

/** What the journal alone says about a step. */
function journaledStatus(run: StoredRun, state: StepState): StepStatus {
  const { step, declared, round, phase, attempt } = state;
  const results = state.history.map(({ seq }) => run.resultAt(seq));
  const history = state.history.map(({ attempt, tookMs }, at) => ({
    attempt,
    result: results[at].completionReason,
    elapsed_ms: tookMs,
    exit_code: step.type === "deterministic" ? exitCodeOf(results[at]) : undefined,
    reason: reasonOf(results[at]),
  }));
  // While a later attempt is under way or to come, an earlier one's result is not the step's.
  const latest = phase.is === "running" || phase.is === "pending" ? undefined : history.at(-1);
  // What an item waits for, its fan-out has waited for.
  const needed = state.index === undefined ? [...declared.needs.keys()] : [];
  const isLoop = step.type === "loop" && !step.forEach;
  return {
    id: step.id,
    type: step.type,
    status: phase.is !== "open" ? phase.is : state.busy > 0 ? "running" : "blocked",
    attempts: attempt,
    elapsed_ms: state.elapsedMs,
    human_intervention: isInfluenced(run, state),
    parent: state.parent?.step.id,
    needs: needed.flatMap((other) => round.steps.get(other)?.step.id ?? []),
    gate: gateOf(step)?.type,
    max_rounds: isLoop ? Math.max(step.maxIterations, attempt) : undefined,
    items: state.fanOut?.items.length,
    item: itemName(run, state),
    exit_code: latest?.exit_code,
    reason: phase.is === "open" ? undefined : latest?.reason,
    history,
    needs_decision: needsDecision(state) || undefined,
    reused_from: state.reusedFrom,
    directory: results.at(-1)?.moved?.to,
  };
}

function exitCodeOf({ output }: Completion): number | undefined {
  return Object(output).exit_code ?? undefined;
}

function reasonOf({ completionReason, detail, output }: Completion): string | undefined {
  if (completionReason === "declined") return `answered "${Object(output).choice}"`;
  return detail?.split("\n", 1)[0].replace(/:$/, "");
}

async function stepStatus(
  run: StoredRun,
  state: StepState,
  hasRunner: boolean,
): Promise<StepStatus> {
  const status = journaledStatus(run, state);
  const { phase, attempt, elapsedMs } = state;
  const { id, type } = status;
  if (status.status !== "running" || !("sinceMs" in phase)) return status;
  const elapsedAt = (ms: number): number => elapsedMs + Math.max(0, ms - phase.sinceMs);
  const live = { ...status, elapsed_ms: elapsedAt(Date.now()) };
  if (phase.is === "open") {
    if (hasRunner) return live;
    return { ...status, status: "interrupted", elapsed_ms: elapsedAt(run.state.updatedMs) };
  }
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
