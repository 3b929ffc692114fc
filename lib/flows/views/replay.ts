/** Reads a run's history back. Nothing is executed or written. */
import { Failure } from "../../failure.ts";
import { conditionText } from "../file/drawing.ts";
import type { Entry } from "../journal/entries.ts";
import { stepOf } from "../journal/run_state.ts";
import type { StoredRun } from "../journal/stored_run.ts";
import { influenceRefusal, isInfluenced } from "../steps/influence.ts";
import { endedAttempt, itemName, stepNamed } from "./step_detail.ts";
import type { JournalEvent } from "./types.ts";

/** What part of a history is wanted. */
export interface ReplayOptions {
  /** Begin after the entry that has this `seq`. */
  readonly after?: number;
  /** End with the last entry of this step. */
  readonly at?: string;
  /** Go on past a step that a person could type into. Without this, reaching one throws. */
  readonly allowHumanInfluenced?: boolean;
}

/** The entries of `run`. Throws a refusal on reaching a step that a person could influence. */
export function* replay(run: StoredRun, options: ReplayOptions): Generator<JournalEvent> {
  const { after = 0, at, allowHumanInfluenced } = options;
  // A live runner may have added entries since the state was folded.
  const lastSeq = at === undefined ? run.state.seq : lastSeqOf(run, at);
  for (const entry of run.entries()) {
    if (entry.seq > lastSeq) return;
    if (entry.seq <= after) continue;
    const step = entry.step_id;
    if (step !== null && !allowHumanInfluenced && isInfluenced(run, stepOf(run.state, step))) {
      throw influenceRefusal(run, step);
    }
    yield journalEvent(run, entry);
  }
}

/** `entry`, which the state of `run` has taken in, with what goes with it. */
export function journalEvent(run: StoredRun, entry: Entry): JournalEvent {
  if (entry.step_id === null) return { type: "entry", entry };
  const state = stepOf(run.state, entry.step_id);
  const { id, type, when } = state.step;
  const step = { id, type, item: itemName(run, state), when: when && conditionText(when) };
  if (entry.entry_type === "step.attempt.started" && entry.payload.session_id) {
    return { type: "entry", entry, step, recording: run.recordingPath(id, entry.attempt) };
  }
  if (entry.entry_type !== "step.completed") return { type: "entry", entry, step };
  const elapsed_ms = state.history.findLast(({ seq }) => seq === entry.seq)!.tookMs;
  const attempt = endedAttempt(run, state.step, entry.attempt, run.completion(entry));
  return { type: "entry", entry, step, ended: { ...attempt, elapsed_ms } };
}

function lastSeqOf(run: StoredRun, step: string): number {
  stepNamed(run, step);
  const last = run.entries().reduce((seq, entry) => entry.step_id === step ? entry.seq : seq, 0);
  if (last === 0) throw new Failure(`step "${step}" never started; leave out --at`, "usage");
  return Math.min(last, run.state.seq);
}
