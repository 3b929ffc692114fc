/**
 * Cancels a run. Only its runner may write the journal, so a live one is asked by a file. Then, or if
 * there is none, whoever cancels takes the run and ends what is left.
 */
import { join } from "node:path";
import * as z from "../../deps/zod.ts";
import { Failure } from "../../failure.ts";
import { exists } from "../../files.ts";
import { type Actor, describeActor } from "../../protocol/events.ts";
import { subdirectories } from "../../store/layout.ts";
import { signalHost } from "../../store/lock.ts";
import { withdrawRunCard } from "../../store/run_cards.ts";
import { discard, type Format, readStored, writeStored } from "../../store/stored.ts";
import { pause } from "../../wait.ts";
import { Refusal } from "../file/fault.ts";
import { hasEnded } from "../journal/run_state.ts";
import { existingJournal, hasRunner, runDir, StoredRun } from "../journal/stored_run.ts";
import { Job } from "../steps/job.ts";
import { driveRun } from "./runner.ts";

const POLL_MS = 100;
/** Each process gets a few seconds to leave, and a checkpoint of a large checkout may follow. */
const RUNNER_LEAVES_MS = 120_000;
const REQUEST: Format<{ by: string }> = {
  what: "request to cancel",
  version: 1,
  schema: z.object({ by: z.string() }),
};

function requestPath(dir: string): string {
  return join(dir, "cancel.json");
}

/** For the runner of the run in `dir`: calls `listener` with whoever asks to cancel it from now on. */
export function onCancel(dir: string, listener: (by: string) => void): Disposable {
  discard(requestPath(dir));
  const timer = setInterval(() => {
    try {
      const request = readStored(requestPath(dir), REQUEST);
      if (request) listener(request.by);
    } catch {
      discard(requestPath(dir)); // Whoever still wants it writes it again.
    }
  }, POLL_MS);
  return { [Symbol.dispose]: () => clearInterval(timer) };
}

/** Resolves once no process of the run is left. One that has ended gets nothing in its journal. */
export async function cancelRun(dataDir: string, id: string, from: Actor): Promise<void> {
  const cancelled_by = describeActor(from);
  using run = await takeFromRunner(dataDir, id, cancelled_by);
  discard(requestPath(run.dir));
  const { status, interruption, running, asking } = run.state;
  const isCancelled = status === "interrupted" && interruption?.cancelled_by !== undefined;
  if (!hasEnded(run.state) && (!isCancelled || running.size + asking.size > 0)) {
    const stop = AbortSignal.abort({ cancelled_by });
    await driveRun(run, { capacity: 1, isInteractive: true, stop, report: () => {} });
  }
  withdrawRunCard(dataDir, id);
  await Promise.all(liveJobs(run).map((job) => job.sweep()));
}

async function takeFromRunner(dataDir: string, id: string, by: string): Promise<StoredRun> {
  existingJournal(dataDir, id);
  const dir = runDir(dataDir, id);
  const deadline = performance.now() + RUNNER_LEAVES_MS;
  for (; performance.now() < deadline; await pause(POLL_MS)) {
    if (hasRunner(dataDir, id)) {
      if (!exists(requestPath(dir))) writeStored(requestPath(dir), REQUEST, { by });
      signalHost(dir, "SIGCONT"); // Ctrl+Z may have stopped it.
      continue;
    }
    try {
      return await StoredRun.take(dataDir, id);
    } catch (error) {
      if (!(error instanceof Refusal && error.refused === "run_in_progress")) throw error;
    }
  }
  throw new Failure(`the runner of "${id}" has not stopped; kill it, and cancel again`);
}

/** What commands and gates have left in the background, as one that succeeds may. */
function liveJobs(run: StoredRun): Job[] {
  return [...run.state.steps.keys()].flatMap((step) =>
    subdirectories(run.stepDir(step)).filter((name) => name.startsWith("attempt-"))
      .map((name) => join(run.stepDir(step), name))
  ).flatMap((dir) => [new Job(dir), new Job(join(dir, "gate"))]).filter((job) => job.alive);
}
