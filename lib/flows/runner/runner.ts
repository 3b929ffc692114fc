/** Drives a run to its end: journals each move, then makes it. */
import { noteRunDirectory } from "../../tasks/users.ts";
import { Bell, onAbort, yieldToEventLoop } from "../../wait.ts";
import { runAttempt } from "../steps/attempt.ts";
import { controlEntry } from "../steps/control.ts";
import { type Approval, type Draft, WHOLE_RUN } from "../journal/entries.ts";
import type { Attempt } from "../steps/execution.ts";
import { hasEnded } from "../journal/run_state.ts";
import { journalEvent } from "../views/replay.ts";
import { RunFiles } from "../steps/files.ts";
import { tryReuse } from "../steps/reuse.ts";
import { standingsOf } from "../steps/same_files.ts";
import type { RunEvent } from "../views/types.ts";
import type { StoredRun } from "../journal/stored_run.ts";
import { dispositionOf, nextMove } from "../journal/schedule.ts";
import type { StepState } from "../journal/step_state.ts";

/** How a run is driven. */
export interface RunnerOptions {
  /** The most steps that run at once. */
  capacity: number;
  /** Aborting it, with an `Interruption` as the reason, stops the steps and leaves the run resumable. */
  stop: AbortSignal;
  /** An earlier run, whose finished steps are taken over where they are unchanged. */
  reused?: StoredRun;
  /** Whether a step may wait for a person. */
  isInteractive: boolean;
  report(event: RunEvent): void;
}

/** Adopts the attempts that are open, and runs until nothing more can. */
export async function driveRun(
  run: StoredRun,
  options: RunnerOptions,
): Promise<void> {
  const { state } = run;
  const { capacity, stop, isInteractive, reused: old, report } = options;
  const bell = new Bell();
  // Attempts see the interruption only once it is journaled.
  const interruption = new AbortController();
  const attempts = new Set<Promise<void>>();
  const errors: unknown[] = [];
  const record = (draft: Draft): void => report(journalEvent(run, run.record(draft)));
  await using files = new RunFiles(run);

  function follow(step: StepState, adopted: boolean): void {
    const subject = { step_id: step.step.id, attempt: step.attempt };
    const recordApproval = (payload: Approval): void =>
      record({ entry_type: "step.approval", ...subject, payload });
    const context = {
      run,
      files,
      adopted,
      isInteractive,
      stop: interruption.signal,
      report,
      recordApproval,
    };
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
  using ending = new DisposableStack();
  noteRunDirectory(run.dir, state.cwd);
  ending.defer(() => hasEnded(state) && noteRunDirectory(run.dir));
  const reuse = old && { old, standings: await standingsOf(run, old, files) };
  for (const step of [...state.running, ...state.asking]) {
    const { phase, attempt } = step;
    const sinceMs = "sinceMs" in phase ? phase.sinceMs : 0;
    report({ type: "adopted", step: step.step.id, attempt, sinceMs });
    follow(step, true);
  }
  while (true) {
    // The journal cannot be written. The steps run on, as after a crash, for a resume to adopt.
    if (errors.length > 0) throw errors[0];
    if (stop.aborted && !interruption.signal.aborted && !hasEnded(state)) {
      record({ entry_type: "run.interrupted", ...WHOLE_RUN, payload: stop.reason });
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
    const control = controlEntry(run, step);
    const { entry: shortcut = control, why } = !control && reuse ? tryReuse(run, reuse, step) : {};
    record(shortcut ?? started(step, why));
    // Thousands of steps may be skipped or reused in a row, and a signal must still be heard.
    if (shortcut) await yieldToEventLoop();
    else follow(step, false);
  }
}

function started({ step, attempt }: StepState, not_reused: string | undefined): Draft {
  const session_id = step.type === "agent" ? crypto.randomUUID() : undefined;
  const payload = { session_id, not_reused };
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
