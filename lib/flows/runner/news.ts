/** How a run makes itself known to someone who is not looking at it: in `ls`, and by `notify`. */
import { join } from "node:path";
import { notify } from "../../store/notify.ts";
import { postRunCard, withdrawRunCard } from "../../store/run_cards.ts";
import type { StoredRun } from "../journal/stored_run.ts";
import { statusOf } from "../views/status.ts";
import { statusText, stepLabel, stoppedBy } from "../views/ways_on.ts";

/** A fan-out may journal hundreds of entries in this time. */
const CARD_GAP_MS = 250;
const MAX_STEPS_NAMED = 5;

/** Keeps the run's card current, and leaves it behind only if the run needs a person. */
export class Listing implements Disposable {
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly run: StoredRun) {
    this.#write();
  }

  update(): void {
    this.#timer ??= setTimeout(() => this.#write(), CARD_GAP_MS);
  }

  [Symbol.dispose](): void {
    this.#write();
  }

  #write(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const { dataDir, id, state } = this.run;
    const { status, flow, file, cwd, startedMs } = state;
    if (status !== "running" && status !== "parked") return withdrawRunCard(dataDir, id);
    const steps = status === "parked"
      ? state.steps.values().filter(({ phase }) => phase.is === "parked")
      : [...state.asking, ...state.running].values();
    postRunCard(dataDir, {
      id,
      flow: flow.name ?? file,
      cwd,
      startedAt: startedMs,
      isParked: status === "parked",
      steps: steps.take(MAX_STEPS_NAMED).map(({ step }) => step.id).toArray(),
    });
  }
}

/** Says, until the result is disposed of, that a person follows the run in `dir` at a terminal. */
export function watchAsPerson(dir: string): Disposable {
  const file = openWatchers(dir);
  file.lockSync(false);
  return file;
}

function isWatched(dir: string): boolean {
  using file = openWatchers(dir);
  return !file.tryLockSync(true);
}

function openWatchers(dir: string): Deno.FsFile {
  return Deno.openSync(join(dir, "watchers"), { write: true, create: true, mode: 0o600 });
}

/** Calls `notify` for a run that has failed; and for one that has ended or parked unwatched. */
export async function announceEnd(run: StoredRun, warn: (message: string) => void): Promise<void> {
  const { status, cwd } = run.state;
  // Whoever interrupts a run knows of it.
  if (status === "interrupted") return;
  if (status !== "failed" && status !== "budget_exceeded" && isWatched(run.dir)) return;
  const [cause] = status === "succeeded" ? [] : stoppedBy(await statusOf(run, false));
  // The reason may quote what a person typed into a step, which is kept out of all other records.
  const isPrivate = cause && run.state.steps.get(cause.id)!.outputWithheld;
  const where = cause ? ` at ${isPrivate ? cause.id : `${stepLabel(cause)}: ${cause.reason}`}` : "";
  await notify({
    event: status === "parked" ? "attention" : "finished",
    session: run.id,
    message: `run ${run.id} ${statusText(status)}${where}`,
    result: status,
    cwd,
    dataDir: run.dataDir,
  }, warn);
}

/** Calls `notify` for a run whose runner cannot go on. */
export function announceFault(
  { id, dataDir, state: { cwd } }: StoredRun,
  fault: string,
  warn: (message: string) => void,
): Promise<void> {
  return notify({
    event: "died",
    session: id,
    message: `run ${id} stopped: ${fault}`,
    cwd,
    dataDir,
  }, warn);
}
