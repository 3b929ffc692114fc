/** Each session's checkpoints of a repository, as a series of states with the turn that led to each. */
import { CHECKPOINTS } from "../checkpoints/store.ts";
import { exists } from "../files.ts";
import { join } from "../path.ts";
import type { Actor } from "../protocol/actor.ts";
import type { Author } from "../protocol/blame.ts";
import type { Checkpoint, Import } from "../protocol/checkpoint.ts";
import { subdirectories } from "../store/layout.ts";
import { LogFiles } from "../store/log_files.ts";
import { readRecord, type SessionRecord } from "../store/record.ts";
import { headerOf, recentEvents } from "../store/turn_log.ts";
import { readTurns } from "../store/turn_records.ts";
import type { TurnRecord } from "../turns/record.ts";

/** A checkout's files at one checkpoint. */
export interface State {
  readonly tree: string;
  /** The earliest that its changes can have been made. */
  readonly since: number;
  /** The turn that led here from the state before. Without one, the changes lie between turns. */
  readonly author?: Author;
  /** Other people's commits that came in during that turn. */
  readonly imports?: readonly Import[];
  /** An undo or a redo lies between the state before and this one. */
  readonly isUndone?: boolean;
}

/** One session's states of the checkout `top`, oldest first. */
export interface History {
  readonly top: string;
  readonly states: State[];
}

/** Those who act for a person. A flow, a rule or the agent itself does not steer. */
const STEERING: readonly Actor["kind"][] = ["person", "editor", "script", "agent"];

/** The histories of every session and flow step that has checkpoints in the store `storeId`. */
export function readHistories(dataDir: string, storeId: string): History[] {
  const within = (...parts: string[]): string[] =>
    subdirectories(join(...parts)).map((name) => join(...parts, name));
  const steps = within(dataDir, "runs").flatMap((run) => within(run, "steps"));
  return [...within(dataDir, "sessions"), ...within(dataDir, "closed"), ...steps]
    .filter((dir) => exists(join(dir, CHECKPOINTS, storeId)))
    .flatMap((dir) => {
      const record = readRecord(dir);
      return record ? historiesOf(dir, record, storeId) : [];
    });
}

function historiesOf(dir: string, record: SessionRecord, storeId: string): History[] {
  using files = new LogFiles(dir);
  const model = headerOf(files)?.agent.model;
  const byTop = new Map<string, State[]>();
  let isUndone = false;
  const add = ({ tree, top, store }: Checkpoint, how: Omit<State, "tree">): boolean => {
    if (!tree || !top || store !== storeId) return false;
    const states = byTop.get(top) ?? byTop.set(top, []).get(top)!;
    if (states.at(-1)?.tree !== tree) states.push({ tree, isUndone, ...how });
    isUndone = false;
    return true;
  };
  let since = record.startedAt;
  for (const turn of readTurns(dir)) {
    const { before = {}, after = {} } = turn.changes ?? {};
    const author = authorOf(record, turn, model);
    for (const stretch of [...before.earlier ?? [], { before, after }]) {
      if (!add(stretch.before, { since }) || stretch.before.top !== stretch.after.top) continue;
      add(stretch.after, { since: turn.at, author, imports: stretch.after.imports });
    }
    since = turn.endedAt ?? turn.at;
    isUndone ||= turn.undos !== undefined;
  }
  const [last] = recentEvents(files, /^\{"type":"checkpoint"/, () => Infinity);
  if (last?.type === "checkpoint") add(last.checkpoint, { since });
  return [...byTop].map(([top, states]) => ({ top, states }));
}

function authorOf(record: SessionRecord, turn: TurnRecord, model: string | undefined): Author {
  const answerers = turn.requests.flatMap(({ by }) => by ?? []);
  const main = turn.usage?.toSorted((a, b) => b.output - a.output)[0];
  const doubt = turn.kind === "shell"
    ? "that turn was a shell command, and not the model's"
    : turn.changes?.exact
    ? undefined
    : "that turn's checkpoints were early or late, so an edit made around it may count as its own";
  return {
    session: record.name,
    sessionId: record.id,
    turn: turn.number,
    agent: record.agent ?? "unknown",
    model: main?.model ?? model ?? null,
    intervened: turn.typedBy.length > 0 || answerers.some(({ kind }) => STEERING.includes(kind)),
    ...doubt && { doubt },
  };
}
