/** The turn machine: a pure function from a state and an input to the next state and its effects. */
import { faultOfPrompt, withoutKeys } from "../keys/prompt_text.ts";
import { isExit, sentByEnter } from "./commands.ts";
import { onAnswer, onAnswerTyped, onPersonInDialog } from "./dialogs.ts";
import { onLook } from "./looks.ts";
import { onSignal } from "./signals.ts";
import { BLANK, type Effect, type Gesture, type Input, type State } from "./state.ts";
import type { Change, Typed } from "./state.ts";
import { MAX_ATTEMPTS, NO_TYPING_AFTER_KEY_MS } from "./timings.ts";
import { drop, emit, end, enter, queuedAgain, resolve } from "./transitions.ts";

function onPrompt(
  change: Change,
  { turn: id, text: prompt, kind }: Extract<Input, { type: "prompt" }>,
): void {
  const error = faultOfPrompt(prompt);
  emit(change, { type: "prompt", turn: id, text: prompt, by: "caller", kind });
  if (error) return drop(change, id, { result: "failed", error });
  change.state.queue = [...change.state.queue, {
    id,
    prompt: withoutKeys(prompt),
    kind,
    attempts: 0,
  }];
  emit(change, { type: "turn", turn: id, state: "queued" });
}

function onCancel(change: Change, id: string): void {
  const { state } = change;
  if (state.queue.some((queued) => queued.id === id)) {
    state.queue = state.queue.filter((queued) => queued.id !== id);
    drop(change, id, { result: "cancelled" });
  } else if (state.overtaken?.id === id) {
    state.overtaken = { ...state.overtaken, mayBeStoppedBy: "caller" };
  } else if (state.turn?.id === id) {
    state.turn.mayBeStoppedBy = "caller";
    if (state.turn.phase === "typing") change.effects.push({ type: "abandon" });
  } else if (state.lastTurn === id && state.limit && !state.turn) {
    state.limit = { ...state.limit, isCancelled: true };
  }
}

function onPerson(change: Change, gesture: Gesture): void {
  const { state } = change;
  const { turn, reading, now } = state;
  state.mayTypeAt = now + NO_TYPING_AFTER_KEY_MS;
  if (gesture === "enter") state.enterAt = now;
  if (reading.kind === "dialog") {
    // A menu is answered from wherever its pointer is, but a form only from its start.
    if (gesture !== "move" || state.form) onPersonInDialog(change, gesture === "cancel");
    return;
  }
  state.leftover = undefined;
  if (gesture === "enter") state.unreportedEnters++;
  if (turn && gesture === "cancel" && turn.mayBeStoppedBy !== "caller") {
    turn.mayBeStoppedBy = "person";
    turn.cancelledAt = now;
  } else if (!turn && gesture === "enter" && reading.kind === "input") {
    // The first Enter on a command may only have completed its name.
    if (!state.sent || state.sent.kind) state.sent = sentByEnter(state);
  }
}

function onPromptTyped(change: Change, typed: Typed): void {
  const { state } = change;
  const { turn } = state;
  if (turn?.phase !== "typing") return;
  if (typed === "done") return enter(change, turn);
  if (turn.mayBeStoppedBy === "caller") return end(change, turn, { result: "cancelled" });
  if (turn.attempts + 1 === MAX_ATTEMPTS) {
    const error = "the prompt did not appear in the agent's input; attach to see its screen";
    return end(change, turn, { result: "failed", error });
  }
  state.queue = [queuedAgain(turn, turn.attempts + 1), ...state.queue];
  Object.assign(state, { turn: undefined, leftover: { prompt: turn.prompt } });
}

function onStarted(change: Change, input: Extract<Input, { type: "started" }>): void {
  const { state } = change;
  state.traits = { ...state.traits, evidence: input.evidence };
  if (!input.resumed) state.conversation = undefined;
  state.child = "starting";
  state.startedAt = state.since = state.kindSince = state.now;
  state.lacksConversation = input.lacksConversation;
  state.refused = undefined;
  state.mode = undefined;
  state.wantedMode ??= input.mode;
  // The person may have given a first prompt among the CLI's arguments.
  state.unreportedEnters = 1;
  if (input.notice === undefined) return;
  state.notice = input.notice;
  emit(change, { type: "notice", text: input.notice });
}

function onExited(change: Change, input: Extract<Input, { type: "exited" }>): void {
  const { state } = change;
  const { description, willRestart, gained } = input;
  const { turn } = state;
  const ending = {
    result: "failed",
    error: description,
    interrupted: true,
  } as const;
  resolve(change);
  const hadFinished = turn &&
    (isExit(turn) || (turn.modelStop?.graceMs === 0 && !turn.modelStop.error));
  if (turn) end(change, turn, hadFinished ? { result: "finished" } : ending, gained);
  if (state.turn) end(change, { ...state.turn }, ending);
  if (!willRestart) {
    for (const { id } of state.queue) drop(change, id, ending);
    state.queue = [];
  }
  Object.assign(state, {
    child: "absent",
    reading: BLANK,
    sent: undefined,
    limit: undefined,
    leftover: undefined,
  });
}

function apply(change: Change, input: Input): void {
  const { state } = change;
  switch (input.type) {
    case "prompt":
      return onPrompt(change, input);
    case "mode":
      state.wantedMode = input.mode;
      return;
    case "cancel":
      return onCancel(change, input.turn);
    case "answer":
      return onAnswer(change, input);
    case "look":
      return onLook(change, input);
    case "signal":
      return onSignal(change, input.signal);
    case "person":
      return onPerson(change, input.gesture);
    case "typed":
      state.isPressingKeys = false;
      if (input.task === "prompt") onPromptTyped(change, input.typed);
      else onAnswerTyped(change, input.typed);
      return;
    case "started":
      return onStarted(change, input);
    case "exited":
      return onExited(change, input);
  }
}

/** What `input`, at time `now`, makes of `state`, which is left as it was. */
export function next(state: State, input: Input, now: number): { state: State; effects: Effect[] } {
  const change: Change = {
    state: { ...state, now, turn: state.turn && { ...state.turn } },
    effects: [],
  };
  apply(change, input);
  return change;
}
