/** One run on this machine. Each call reads its journal anew, and keeps nothing open. */
import { LocalSessions } from "../client/local/local_sessions.ts";
import type { StepAnswered, StepReply } from "../client/session.ts";
import { Failure } from "../failure.ts";
import { polled } from "../polling.ts";
import type { Actor } from "../protocol/events.ts";
import { onAbort, pause } from "../wait.ts";
import { hasRunner, journalStamp, runDir, StoredRun } from "./journal/stored_run.ts";
import { cancelRun } from "./runner/cancel.ts";
import { launchRunner } from "./runner/detached.ts";
import { watchAsPerson } from "./runner/news.ts";
import { carryOut, MAX_CAPACITY, type Order, type Task } from "./runner/order.ts";
import type { DriveOptions, ResumeOptions, Run, RunEventOptions, WaitOptions } from "./runs.ts";
import { type Compared, compareRuns } from "./views/compare.ts";
import { replay } from "./views/replay.ts";
import { statusOf } from "./views/status.ts";
import { stepDetail } from "./views/step_detail.ts";
import { type OutputOptions, stepOutput } from "./views/step_output.ts";
import type {
  Comparison,
  JournalEvent,
  OutputChunk,
  RunStatus,
  StepDetail,
} from "./views/types.ts";

const POLL_MS = 150;
const DEFAULT_CAPACITY = 4;

export class LocalRun implements Run {
  /** Settles when the runner in this process has left, if there is one. */
  #attended: Promise<void> | undefined;

  constructor(
    private readonly dataDir: string,
    readonly id: string,
    private readonly from: Actor,
  ) {}

  /** Gives the run a runner for `task`. Resolves once that has begun, or throws why it cannot. */
  async drive(task: Task, options: DriveOptions): Promise<void> {
    const { capacity = DEFAULT_CAPACITY, nonInteractive, attendant, onWarning } = options;
    if (!Number.isInteger(capacity) || capacity < 1 || capacity > MAX_CAPACITY) {
      const message = `the capacity is a whole number from 1 to ${MAX_CAPACITY}, not ${capacity}`;
      throw new Failure(message, "usage");
    }
    const { dataDir, id, from } = this;
    const order: Order = { dataDir, id, from, task, capacity, nonInteractive };
    const warn = (warning: string): void => onWarning?.(warning);
    this.#attended = undefined;
    if (!attendant) return await launchRunner(order, warn);
    this.#attended = (await carryOut(order, attendant, warn)).done;
    this.#attended.catch(() => {}); // `wait` throws it.
  }

  async status(): Promise<RunStatus> {
    using opened = new DisposableStack();
    return (await this.#read(this.id, opened)).status;
  }

  watch(signal: AbortSignal = new AbortController().signal): AsyncIterable<RunStatus> {
    return polled(() => this.status(), { everyMs: POLL_MS, signal, fingerprint });
  }

  async *events(options: RunEventOptions = {}): AsyncIterable<JournalEvent> {
    const { follow, signal } = options;
    let { after } = options;
    for (let known; !signal?.aborted; await pause(POLL_MS, signal)) {
      const isLive = follow && hasRunner(this.dataDir, this.id);
      const stamp = journalStamp(this.dataDir, this.id);
      if (stamp !== known || !isLive) {
        known = stamp;
        using run = StoredRun.read(this.dataDir, this.id);
        for (const event of replay(run, { ...options, after })) {
          after = event.entry.seq;
          yield event;
        }
      }
      if (!isLive) return;
    }
  }

  // deno-lint-ignore require-await
  async step(id: string): Promise<StepDetail> {
    using run = StoredRun.read(this.dataDir, this.id);
    return stepDetail(run, id);
  }

  output(step: string, options: OutputOptions = {}): AsyncIterable<OutputChunk> {
    return stepOutput(this.dataDir, this.id, step, options);
  }

  answer(step: string, reply: StepReply): Promise<StepAnswered> {
    return new LocalSessions(this.dataDir, this.from).answerQuestion(`${this.id}/${step}`, reply);
  }

  async cancel(): Promise<RunStatus> {
    await cancelRun(this.dataDir, this.id, this.from);
    return await this.status();
  }

  resume(options: ResumeOptions = {}): Promise<void> {
    const { decisions = {}, allowHumanInfluenced } = options;
    return this.drive({ resume: { decisions, allowHumanInfluenced } }, options);
  }

  async wait({ signal, isWatched }: WaitOptions = {}): Promise<RunStatus> {
    using _watching = isWatched ? watchAsPerson(runDir(this.dataDir, this.id)) : undefined;
    const givenUp = Promise.withResolvers<never>();
    using _giveUp = onAbort(signal, () => givenUp.reject(signal?.reason));
    await Promise.race([givenUp.promise, this.#attended ?? this.#runnerGone(signal)]);
    return await this.status();
  }

  async compare(other: string): Promise<Comparison> {
    using opened = new DisposableStack();
    return await compareRuns(await this.#read(this.id, opened), await this.#read(other, opened));
  }

  async #runnerGone(signal?: AbortSignal): Promise<void> {
    while (hasRunner(this.dataDir, this.id) && !signal?.aborted) await pause(POLL_MS, signal);
  }

  async #read(id: string, opened: DisposableStack): Promise<Compared> {
    // A runner that comes or goes while the journal is read must not be taken for one that died.
    const hadRunner = hasRunner(this.dataDir, id);
    const run = opened.use(StoredRun.read(this.dataDir, id));
    return { run, status: await statusOf(run, hadRunner || hasRunner(this.dataDir, id)) };
  }
}

/** The time of a step that is under way grows at every reading, so only whole seconds count. */
function fingerprint(run: RunStatus): string {
  const steps = run.steps.map((step) => ({ ...step, elapsed_ms: 0 }));
  const isTicking = run.steps.some(({ status }) => status === "running" || status === "waiting");
  return JSON.stringify([{ ...run, steps }, isTicking && Math.floor(Date.now() / 1000)]);
}
