/** Follows a session on this machine by its files, so that a follower outlasts any one host. */
import { Failure } from "../../failure.ts";
import type { EventOf, SessionEvent } from "../../protocol/events.ts";
import type { Outcome } from "../../protocol/outcome.ts";
import type { Obstacle, SessionInfo } from "../../protocol/session_info.ts";
import { Changes } from "../../store/changes.ts";
import { Inbox } from "../../store/inbox.ts";
import { isHostAlive } from "../../store/lock.ts";
import { readOutcome } from "../../store/outcome.ts";
import { awaitReaper } from "../../store/reaper.ts";
import { readRecord } from "../../store/record.ts";
import { eventsAfter, eventsBackwards, readLogSpan } from "../../store/turn_log.ts";
import { startOfLastTurn } from "../../store/turn_records.ts";
import { describeEnding } from "../../wire/messages.ts";
import { ownRecord, type Place, readInfo } from "./read_info.ts";
import type { EventOptions } from "../session.ts";
import type { Queued, TurnNews } from "../turn.ts";

/** Obstacles come and go as a CLI starts or clears its input. One that lasts this long is real. */
const LASTING_MS = 700;

export async function* followInfo(place: Place, signal?: AbortSignal): AsyncIterable<SessionInfo> {
  using changes = new Changes(signal);
  let last: string | undefined;
  for (; !signal?.aborted; await changes.next()) {
    changes.watchSession(place.dir);
    const info = readInfo(place.dir, ownRecord(place));
    if (JSON.stringify(info) !== last) yield info;
    if (info.state === "ended") return;
    last = JSON.stringify(info);
  }
}

export async function untilGone({ dir, id }: Place, signal?: AbortSignal): Promise<void> {
  using changes = new Changes(signal);
  changes.watchSession(dir);
  while (isHostAlive(dir) && readRecord(dir)?.id === id) {
    await changes.next();
    signal?.throwIfAborted();
  }
  if (!isHostAlive(dir)) await awaitReaper(dir);
}

export async function* followLog(place: Place, options: EventOptions): AsyncIterable<SessionEvent> {
  const { dir, id } = place;
  const { until = "end", signal } = options;
  using changes = new Changes(signal);
  const { epoch } = ownRecord(place);
  let after = startOf(dir, options.after);
  function* unread(): Generator<SessionEvent> {
    for (const event of eventsAfter(dir, after)) {
      if (signal?.aborted) return;
      after = event.seq;
      yield event;
    }
  }
  if (until === "now") return yield* unread();
  for (; !signal?.aborted; await changes.next()) {
    changes.watchSession(dir);
    yield* unread();
    const record = readRecord(dir);
    const left = !isHostAlive(dir);
    const over = record?.id !== id ||
      (until === "host" ? left || record.epoch !== epoch : left && readOutcome(dir, id));
    // A host logs before it leaves, so what is read after seeing it gone is all that it logged.
    if (over) return yield* unread();
  }
}

function startOf(dir: string, after: EventOptions["after"] = 0): number {
  if (typeof after === "number") {
    if (Number.isSafeInteger(after) && after >= 0) return after;
    throw new Failure(`a seq is a whole number from 0, not ${after}`, "usage");
  }
  return after === "last-turn" ? startOfLastTurn(dir) : readLogSpan(dir).start;
}

/** The `seq` after which the log has the turn of a message that was queued at `queuedAt`. */
export function findTurn(dir: string, turn: string, queuedAt: number): number | undefined {
  for (const event of eventsBackwards(dir)) {
    // An earlier session may have had a turn of the same id.
    if (event.at < queuedAt) return undefined;
    if (event.type === "prompt" && event.turn === turn) return event.seq - 1;
  }
}

/** A prompt is `cut` while a usage limit is waited out, and has then `begun` again. */
type Stage = "queued" | "begun" | "cut";

/**
 * Follows a queued message to the end of its turn, or past a usage limit to the end of its last try.
 * Throws if that can no longer come.
 */
