/** Drives a run to its end: journals each move, then makes it. */
import { resolve } from "node:path";
import { Failure } from "../failure.ts";
import { Bell, onAbort } from "../wait.ts";
import { runAttempt } from "./attempt.ts";
import { type Decision, type Draft, WHOLE_RUN } from "./entries.ts";
import type { RunEvent } from "./execution.ts";
import { influenceRefusal, isInfluenced } from "./influence.ts";
import type { Run } from "./run.ts";
import { dispositionOf, nextMove } from "./schedule.ts";
import { stepOf, type StepState } from "./state.ts";

/** How a run is driven. */
export interface RunnerOptions {
  /** The most steps that run at once. */
  capacity: number;
  /** Aborting it stops the running steps and leaves the run resumable. */
  stop: AbortSignal;
  report(event: RunEvent): void;
}

/** What a person allows and decides in resuming a run. */
export interface Resumption {
  allowHumanInfluenced: boolean;
  decisions: ReadonlyMap<string, Decision>;
}

/** The entries that resume `run`. Throws, with nothing written, if it may not be resumed so. */
export function resumeEntries(run: Run, { allowHumanInfluenced, decisions }: Resumption): Draft[] {
  const { state } = run;
  const influenced = [...state.steps.values()].filter((step) => isInfluenced(run, step))
    .map(({ step }) => step.id);
  if (influenced.length > 0 && !allowHumanInfluenced) throw influenceRefusal(run, influenced[0]);

  const decided = [...decisions].map(([step_id, decision]): Draft => {
    const phase = state.steps.get(step_id)?.phase.is ?? "not in the flow";
    if (phase !== "parked" && phase !== "failed") {
      const cause = `--decide is for a parked or failed step, and "${step_id}" is ${phase}`;
      throw new Failure(cause, "usage");
    }
    const { attempt } = stepOf(state, step_id);
    return { entry_type: "step.decided", step_id, attempt, payload: { decision } };
  });
  const ended = state.status === "succeeded" || state.status === "failed";
  if (ended && decided.length === 0 && influenced.length === 0) return [];
  const payload = influenced.length > 0 ? { allow_human_influenced: influenced } : {};
  return [{ entry_type: "run.resumed", ...WHOLE_RUN, payload }, ...decided];
}

/** Journals `opening`, adopts the attempts that are open, and runs until nothing more can. */
export async function driveRun(run: Run, opening: Draft[], options: RunnerOptions): Promise<void> {
  const { state } = run;
  const { capacity, stop, report } = options;
  const bell = new Bell();
  // Attempts see the interruption only once it is journaled.
  const interruption = new AbortController();
  const attempts = new Set<Promise<void>>();
  const errors: unknown[] = [];
  const record = (draft: Draft): void => report({ type: "entry", entry: run.record(draft) });

  function follow(step: StepState, adopted: boolean): void {
    const attempt = complete(run, step, adopted, interruption.signal, report)
      .then((draft) => draft && record(draft))
      .catch((error) => void errors.push(error))
      .finally(() => {
        attempts.delete(attempt);
        bell.ring();
      });
    attempts.add(attempt);
  }

  using _ = onAbort(stop, () => bell.ring());
  opening.forEach(record);
  for (const step of state.running) follow(step, true);
  while (true) {
    // The journal cannot be written. The steps run on, as after a crash, for a resume to adopt.
    if (errors.length > 0) throw errors[0];
    if (stop.aborted && state.status === "running") {
      record({ entry_type: "run.interrupted", ...WHOLE_RUN, payload: {} });
      interruption.abort();
    }
    if (interruption.signal.aborted && attempts.size === 0) return;
    const move = nextMove(state, Date.now(), capacity);
    if (move.do === "end") return move.entry && record(move.entry);
    if (move.do === "start") {
      record(started(move.step));
      follow(move.step, false);
    } else await rung(bell, move.untilMs);
  }
}

function started({ step, attempt }: StepState): Draft {
  const payload = step.type === "agent" ? { session_id: crypto.randomUUID() } : {};
  return { entry_type: "step.attempt.started", step_id: step.id, attempt: attempt + 1, payload };
}

async function complete(
  run: Run,
  state: StepState,
  adopted: boolean,
  stop: AbortSignal,
  report: RunnerOptions["report"],
): Promise<Draft | undefined> {
  const { step, attempt, phase } = state;
  if (phase.is !== "running") return undefined;
  const dir = run.attemptDir(step.id, attempt);
  const cwd = resolve(run.state.cwd, step.type === "agent" && step.cwd || ".");
  const result = await runAttempt({ run, state, phase, dir, cwd, adopted, stop, report });
  if (!result) return undefined;
  const disposition = dispositionOf(state, result.completionReason, Date.now(), Math.random());
  const payload = { ...result, ...disposition };
  return { entry_type: "step.completed", step_id: step.id, attempt, payload };
}

async function rung(bell: Bell, untilMs: number | undefined): Promise<void> {
  if (untilMs === undefined) return await bell.wait();
  const timer = setTimeout(() => bell.ring(), Math.max(0, untilMs - Date.now()));
  await bell.wait();
  clearTimeout(timer);
}
