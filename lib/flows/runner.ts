/** Drives a run to its end: journals each move, then makes it. */
import { noteRunDirectory } from "../tasks/users.ts";
import { Bell, onAbort, yieldToEventLoop } from "../wait.ts";
import { runAttempt } from "./steps/attempt.ts";
import { controlEntry } from "./steps/control.ts";
import { type Approval, type Draft, WHOLE_RUN } from "./journal/entries.ts";
import type { Attempt, RunEvent } from "./steps/execution.ts";
import { reuseEntry } from "./steps/reuse.ts";
import { runDir, type StoredRun } from "./journal/stored_run.ts";
import { dispositionOf, nextMove } from "./journal/schedule.ts";
import type { StepState } from "./journal/step_state.ts";

/** How a run is driven. */
export interface RunnerOptions {
  /** The most steps that run at once. */
  capacity: number;
  /** Aborting it stops the running steps and leaves the run resumable. */
  stop: AbortSignal;
  /** An earlier run, whose finished steps are taken over where they are unchanged. */
  reused?: StoredRun;
  report(event: RunEvent): void;
}

/** Journals `opening`, adopts the attempts that are open, and runs until nothing more can. */
export async function driveRun(
  run: StoredRun,
  opening: Draft[],
  options: RunnerOptions,
): Promise<void> {
  const { state } = run;
  const { capacity, stop, reused, report } = options;
  const bell = new Bell();
  // Attempts see the interruption only once it is journaled.
  const interruption = new AbortController();
  const attempts = new Set<Promise<void>>();
  const errors: unknown[] = [];
  const record = (draft: Draft): void => report({ type: "entry", entry: run.record(draft) });

  function follow(step: StepState, adopted: boolean): void {
    const subject = { step_id: step.step.id, attempt: step.attempt };
    const recordApproval = (payload: Approval): void =>
      record({ entry_type: "step.approval", ...subject, payload });
    const context = { run, adopted, stop: interruption.signal, report, recordApproval };
    const attempt = complete(step, context)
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
  using ending = new DisposableStack();
  const dir = runDir(run.dataDir, run.id);
  noteRunDirectory(dir, state.cwd);
  ending.defer(() => {
    if (!["running", "interrupted", "parked"].includes(state.status)) noteRunDirectory(dir);
  });
  for (const step of [...state.running, ...state.asking]) follow(step, true);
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
    if (move.do === "wait") {
      await rung(bell, move.untilMs);
      continue;
    }
    const { step } = move;
    const shortcut = controlEntry(run, step) ?? (reused && reuseEntry(run, reused, step));
    record(shortcut ?? started(step));
    // Thousands of steps may be skipped or reused in a row, and a signal must still be heard.
    if (shortcut) await yieldToEventLoop();
    else follow(step, false);
  }
}

function started({ step, attempt }: StepState): Draft {
  const payload = step.type === "agent" ? { session_id: crypto.randomUUID() } : {};
  return { entry_type: "step.attempt.started", step_id: step.id, attempt: attempt + 1, payload };
}

async function complete(
  state: StepState,
  context: Omit<Attempt, "state" | "phase" | "dir">,
): Promise<Draft | undefined> {
  const { step, attempt, phase } = state;
  if (phase.is !== "running" || step.type === "loop" || step.type === "group") return undefined;
  const dir = context.run.attemptDir(step.id, attempt);
  const result = await runAttempt({ ...context, state, phase, dir }, step);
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
