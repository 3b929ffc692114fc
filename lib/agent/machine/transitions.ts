/** The changes that a turn goes through, whatever causes them. */
import type { AgentEvent } from "../../protocol/agent_messages.ts";
import type { TurnEnd } from "../../protocol/turn_end.ts";
import type { Gained, Job, Queued, Step, Turn } from "./state.ts";

/** Even with every character escaped, a reply of this length fits one frame. */
export const MAX_REPLY_LENGTH = 1 << 20;
/** After an early end a CLI may put the prompt back in its box, a moment after it looks idle. */
const CALM_AFTER_CANCEL_MS = 600;

export type Ending = Pick<TurnEnd, "result" | "error" | "interrupted">;

export function emit({ effects }: Step, event: AgentEvent): void {
  effects.push({ type: "emit", event });
}

export function press({ state, effects }: Step, job: Job): void {
  state.busy = true;
  effects.push({ type: "type", ...job });
}

export function newId({ state }: Step): string {
  return `${state.idPrefix}-${++state.ids}`;
}

/** Makes `queued` the turn in progress. */
export function begin({ state }: Step, queued: Queued, by: Turn["by"]): Turn {
  state.sentAt = undefined;
  return state.turn = {
    ...queued,
    by,
    phase: by === "caller" ? "typing" : "working",
    enteredAt: state.now,
    enters: 0,
    heard: false,
    sawWork: false,
    closingAt: 0,
    reply: "",
    streamedAt: 0,
    tools: new Map(),
    cancels: 0,
    cancelledAt: 0,
  };
}

/** Opens the turn of a prompt that relaykit did not type. */
export function observe(step: Step, prompt: string): Turn {
  const text = prompt.slice(0, MAX_REPLY_LENGTH);
  const turn = begin(step, { id: newId(step), prompt: text, attempts: 0 }, "person");
  emit(step, { type: "prompt", turn: turn.id, text, by: "person" });
  emit(step, { type: "turn", turn: turn.id, state: "working" });
  return turn;
}

/** Notes that Enter has been pressed. */
export function enter(step: Step, turn: Turn): void {
  if (turn.phase !== "typing") return;
  Object.assign(turn, { phase: "entered", enteredAt: step.state.now, enters: 1 });
  emit(step, { type: "turn", turn: turn.id, state: "submitted" });
}

/** Notes that the agent has the prompt, and works on it or waits for an answer. */
export function advance(step: Step, turn: Turn, phase: "working" | "waiting"): void {
  if (turn.phase === phase) return;
  if (turn.phase === "entered") {
    step.effects.push({ type: "settle", turn: turn.id, submission: "delivered" });
  }
  turn.phase = phase;
  emit(step, { type: "turn", turn: turn.id, state: phase });
}

/** Adds to the reply, as far as the limit allows. */
export function say(step: Step, turn: Turn, more: string): void {
  const text = more.slice(0, MAX_REPLY_LENGTH - turn.reply.length);
  if (text !== more) turn.truncated = true;
  if (text === "") return;
  turn.reply += text;
  emit(step, { type: "text", turn: turn.id, text, source: turn.heard ? "exact" : "screen" });
}

/** Says that the open dialog, if any, needs no answer any more. */
export function resolve(step: Step, option?: string): void {
  const { state } = step;
  if (!state.dialog) return;
  emit(step, { type: "resolved", request: state.dialog.request.request, option });
  state.dialog = undefined;
  if (state.turn?.phase === "waiting") advance(step, state.turn, "working");
}

/** Ends a turn whose prompt was never sent. */
export function drop(step: Step, turn: string, ending: Ending): void {
  const cancelledBy = ending.result === "cancelled" ? "caller" : undefined;
  emit(step, { type: "end", turn, reply: "", source: "screen", cancelledBy, ...ending });
  step.effects.push({ type: "settle", turn, submission: "uncertain" });
}

/** Ends the turn in progress. With `shown`, the reply is the screen's. */
export function end(step: Step, turn: Turn, ending: Ending, shown?: Gained): void {
  const { state } = step;
  const gained = shown?.repeats && ending.result !== "finished" ? { ...shown, text: "" } : shown;
  if (state.dialog?.request.turn === turn.id) resolve(step);
  const streams = state.traits.streamScreen && !turn.heard;
  if (streams && gained?.text.startsWith(turn.reply)) {
    say(step, turn, gained.text.slice(turn.reply.length));
  }
  const reply = gained?.text.slice(0, MAX_REPLY_LENGTH) ?? turn.reply;
  emit(step, {
    type: "end",
    turn: turn.id,
    reply,
    source: turn.heard && !gained ? "exact" : "screen",
    lastMessageAt: gained ? undefined : turn.lastMessageAt,
    truncated: (gained ? gained.truncated || reply !== gained.text : turn.truncated) || undefined,
    cancelledBy: ending.result === "cancelled" ? turn.stoppedBy ?? "person" : undefined,
    ...ending,
  });
  if (turn.phase === "typing" || turn.phase === "entered") {
    step.effects.push({ type: "settle", turn: turn.id, submission: "uncertain" });
  }
  if (ending.result !== "finished") {
    state.calmAt = state.now + CALM_AFTER_CANCEL_MS;
    // What a person's cancel puts back in the box is theirs to edit.
    if (turn.stoppedBy !== "person") state.leftover = { prompt: turn.prompt };
  }
  state.unheard = turn.heard ? undefined : turn.prompt;
  state.deaf = true;
  state.turn = undefined;
}
