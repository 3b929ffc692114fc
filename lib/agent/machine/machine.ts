/** The turn machine: a pure function from a state and an input to the next state and its effects. */
import { faultOfPrompt, withoutKeys } from "../prompt_text.ts";
import { EVIDENCE_MS, onLook } from "./looks.ts";
import { onSignal } from "./signals.ts";
import { BLANK, type Effect, type Gesture, type Input, type State } from "./state.ts";
import type { Step, Typed } from "./state.ts";
import { drop, emit, end, enter, press, resolve } from "./transitions.ts";

/** How often typing a prompt may be broken off by what appears on the screen. */
const MAX_ATTEMPTS = 3;
/** Keys that a person has just pressed may not show yet, and more are likely. */
const CALM_AFTER_KEY_MS = 750;
/** A start-up dialog may stay on the screen, answered, while the CLI restarts itself. */
const LINGER_MS = 10_000;

function onPrompt(step: Step, id: string, prompt: string): void {
  const error = faultOfPrompt(prompt);
  emit(step, { type: "prompt", turn: id, text: prompt, by: "caller" });
  if (error) return drop(step, id, { result: "failed", error });
  step.state.queue = [...step.state.queue, { id, prompt: withoutKeys(prompt), attempts: 0 }];
  emit(step, { type: "turn", turn: id, state: "queued" });
}

function onCancel(step: Step, id: string): void {
  const { state } = step;
  if (state.queue.some((queued) => queued.id === id)) {
    state.queue = state.queue.filter((queued) => queued.id !== id);
    drop(step, id, { result: "cancelled" });
  } else if (state.turn?.id === id) {
    state.turn.stoppedBy = "caller";
    if (state.turn.phase === "typing") step.effects.push({ type: "abandon" });
  }
}

/** Why `option` cannot be chosen for `request`, if it cannot. */
export function whyNoAnswer(state: State, request: string, option: string): string | undefined {
  const { dialog } = state;
  if (dialog?.request.request !== request || state.busy) {
    return "that dialog has been answered or closed";
  }
  const ids = dialog.request.options.map(({ id }) => id);
  return ids.includes(option) ? undefined : `the options are ${ids.join(", ")}, not "${option}"`;
}

function onAnswer(step: Step, request: string, option: string): void {
  const { state } = step;
  if (!state.dialog || whyNoAnswer(state, request, option)) return;
  state.dialog = { ...state.dialog, choosing: option };
  const index = state.dialog.request.options.findIndex(({ id }) => id === option);
  press(step, { job: "choose", dialog: state.dialog.dialog, index });
}

function onPerson(step: Step, gesture: Gesture): void {
  const { state } = step;
  const { turn, reading, now } = state;
  state.calmAt = now + CALM_AFTER_KEY_MS;
  if (reading.kind === "dialog") {
    if (gesture === "move") return;
    // The key has won, although the screen does not show it yet.
    resolve(step);
    state.answeredUntil = now + EVIDENCE_MS;
    if (turn && !turn.stoppedBy && (turn.heard || gesture === "cancel")) {
      Object.assign(turn, { stoppedBy: "denial", cancelledAt: now });
    }
    return;
  }
  state.leftover = undefined;
  if (turn && gesture === "cancel" && turn.stoppedBy !== "caller") {
    Object.assign(turn, { stoppedBy: "person", cancelledAt: now });
  } else if (!turn && gesture === "enter" && reading.kind === "input") state.sentAt ??= now;
}

function onPromptTyped(step: Step, typed: Typed): void {
  const { state } = step;
  const { turn } = state;
  if (turn?.phase !== "typing") return;
  if (typed === "done") return enter(step, turn);
  if (turn.stoppedBy === "caller") return end(step, turn, { result: "cancelled" });
  if (turn.attempts + 1 === MAX_ATTEMPTS) {
    const error = "the prompt did not appear in the agent's input; attach to see its screen";
    return end(step, turn, { result: "failed", error });
  }
  state.queue = [{ id: turn.id, prompt: turn.prompt, attempts: turn.attempts + 1 }, ...state.queue];
  Object.assign(state, { turn: undefined, leftover: { prompt: turn.prompt } });
}

function onChosen(step: Step, typed: Typed): void {
  const { state } = step;
  const { turn, now } = state;
  const kind = state.dialog?.request.kind;
  const option = state.dialog?.request.options.find(({ id }) => id === state.dialog?.choosing);
  if (!option) return;
  resolve(step, typed === "done" ? option.id : undefined);
  if (typed !== "done") return;
  // The next approval may look the same, so one that stays is announced anew.
  state.answeredUntil = now + (kind === "approval" ? EVIDENCE_MS : LINGER_MS);
  if (!turn || turn.stoppedBy === "caller") return;
  turn.stoppedBy = option.kind.startsWith("reject") ? "denial" : undefined;
  turn.cancelledAt = now;
}

function onExited(step: Step, input: Extract<Input, { type: "exited" }>): void {
  const { state } = step;
  const { description, willRestart, gained } = input;
  const { turn } = state;
  // A CLI that dies as it starts may never have saved the conversation that it was to bring back.
  if (state.resumed && state.child === "starting") state.conversation = undefined;
  const ending = {
    result: "failed",
    error: `the agent ${description}`,
    interrupted: true,
  } as const;
  resolve(step);
  if (turn) end(step, turn, turn.closing === "stop" ? { result: "finished" } : ending, gained);
  if (!willRestart) {
    for (const { id } of state.queue) drop(step, id, ending);
    state.queue = [];
  }
  Object.assign(state, { child: "absent", reading: BLANK, sentAt: undefined, leftover: undefined });
}

function apply(step: Step, input: Input): void {
  const { state } = step;
  switch (input.type) {
    case "prompt":
      return onPrompt(step, input.turn, input.text);
    case "cancel":
      return onCancel(step, input.turn);
    case "answer":
      return onAnswer(step, input.request, input.option);
    case "look":
      return onLook(step, input);
    case "signal":
      return onSignal(step, input.signal);
    case "person":
      return onPerson(step, input.gesture);
    case "typed":
      state.busy = false;
      if (input.job === "prompt") onPromptTyped(step, input.typed);
      else if (input.job === "choose") onChosen(step, input.typed);
      return;
    case "started":
      state.traits = { ...state.traits, evidence: input.evidence };
      state.resumed = input.resumed;
      state.startedAt = state.now;
      Object.assign(state, { child: "starting", since: state.now, kindSince: state.now });
      return;
    case "exited":
      return onExited(step, input);
  }
}

/** What `input`, at time `now`, makes of `state`, which is left as it was. */
export function next(state: State, input: Input, now: number): { state: State; effects: Effect[] } {
  const step: Step = {
    state: { ...state, now, turn: state.turn && { ...state.turn } },
    effects: [],
  };
  apply(step, input);
  return step;
}
