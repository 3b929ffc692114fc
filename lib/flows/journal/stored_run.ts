/** A run on disk: its directory, its lock, its journal and the state folded from it. */
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "../../deps/zod_classic.ts";
import { Failure } from "../../failure.ts";
import { isSafeName, makePrivateDir, sessionDir, subdirectories } from "../../store/layout.ts";
import { isHostAlive, takeLock } from "../../store/lock.ts";
import { assertOwn } from "../../store/ownership.ts";
import { type Format, readStored, writeStored } from "../../store/stored.ts";
import {
  type Completion,
  type Draft,
  type Entry,
  type EntryOf,
  Product,
  type Spawn,
  WHOLE_RUN,
} from "./entries.ts";
import { parseExactJson } from "../file/exact_json.ts";
import { Refusal } from "../file/fault.ts";
import { Journal } from "./journal.ts";
import { ID_RULE } from "../file/spec.ts";
import type { RunState } from "./run_state.ts";
import { apply, fold } from "./state.ts";
import type { StepState } from "./step_state.ts";

/** Version 1 has `output`. Version 2 has its JSON as text, so that reading it changes no number. */
const Withheld = Product.extend({ output_json: z.string().optional() });
const WITHHELD: Format<z.infer<typeof Withheld>> = {
  what: "withheld output",
  version: 2,
  schema: Withheld,
};

/** The directory of the run `id`. */
export function runDir(dataDir: string, id: string): string {
  if (!isSafeName(id)) throw new Failure(`"${id}" is not a run id: ${ID_RULE}`, "usage");
  assertOwn(dataDir, "runs", id);
  return join(dataDir, "runs", id);
}

function journalPath(dataDir: string, id: string): string {
  return join(runDir(dataDir, id), "journal.sqlite");
}

/** The path of the journal of the run `id`. Throws a refusal if there is no such run. */
export function existingJournal(dataDir: string, id: string): string {
  const path = journalPath(dataDir, id);
  if (existsSync(path)) return path;
  throw noSuchRun(dataDir, id);
}

/** The refusal to act on a run that does not exist. */
export function noSuchRun(dataDir: string, id: string): Refusal {
  const reason = `no run "${id}" in ${dataDir}; 'relaykit flows status' lists them`;
  return new Refusal("run_not_found", reason);
}

async function lockRun(dataDir: string, id: string): Promise<Disposable> {
  const lock = await takeLock(runDir(dataDir, id));
  if (lock) return lock;
  const reason = `run "${id}" has a live runner; wait for it, or interrupt it first`;
  throw new Refusal("run_in_progress", reason);
}

/** Changes whenever the journal of the run `id` does, and takes far less than reading it. */
export function journalStamp(dataDir: string, id: string): string {
  return ["", "-wal"].map((suffix) => {
    const file = statSync(journalPath(dataDir, id) + suffix, { throwIfNoEntry: false });
    return file?.size ? `${file.size} ${file.mtimeMs}` : "";
  }).join();
}

/** Whether a runner holds the run `id`. */
export function hasRunner(dataDir: string, id: string): boolean {
  return isHostAlive(runDir(dataDir, id));
}

/** The ids of the runs in `dataDir`. */
export function listRuns(dataDir: string): string[] {
  return subdirectories(join(dataDir, "runs"))
    .filter((id) => isSafeName(id) && existsSync(journalPath(dataDir, id)));
}

/** An id that sorts by the time of its making, in UTC. */
export function newRunId(): string {
  const time = new Date().toISOString().replace(/[-:]|\..*/g, "").replace("T", "-");
  return `${time}-${crypto.randomUUID().slice(0, 4)}`;
}

/** An open run. */
export class StoredRun implements Disposable {
  readonly dataDir: string;
  readonly id: string;
  readonly state: RunState;
  readonly #journal: Journal;
  readonly #held: DisposableStack;