export async function* followTurn(
  place: Place,
  { id: turn, after }: Queued,
  signal?: AbortSignal,
): AsyncIterable<TurnNews> {
  const { dir, name } = place;
  if (!ownRecord(place).agent) {
    const needs = "a session started with --agent or --prompt-pattern";
    throw new Failure(`a reply needs ${needs}, and "${name}" was not`, "usage");
  }
  using changes = new Changes(signal);
  const obstacles = new LastingObstacles(() => changes.wakeIn(LASTING_MS + 10, dir));
  let stage = "queued" as Stage;
  let shownRequest: number | undefined;
  // Whoever hears of the end may edit files at once, so it is kept until the turn's checkpoint.
  let hasCheckpoints = false;
  let end: SessionEvent | undefined;
  // The end at a usage limit, which stands only if the task is given up.
  let cut: EventOf<"end"> | undefined;
  for (; !signal?.aborted; await changes.next()) {
    changes.watchSession(dir);
    // The host logs before it writes any other file, so the log is read last and has the last word.
    const lookedAt: Stage = stage;
    const now = look(place, turn, stage);
    const hasHost = isHostAlive(dir);
    for (const event of eventsAfter(dir, after)) {
      after = event.seq;
      if (event.type === "prompt" && event.continues === turn) turn = event.turn;
      const own = "turn" in event && event.turn === turn;
      if (own && event.type === "prompt") stage = "begun";
      const begun = stage === "begun";
      if (end) {
        if (event.type === "checkpoint" && (own || event.moment === "start")) return yield end;
      } else if (own && cut && event.type === "given-up") {
        return yield { ...cut, goesOnAt: undefined };
      } else if (own && begun && event.type === "end" && event.goesOnAt !== undefined) {
        [cut, stage] = [event, "cut"];
      } else if (own && begun && event.type === "end") {
        if (!hasCheckpoints) return yield event;
        end = event;
      } else if (begun && (own || event.type === "request" || event.type === "resolved")) {
        hasCheckpoints ||= event.type === "checkpoint";
        yield event;
      }
    }
    if (end && !hasHost) return yield end;
    if (end) continue;
    if (stage !== lookedAt) {
      changes.wakeIn(0, dir);
      continue;
    }
    if (now instanceof Failure) throw now;
    if (now === "dropped") return yield { type: "dropped" };
    const { request, obstacle } = now;
    // A dialog outside any turn, such as folder trust, keeps this one from beginning.
    if (stage !== "begun" && request && !request.turn && request.seq !== shownRequest) {
      shownRequest = request.seq;
      yield request;
    }
    if (obstacles.isDue(obstacle)) yield { type: "obstacle", obstacle: obstacle! };
  }
}

/** Where the session stands, or why the turn can no longer end. */
function look(
  place: Place,
  turn: string,
  stage: Stage,
): SessionInfo | Failure | "dropped" {
  const { dir, id } = place;
  const record = readRecord(dir);
  if (record?.id !== id) return new Failure("the session is gone; start it again");
  using inbox = stage === "queued" ? Inbox.existing(dir) : undefined;
  const state = inbox?.stateOf(turn);
  const info = readInfo(dir, record);
  if (info.outcome) return endedEarly(info.outcome);
  if (stage === "cut") return info;
  if (stage === "begun") {
    if (info.state === "running") return info;
    return new Failure(`the host went away in mid-turn; 'relaykit restart ${place.name}' goes on`);
  }
  if (info.state === "interrupted" && inbox?.senderOf(turn).transient) {
    return new Failure("the host went away before it typed the prompt");
  }
  if (state === "queued" || state === "claimed") return info;
  if (state === "dropped") return "dropped";
  return new Failure(`message ${turn} is ${state}, with no turn logged; see 'relaykit inbox'`);
}

function endedEarly(outcome: Outcome): Failure {
  const cause = outcome.error ?? `the session ${describeEnding(outcome)}`;
  return new Failure(`there is no reply: ${cause}`);
}

/** Picks out each obstacle once, when it has lasted. */
class LastingObstacles {
  #current: { text: string; since: number; told: boolean } | undefined;

  /** `remind` asks for another look when the time is up. */
  constructor(private readonly remind: () => void) {}

  isDue(obstacle: Obstacle | undefined): boolean {
    if (obstacle?.text !== this.#current?.text) {
      this.#current = obstacle && { text: obstacle.text, since: performance.now(), told: false };
      if (obstacle) this.remind();
    }
    const current = this.#current;
    if (!current || current.told || performance.now() - current.since < LASTING_MS) return false;
    return current.told = true;
  }
}
