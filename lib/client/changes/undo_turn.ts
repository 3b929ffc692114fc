/** `Session.undo` on this machine: chooses the turn, has its files changed, and gets that logged. */
import { changesBetween } from "../../checkpoints/changes.ts";
import { PendingUndo, type UndoPlan } from "../../checkpoints/pending_undo.ts";
import { Recorder } from "../../checkpoints/recorder.ts";
import { finishUndo, resultOf, undo } from "../../checkpoints/undo.ts";
import { taken, View } from "../../checkpoints/view.ts";
import { describeLeftOut, nameSome } from "../../checkpoints/wording.ts";
import { Failure } from "../../failure.ts";
import { exists } from "../../files.ts";
import { join } from "../../path.ts";
import type { Actor } from "../../protocol/actor.ts";
import type { SessionInfo } from "../../protocol/session_info.ts";
import type { Undone, UndoOptions } from "../../protocol/undo.ts";
import { ringBell } from "../../store/bell.ts";
import { isHostAlive, takeLock, wakeFollowers } from "../../store/lock.ts";
import { LogFiles } from "../../store/log_files.ts";
import { readLogSpan, recentEvents, TurnLog } from "../../store/turn_log.ts";
import { readTurns } from "../../store/turn_records.ts";
import type { TurnRecord, TurnUndo } from "../../turns/record.ts";
import { pollUntil } from "../../wait.ts";
import { olderHost } from "../local/ask_host.ts";
import { neighboursIn } from "./checkout_sharing.ts";
import { findTurn, isCheckout, ownerOf, SessionCheckpoints } from "./stretches.ts";

/** How long a live host gets to log an undo. */
const LOG_MS = 10_000;

export async function undoTurn(
  readInfo: () => Promise<SessionInfo>,
  options: UndoOptions,
  by: Actor,
): Promise<Undone> {
  const first = await readInfo();
  const { dir, name, profile } = first;
  if (!profile) throw new Failure(`"${name}" has no agent, so no turns to undo`);
  // This waits for the last turn's checkpoint, which the host cannot take under the lock.
  const number = (await findTurn(first, options.turn ?? "last")).number;
  if (options.turn !== undefined) await findTurn(first, "last");
  const wanted = {
    turn: options.turn && number,
    redo: options.redo === true,
    force: options.force,
  };

  const pending = new PendingUndo(dir);
  using _lock = await pending.lock();
  const info = await readInfo();
  const turns = readTurns(dir);
  refuseInTurn(info, turns.at(-1)!);
  const interrupted = pending.read();
  if (interrupted) {
    const result = await conclude(info, await finishUndo(ownerOf(info), interrupted));
    if (result.redo === wanted.redo && (wanted.turn ?? result.turn) === result.turn) return result;
    return await perform(info, readTurns(dir), wanted, by);
  }
  return await perform(info, turns, wanted, by);
}

async function perform(
  info: SessionInfo,
  turns: readonly TurnRecord[],
  { turn, redo, force }: { turn?: number; redo: boolean; force?: boolean },
  by: Actor,
): Promise<Undone> {
  // The latest undo or redo of each turn, in the order in which they were made.
  const latest = new Map<number, TurnUndo>();
  for (const each of turns.flatMap(({ undos = [] }) => undos)) {
    latest.delete(each.of);
    latest.set(each.of, each);
  }
  if (turn !== undefined && latest.get(turn)?.redo === redo) {
    return { turn, redo, files: [], already: true, notes: [] };
  }
  const undone = [...latest.values()].filter((each) => !each.redo);
  if (redo) {
    const last = undone.findLast(({ of }) => (turn ?? of) === of);
    if (last) return await conclude(info, await takeUndoBack(info, last, by));
    const what = turn === undefined ? `no turn of "${info.name}" is` : `turn ${turn} is not`;
    throw new Failure(`${what} undone, so there is nothing to redo`);
  }
  const candidates = turns.filter(({ number }) =>
    turn === undefined ? !undone.some(({ of }) => of === number) : number === turn
  );
  for (const candidate of candidates.toReversed()) {
    const plan = await takeTurnBack(info, candidate, by, force);
    if (plan) return await conclude(info, plan);
  }
  const what = turn === undefined
    ? `"${info.name}" has no turn left that changed files`
    : `turn ${turn} changed no files`;
  throw new Failure(`${what}, so there is nothing to undo`);
}