  private constructor(dataDir: string, id: string, open: () => Journal, lock?: Disposable) {
    using held = new DisposableStack();
    held.use(lock);
    this.dataDir = dataDir;
    this.id = id;
    this.#journal = held.use(open());
    this.state = fold(this.#journal.entries());
    this.#held = held.move();
  }

  /** Makes a new run, as its only writer. */
  static async create(
    dataDir: string,
    id: string,
    payload: Spawn,
  ): Promise<StoredRun> {
    const path = journalPath(dataDir, id);
    const refuseExisting = (): void => {
      if (existsSync(path)) {
        throw new Refusal("run_exists", `run "${id}" exists; resume it, or choose another id`);
      }
      // A new run would take what the old one's steps left for its own results.
      const steps = join(runDir(dataDir, id), "steps");
      if (subdirectories(steps).some((step) => existsSync(join(steps, step, "attempt-1")))) {
        throw new Refusal("run_exists", `run "${id}" has lost its journal; choose another id`);
      }
    };
    refuseExisting();
    makePrivateDir(runDir(dataDir, id));
    return new StoredRun(dataDir, id, () => {
      refuseExisting(); // A rival may have come and gone while the lock was awaited.
      Journal.create(path, { entry_type: "run.spawned", ...WHOLE_RUN, payload });
      return Journal.forWriting(path);
    }, await lockRun(dataDir, id));
  }

  /** Opens a run as its only writer. */
  static async take(dataDir: string, id: string): Promise<StoredRun> {
    const path = existingJournal(dataDir, id);
    using opened = new DisposableStack();
    const lock = await lockRun(dataDir, id);
    const run = opened.use(new StoredRun(dataDir, id, () => Journal.forWriting(path), lock));
    run.#refuseForgottenAttempts();
    opened.move();
    return run;
  }

  /** Opens a run to look at it. Nothing is written. */
  static read(dataDir: string, id: string): StoredRun {
    return new StoredRun(dataDir, id, () => Journal.forReading(existingJournal(dataDir, id)));
  }

  /** Its directory. */
  get dir(): string {
    return runDir(this.dataDir, this.id);
  }

  /** The journal, from its start. */
  entries(): Generator<Entry> {
    return this.#journal.entries();
  }

  /** Commits an entry, and advances the state by it. */
  record(draft: Draft): Entry {
    const entry = this.#journal.append(draft);
    apply(this.state, entry);
    return entry;
  }

  /** A step's name as a session, `RUN/STEP`. */
  sessionName(step: string): string {
    return `${this.id}/${step}`;
  }

  /** A step's session directory, which all its attempts share. */
  stepDir(step: string): string {
    return sessionDir(this.dataDir, this.sessionName(step));
  }

  /** Where one attempt keeps its files. */
  attemptDir(step: string, attempt: number): string {
    return join(this.stepDir(step), `attempt-${attempt}`);
  }

  /** Where the run keeps its Git worktree of this name. */
  worktreePath(name: string): string {
    return join(this.dir, "worktrees", name);
  }

  /** The asciicast of one attempt of an agent step. */
  recordingPath(step: string, attempt: number): string {
    return join(this.attemptDir(step, attempt), "recording.cast");
  }

  /** Keeps an attempt's product beside the journal, not in it. */
  withhold(step: string, attempt: number, { output, ...rest }: Product): void {
    makePrivateDir(this.attemptDir(step, attempt));
    writeStored(this.#withheldPath(step, attempt), WITHHELD, {
      ...rest,
      output_json: JSON.stringify(output),
    });
  }

  /** The payload of `entry` with what was withheld from it, unless that has been deleted. */
  completion({ step_id, attempt, payload }: EntryOf<"step.completed">): Completion {
    if (!payload.output_withheld) return payload;
    const { output_json, ...rest } = readStored(this.#withheldPath(step_id, attempt), WITHHELD) ??
      {};
    return { ...payload, ...rest, ...output_json && { output: parseExactJson(output_json) } };
  }

  /** How the step's latest attempt ended, not counting interrupted ones. */
  resultOf({ resultSeq }: StepState): Completion | undefined {
    return resultSeq === undefined ? undefined : this.resultAt(resultSeq);
  }

  /** The result in the entry `seq`, which is a `step.completed`. */
  resultAt(seq: number): Completion {
    return this.completion(this.#journal.entry(seq) as EntryOf<"step.completed">);
  }

  /** Closes the journal and releases the lock. */
  [Symbol.dispose](): void {
    this.#held.dispose();
  }

  /** An attempt is journaled before it gets a directory. This check also guards unsealed journals. */
  #refuseForgottenAttempts(): void {
    for (const { step, attempt } of this.state.steps.values()) {
      if (!existsSync(this.attemptDir(step.id, attempt + 1))) continue;
      const reason = `step "${step.id}" has run, but its journal has lost that; ` +
        "restore the run's directory, or start a new run";
      throw new Refusal("unreadable_journal", reason);
    }
  }

  #withheldPath(step: string, attempt: number): string {
    return join(this.attemptDir(step, attempt), "withheld.json");
  }
}
