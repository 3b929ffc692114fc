/** What one look at the screen leads to. */
import { keyOf } from "../screen/reading.ts";
import { watchSentCommand } from "./commands.ts";
import { watchForDialog, watchOpenDialog } from "./dialogs.ts";
import type { Change, Look, Sent, State } from "./state.ts";
import { isIdle } from "./status.ts";
import * as wait from "./timings.ts";
import { begin, observe, press } from "./transitions.ts";
import { isOurs, watchTurn } from "./turn_looks.ts";

/** The clear key may quit a CLI whose box is empty, so each draft gets it only once. */
function clearLeftover(change: Change, leftover: NonNullable<State["leftover"]>): void {
  const { state } = change;
  const { reading, now } = state;
  const { prompt, cleared, notBefore = 0 } = leftover;
  if (reading.kind !== "input" || now < Math.max(notBefore, state.since + wait.BOX_IDLE_MS)) return;
  if (reading.draft === "" || reading.draft === cleared || !isOurs(reading.draft, prompt)) return;
  state.leftover = { prompt, cleared: reading.draft };
  press(change, { task: "clear" });
}

/** Finds out whether a person's Enter has started a turn. */
function watchPerson(change: Change, sent: Sent, look: Look): void {
  if (sent.kind) return watchSentCommand(change, sent);
  const { state } = change;
  const { evidence } = state.traits;
  const overdue = state.now - sent.at >= wait.EVIDENCE_MS;
  // A CLI that has been reporting prompts would report this one, so it was a command of its own.
  const reports = evidence && !!state.conversation && state.unconfirmedPrompt === undefined;
  const prompt = reports || (evidence && !overdue) ? undefined : look.typedPrompt();
  if (prompt?.trim()) observe(change, prompt, "person").sawWork = state.reading.kind === "working";
  else if (overdue) state.sent = undefined;
}

/** The key that changes modes means something else in a dialog, so it waits for the box. */
function changeMode(change: Change, mode: string): void {
  const { state } = change;
  const showsMode = "mode" in state.reading && state.reading.mode !== undefined;
  if (
    state.isPressingKeys || state.child !== "up" || !showsMode || state.turn?.phase === "entered"
  ) return;
  if (state.traits.modeWaits && state.turn) return;
  state.wantedMode = undefined;
  if (state.mode !== mode) press(change, { task: "mode", mode });
}

/**
 * Follows a CLI that has failed at a usage limit. Its menu there is closed, which chooses nothing,
 * since it would keep every prompt out after the reset. Its own wait ends on a caller's cancel.
 */
function watchLimit(change: Change, limit: NonNullable<State["limit"]>): void {
  const { state } = change;
  const { reading, traits, now } = state;
  if (state.isPressingKeys || state.dialog) return;
  if (reading.kind === "dialog" && traits.limitMenu?.test(reading.dialog.labels.join("\n"))) {
    state.limit = undefined;
    press(change, { task: "dismiss", dialog: reading.dialog });
    state.answeredUntil = now + wait.EVIDENCE_MS;
  } else if (reading.kind !== "input") return;
  else if (reading.waitsAtLimit && limit.isCancelled) {
    state.limit = undefined;
    press(change, { task: "cancel" });
  } else if (reading.waitsAtLimit) state.limit = { ...limit, since: now, waits: true };
  else if (now - limit.since >= wait.EVIDENCE_MS) state.limit = undefined;
}

/** Whether the first input has shown for so long that no start-up dialog is still to come. */
function hasComeUp({ reading, traits, now, since, startedAt }: State): boolean {
  if (reading.kind !== "input") return false;
  if (traits.readsLines) return now - since >= wait.LINE_IDLE_MS;
  if (reading.early) return now - since >= wait.STAND_IN_BOX_MS;
  const inProportion = Math.max((since - startedAt) / 3, wait.FIRST_BOX_LEAST_MS);
  return now - since >= Math.min(inProportion, wait.FIRST_BOX_MOST_MS);
}

export function onLook(change: Change, look: Look): void {
  const { state } = change;
  const { reading } = look;
  if (state.child === "absent") return;
  if (reading.kind !== state.reading.kind) state.kindSince = state.now;
  if (keyOf(reading) !== keyOf(state.reading)) {
    state.since = state.now;
    state.answeredUntil = 0;
  }
  state.reading = reading;
  if (reading.kind === "input" || reading.kind === "working") {
    state.mode = reading.mode ?? state.mode;
    state.model = reading.model ?? state.model;
  }
  if (!look.blocked) state.blockedSince = undefined;
  else state.blockedSince ??= state.now;
  if (hasComeUp(state)) state.child = "up";

  if (state.dialog) watchOpenDialog(change, state.dialog);
  if (!state.turn && state.sent) watchPerson(change, state.sent, look);
  if (state.turn) watchTurn(change, state.turn, look);
  if (!state.turn && state.limit) watchLimit(change, state.limit);
  watchForDialog(change);
  if (state.wantedMode !== undefined) changeMode(change, state.wantedMode);
  if (state.turn || state.isPressingKeys) return;
  if (state.leftover) clearLeftover(change, state.leftover);
  if (!isIdle(state)) return;
  // A CLI that rests has none of a person's prompts in hand.
  if (state.now - state.since >= wait.EVIDENCE_MS) state.unreportedEnters = 0;
  if (state.queue.length === 0) return;
  const [next, ...rest] = state.queue;
  state.queue = rest;
  state.leftover = undefined;
  state.unreportedEnters = 0;
  begin(change, next, "caller");
  press(change, { task: "prompt", text: next.prompt, isCommand: next.kind === "command" });
}