/** Gives `undefined` if the turn changed nothing. */
async function takeTurnBack(
  info: SessionInfo,
  turn: TurnRecord,
  by: Actor,
  force = false,
): Promise<UndoPlan | undefined> {
  const checkpoints = new SessionCheckpoints(info);
  const { stretches, notes: doubts } = checkpoints.ofTurn(turn);
  const changed = stretches.filter(({ before, after }) =>
    typeof after === "string" || !after.tree || before.tree !== after.tree
  );
  const stretch = changed.pop();
  if (!stretch) return undefined;
  const before = taken(stretch.before);
  const top = usableCheckout(info, before.top);
  using view = new View(ownerOf(info), [before]);
  const after = typeof stretch.after === "string" ? await view.now(top) : taken(stretch.after);
  const { recorded, leftOut } = await view.workBetween(before, after);
  const left = describeLeftOut(leftOut, "not undone");
  if (recorded.length === 0 && left.length === 0) return undefined;
  if (recorded.length === 0) {
    const next = "'relaykit undo --turn N' takes an earlier turn back";
    throw new Failure(`nothing of turn ${turn.number} can be undone: ${left.join("; ")}. ${next}`);
  }
  if (doubts.length > 0 && !force) {
    throw new Failure(
      `turn ${turn.number} has no exact checkpoints, so some of these changes may be yours: ${
        nameSome(recorded.map(({ path }) => path))
      }. 'relaykit diff ${info.name} --turn ${turn.number}' shows them, and --force undoes them all`,
      "failed",
      "inexact",
    );
  }
  const notes = [];
  const others = neighboursIn(info, top, turn.at, turn.endedAt).map(({ name }) => `"${name}"`);
  if (others.length > 0) {
    notes.push(`whatever ${nameSome(others)} changed here during that turn is undone too`);
  }
  for (const each of changed) notes.push(`its changes in ${each.before.top} are not undone`);
  return await undo({ ...ownerOf(info), top }, view, {
    of: turn.number,
    redo: false,
    by,
    changes: recorded,
    since: after.tree,
    notes: [...notes, ...left],
    directory: info.directory,
  });
}

async function takeUndoBack(info: SessionInfo, last: TurnUndo, by: Actor): Promise<UndoPlan> {
  const { of, store, trees: { from, to } } = last;
  const top = usableCheckout(info, last.top);
  using view = new View(ownerOf(info), [{ store, tree: to }]);
  const changes = await changesBetween(view.git, from, to);
  const request = { of, redo: true, by, changes, notes: [], directory: info.directory };
  return await undo({ ...ownerOf(info), top }, view, request);
}

function refuseInTurn({ name, dir, state, agent }: SessionInfo, last: TurnRecord): void {
  if (state !== "running") return;
  if (name.includes("/")) throw new Failure(`"${name}" is a step of a flow that is at work`);
  if (last.submitted && !last.changes && hasOlderHost(dir)) throw olderHost(name);
  if (!last.result || agent?.turn || (last.changes && !last.changes.after)) {
    const next = `wait for its end, or 'relaykit cancel ${name}'`;
    throw new Failure(`"${name}" is in a turn; ${next}`, "failed", "in-turn");
  }
}

/** Such a host has taken snapshots, and no later one has taken a checkpoint. */
function hasOlderHost(dir: string): boolean {
  using files = new LogFiles(dir);
  const [checkpoint] = recentEvents(files, /^\{"type":"checkpoint"/, () => Infinity);
  return !checkpoint && exists(join(dir, "snapshots"));
}

/** `top`, unless it is gone or another session's agent is at work there. */
function usableCheckout(info: SessionInfo, top: string | undefined): string {
  if (!isCheckout(top)) {
    throw new Failure(`the checkout ${top} is gone, so its files cannot change`);
  }
  const busy = neighboursIn(info, top, Date.now())
    .find(({ state, agent }) => state === "running" && agent?.turn);
  if (!busy) return top;
  const next = `wait for its end, or 'relaykit cancel ${busy.name}'`;
  throw new Failure(
    `"${busy.name}" is in a turn in the same checkout; ${next}`,
    "failed",
    "in-turn",
  );
}

/** Has the undo logged. Removing its plan comes last: a run that is killed earlier is only finished. */
async function conclude(info: SessionInfo, plan: UndoPlan): Promise<Undone> {
  const { dir, name } = info;
  const pending = new PendingUndo(dir);
  const result = await resultOf(ownerOf(info).dataDir, plan);
  while (!pending.isLogged(plan)) {
    // Whoever has the session's lock is the only writer of its log.
    using lock = isHostAlive(dir) ? undefined : await takeLock(dir);
    if (lock) {
      if (!pending.isLogged(plan)) await logWithoutHost(info, plan);
      break;
    }
    ringBell(dir);
    if (!await pollUntil(() => pending.isLogged(plan) || !isHostAlive(dir), LOG_MS)) {
      const next = `'relaykit stop ${name}', then run this command again`;
      throw new Failure(`the files are changed, but the host has not logged that; ${next}`);
    }
  }
  pending.remove();
  return result;
}

/** It also takes the checkpoint that a host would, where the diff of an ended session stops. */
async function logWithoutHost(info: SessionInfo, { event, by }: UndoPlan): Promise<void> {
  const { dir, id } = info;
  await using recorder = new Recorder({ ...ownerOf(info), top: event.top });
  const checkpoint = await recorder.take();
  const log = new TurnLog(dir, { ...readLogSpan(dir).header!, session: id }, true);
  log.append({ type: "checkpoint", moment: "other", checkpoint }, { from: { kind: "host" } });
  log.append(event, { from: by });
  if (log.fault) throw new Failure(`the files are changed, but not the log: ${log.fault}`);
  wakeFollowers(dir);
}
