/** A runner's whole life, whether it is this process or one of its own: take the run, drive it, tell. */
import { Failure, messageOf } from "../../failure.ts";
import { type Actor, whyNotSteering } from "../../protocol/actor.ts";
import { hasRules } from "../../protocol/allowance.ts";
import { planOf } from "../file/plan.ts";
import type { Flow } from "../file/spec.ts";
import { onAbort } from "../../wait.ts";
import { Refusal } from "../file/fault.ts";
import type { Draft, Interruption, Spawn } from "../journal/entries.ts";
import { hasEnded } from "../journal/run_state.ts";
import { StoredRun } from "../journal/stored_run.ts";
import type { Attendant } from "../runs.ts";
import { journalEvent } from "../views/replay.ts";
import type { RunEvent } from "../views/types.ts";
import { reuseWords } from "../views/ways_on.ts";
import { onCancel } from "./cancel.ts";
import { announceEnd, announceFault, Listing, watchAsPerson } from "./news.ts";
import { resumeEntries, type Resumption } from "./resume.ts";
import { driveRun } from "./runner.ts";
import { changesSinceLastAttempt } from "../steps/same_files.ts";
import { restoreFiles } from "../steps/rerun.ts";
import { checkoutOf } from "../../git/branch.ts";
import { commandLine } from "../../client/command_line.ts";

export const MAX_CAPACITY = 256;

/** A new run, or what a person has decided about one that exists. */
export type Task =
  | { spawn: Spawn }
  | { resume: Resumption };

/** All that a runner needs to know. It can be written as JSON. */
export interface Order {
  readonly dataDir: string;
  readonly id: string;
  readonly task: Task;
  /** Who starts or resumes the run. */
  readonly from: Actor;
  readonly capacity: number;
  readonly nonInteractive?: boolean;
}

/** Resolves once the run is this process's and is under way, or throws why it cannot be. */
export async function carryOut(
  order: Order,
  attendant: Attendant,
  warn: (message: string) => void,
): Promise<{ done: Promise<void> }> {
  const { dataDir, id, task } = order;
  if ("spawn" in task) refuseRulesOfAgent(task.spawn.flow, order.from);
  using held = new DisposableStack();
  const run = held.use(
    "spawn" in task
      ? await StoredRun.create(dataDir, id, task.spawn)
      : await StoredRun.take(dataDir, id),
  );
  const stop = new AbortController();
  const interrupt = (interruption: Interruption): void => stop.abort(interruption);
  held.use(onCancel(run.dir, (cancelled_by) => interrupt({ cancelled_by })));
  held.use(onAbort(attendant.signal, () => {
    const reason: unknown = attendant.signal?.reason;
    interrupt({ signal: typeof reason === "string" ? reason : "abort" });
  }));

  let opening: Draft[] = [];
  if ("resume" in task) {
    refuseRulesOfAgent(run.state.flow, order.from);
    opening = resumeEntries(run, { ...task.resume, from: order.from });
    await warnOfEdit(run, warn);
  } else for (const entry of run.entries()) attendant.report(journalEvent(run, entry), id);
  const hasWork = !hasEnded(run.state) || opening.length > 1;
  const reused = hasWork ? held.use(openReused(run, warn)) : undefined;
  if (hasWork) (await restoreFiles(run)).forEach(warn);
  if (hasWork && "resume" in task) await warnOfChangedFiles(run, warn);
  if (attendant.isWatched) held.use(watchAsPerson(run.dir));
  // These come first, so that whoever asks once this has returned finds the run under way.
  for (const draft of opening) attendant.report(journalEvent(run, run.record(draft)), id);

  async function drive(kept: DisposableStack): Promise<void> {
    using _held = kept;
    using listing = new Listing(run);
    const report = (event: RunEvent): void => {
      if (event.type === "entry") listing.update();
      attendant.report(event, id);
    };
    const note = (message: string): void => report({ type: "note", message });
    const { capacity, nonInteractive } = order;
    try {
      await driveRun(run, {
        capacity,
        isInteractive: !nonInteractive,
        stop: stop.signal,
        reused,
        report,
      });
    } catch (error) {
      await announceFault(run, messageOf(error), note);
      throw error;
    }
    if (hasWork) await announceEnd(run, note);
  }
  return { done: drive(held.move()) };
}

/** A rule answers requests in the user's name, which no agent may do, also not by way of a flow. */
function refuseRulesOfAgent(flow: Flow, from: Actor): void {
  const forbidden = whyNotSteering(from);
  const ruled = forbidden &&
    planOf(flow.steps).all.find(({ step }) => step.type === "agent" && hasRules(step));
  if (!ruled) return;
  const message = `step "${ruled.step.id}" has "allowRun" or "allowEdit", but ${forbidden}`;
  throw new Failure(message, "failed", "agent-cannot-answer");
}

async function warnOfEdit(run: StoredRun, warn: (message: string) => void): Promise<void> {
  const { file, flow } = run.state;
  const { wasEdited } = await import("../file/check.ts");
  if (!await wasEdited(file, flow)) return;
  const command = commandLine(
    { dataDir: run.dataDir },
    ...reuseWords({ run_id: run.id, file }),
  );
  warn(
    `${file} has been edited, but a run keeps the flow that it began with; to use the edit: ${command}`,
  );
}

/** A resume repeats no step, since mending a file by hand and going on is what it is for. */
async function warnOfChangedFiles(run: StoredRun, warn: (message: string) => void): Promise<void> {
  const hasResults = run.state.steps.values().some(({ phase }) => phase.is === "succeeded");
  const changed = hasResults && await changesSinceLastAttempt(run);
  if (!changed) return;
  const words = reuseWords({ run_id: run.id, file: run.state.file });
  warn(
    `files have changed since the run stopped (${changed}), and its finished steps have not seen ` +
      `that; to run them again: ${commandLine({ dataDir: run.dataDir }, ...words)}`,
  );
}

/** The run that `run` takes finished steps from. If that is gone, they are run instead. */
function openReused(run: StoredRun, warn: (message: string) => void): StoredRun | undefined {
  const { reuse, cwd } = run.state;
  if (reuse === undefined) return undefined;
  if (!checkoutOf(cwd)) {
    warn(
      `${cwd} is in no Git repository, so a step is reused even if the files there have changed`,
    );
  }
  try {
    return StoredRun.read(run.dataDir, reuse);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    warn(`run "${reuse}" can no longer be read, so no more of its steps are reused`);
  }
}
