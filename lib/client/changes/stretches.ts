/** Finds, in a session's log, the checkpoints between which a turn's or the session's work lies. */
import { OldSnapshots } from "../../checkpoints/old_snapshots.ts";
import type { Place } from "../../checkpoints/recorder.ts";
import { Failure } from "../../failure.ts";
import { exists } from "../../files.ts";
import { checkoutOf } from "../../git/branch.ts";
import { join } from "../../path.ts";
import type { Checkpoint, Import } from "../../protocol/checkpoint.ts";
import type { SessionInfo } from "../../protocol/session_info.ts";
import { ringBell } from "../../store/bell.ts";
import { dataDirOf } from "../../store/layout.ts";
import { isHostAlive } from "../../store/lock.ts";
import { LogFiles } from "../../store/log_files.ts";
import { eventsIn, readLogSpan } from "../../store/turn_log.ts";
import { readTurns } from "../../store/turn_records.ts";
import type { TurnRecord } from "../../turns/record.ts";
import { pollUntil } from "../../wait.ts";

/** How long a live host gets to finish a checkpoint that is due. */
const CHECKPOINT_MS = 120_000;

/** Work in one checkout. */
export interface Stretch {
  readonly before: Checkpoint;
  /** Or the top directory of the checkout, if the work goes on there. */
  readonly after: Checkpoint | string;
  readonly imports?: readonly Import[];
}

/** There are several stretches if the agent moved between checkouts. */
export interface Stretches {
  readonly stretches: Stretch[];
  readonly notes: string[];
}

export function ownerOf({ dir, name }: SessionInfo): Omit<Place, "top"> {
  return { dataDir: dataDirOf(dir, name), sessionDir: dir };
}

/** The record of a turn, with any checkpoint that its host is still taking. */
export async function findTurn(info: SessionInfo, which: number | "last"): Promise<TurnRecord> {
  const { name, dir } = info;
  if (which !== "last" && !(Number.isSafeInteger(which) && which >= 1)) {
    throw new Failure(`a turn is a number from 1 or "last", not ${which}`, "usage");
  }
  const read = (number: number): TurnRecord | undefined =>
    readTurns(dir, { after: number - 1, first: 1 })[0];
  let turn = which === "last" ? readTurns(dir, { last: 1 })[0] : read(which);
  if (!turn) {
    const count = readTurns(dir, { last: 1 })[0]?.number ?? 0;
    const had = count === 1 ? "1 turn" : `${count} turns`;
    throw new Failure(`"${name}" has had ${had}, so there is no turn ${which}`);
  }
  const isDue = ({ result, changes }: TurnRecord): boolean =>
    Boolean(result && changes && !changes.after) && isHostAlive(dir);
  if (isDue(turn)) await pollUntil(() => !isDue(turn = read(turn!.number)!), CHECKPOINT_MS);
  return turn;
}

export class SessionCheckpoints {
  #old: OldSnapshots | undefined;

  constructor(private readonly info: SessionInfo) {}

  ofTurn(turn: TurnRecord): Stretches {
    const changes = turn.changes ?? this.#oldSnapshots.changesOf(turn);
    if (!changes && !turn.submitted) return { stretches: [], notes: [] };
    if (!changes) throw this.#noneTaken(turn.directory);
    const { before, exact } = changes;
    // Its host was killed, and the next one started in another checkout.
    const after = changes.after?.top === before.top ? changes.after : undefined;
    const notes = [];
    if (!after && !isCheckout(before.top)) {
      throw new Failure(
        `turn ${turn.number} has no checkpoint at its end, and ${before.top} is gone`,
      );
    }
    if (!after && (turn.result || this.info.state !== "running")) {
      notes.push("this turn has no checkpoint at its end, so whatever changed since shows too");
    } else if (!exact) {
      notes.push("this turn's checkpoints were early or late, so edits made around it may show");
    }
    const earlier = (before.earlier ?? []).map((each) => ({
      ...each,
      imports: each.after.imports,
    }));
    const last = { before, after: after ?? before.top!, imports: after?.imports };
    return { stretches: [...earlier, last], notes };
  }

  async ofSession(): Promise<Stretches> {
    const { dir, state } = this.info;
    let all = this.#all();
    // A host that has just started is taking its first. One that has no bell is too old to take any.
    if (all.length === 0 && checkoutOf(this.info.directory) && ringBell(dir)) {
      await pollUntil(() => (all = this.#all()).length > 0 || !isHostAlive(dir), CHECKPOINT_MS);
    }
    if (all.length === 0) throw this.#noneTaken(this.info.directory);
    const good = all.filter(({ tree }) => tree);
    if (good.length === 0) return { stretches: [{ before: all[0], after: all[0] }], notes: [] };

    const present = good.at(-1)!.top;
    const stretches = [...Map.groupBy(good, ({ top }) => top)].map(([top, [before, ...later]]) => {
      const goesOn = state !== "ended" && top === present && isCheckout(top);
      const after = goesOn ? top! : later.at(-1) ?? before;
      return { before, after, imports: later.flatMap(({ imports = [] }) => imports) };
    });
    const isPresent = ({ before }: Stretch): number => Number(before.top === present);
    return { stretches: stretches.sort((a, b) => isPresent(a) - isPresent(b)), notes: [] };
  }

  /** The files that were too large for a snapshot of the earlier release. */
  skippedIn(checkpoint: Checkpoint): string[] {
    return checkpoint.store ? [] : this.#oldSnapshots.skippedIn(checkpoint);
  }

  get #oldSnapshots(): OldSnapshots {
    const { dir, cwd } = this.info;
    return this.#old ??= new OldSnapshots(dir, readLogSpan(dir).start, checkoutOf(cwd) ?? cwd);
  }

  /** Every checkpoint of the present conversation, oldest first. */
  #all(): Checkpoint[] {
    using files = new LogFiles(this.info.dir);
    const events = eventsIn(files, /^\{"type":"checkpoint"/, files.present.start, Infinity);
    this.#old = undefined;
    return [
      ...this.#oldSnapshots.all,
      ...events.flatMap((event) => event.type === "checkpoint" ? [event.checkpoint] : []),
    ];
  }

  #noneTaken(directory: string): Failure {
    const { name } = this.info;
    return checkoutOf(directory)
      ? new Failure(`"${name}" has no checkpoint of that: its host took none`)
      : new Failure(`"${name}" works in ${directory}, which is in no Git repository`);
  }
}

export function isCheckout(top: string | undefined): top is string {
  return top !== undefined && exists(join(top, ".git"));
}
