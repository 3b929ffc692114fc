/** Reads a run's history back. Nothing is executed or written. */
import { Failure } from "../failure.ts";
import type { Entry } from "./journal/entries.ts";
import { influenceRefusal, isInfluenced } from "./steps/influence.ts";
import type { StoredRun } from "./journal/stored_run.ts";
import { stepOf } from "./journal/run_state.ts";
import { didYouMean } from "../suggest.ts";

/** What part of a history is wanted. */
export interface ReplayOptions {
  /** End with the last entry of this step. */
  at?: string;
  allowHumanInfluenced: boolean;
}

/** The entries of `run`. Throws a refusal on reaching a step that a person could influence. */
export function* replay(
  run: StoredRun,
  { at, allowHumanInfluenced }: ReplayOptions,
): Generator<Entry> {
  const lastSeq = at === undefined ? Infinity : lastSeqOf(run, at);
  for (const entry of run.entries()) {
    if (entry.seq > lastSeq) return;
    const step = entry.step_id;
    if (step !== null && !allowHumanInfluenced && isInfluenced(run, stepOf(run.state, step))) {
      throw influenceRefusal(run, step);
    }
    yield entry;
  }
}

function lastSeqOf(run: StoredRun, step: string): number {
  if (!run.state.steps.has(step)) {
    const hint = didYouMean(step, [...run.state.steps.keys()]);
    throw new Failure(`run "${run.id}" has no step "${step}"${hint}`, "usage");
  }
  const last = run.entries().reduce((seq, entry) => entry.step_id === step ? entry.seq : seq, 0);
  if (last === 0) throw new Failure(`step "${step}" never started; leave out --at`, "usage");
  return last;
}
