/** The changes that a turn goes through, whatever causes them. */
import type { AgentEvent, ToolEvent, Verdict } from "../../protocol/agent_messages.ts";
import type { TurnEnd } from "../../protocol/turn_end.ts";
import type {
  Call,
  Change,
  Gained,
  KeyTask,
  OpenDialog,
  PromptKind,
  Queued,
  Turn,
} from "./state.ts";

export const UNEXPLAINED_STOP =
  "the agent stopped without saying that it had finished; attach to see its screen";

/** Even with every character escaped, a reply of this length fits one frame. */
export const MAX_REPLY_LENGTH = 1 << 20;
/** A tool's input and output are there to be shown, and the CLI keeps them whole. */
export const MAX_TOOL_TEXT = 64 << 10;
/** After an early end a CLI may put the prompt back in its box, a moment after it looks idle. */
const NO_TYPING_AFTER_CANCEL_MS = 600;
/** A CLI may record a whole turn before it draws its box without the prompt. */
const OUTDATED_BOX_MS = 5000;

export type TurnResult = Pick<TurnEnd, "result" | "error" | "interrupted" | "limit">;

export function emit({ effects }: Change, event: AgentEvent): void {
  effects.push({ type: "emit", event });
}

export function press({ state, effects }: Change, task: KeyTask): void {
  state.isPressingKeys = true;
  effects.push({ type: "type", ...task });
}

export function openCalls(turn: Turn | undefined): Call[] {
  return [...turn?.tools.values() ?? []].filter(({ status }) => status === "started");
}

/** The event for `call`, with long values cut. */
export function eventOf(whole: Call): ToolEvent {
  const { questions: _, plan: _plan, summary: _summary, input, output, command, ...call } = whole;
  const json = JSON.stringify(input) ?? "";
  return {
    ...call,
    command: command?.slice(0, MAX_TOOL_TEXT),
    input: json.length > MAX_TOOL_TEXT ? json.slice(0, MAX_TOOL_TEXT) : input,
    output: output?.slice(0, MAX_TOOL_TEXT),
  };
}

/** `turn` as it goes back into the queue. */
export function queuedAgain({ id, prompt, kind }: Turn, attempts: number): Queued {
  return { id, prompt, kind, attempts };
}

/** Whether `turn` is a command or a shell line that has not become a prompt for the model. */
export function isLocalCommand(turn: Turn | undefined): boolean {
  return turn?.kind !== undefined && !turn.promptConfirmed;
}

/** Whether a key has been pressed that may have stopped the turn. */
export function wasStopped(turn: Turn): boolean {
  return !!turn.mayBeStoppedBy && (turn.mayBeStoppedBy !== "caller" || turn.cancels > 0);
}

/** Notes which conversation the CLI is in. */
export function enterConversation(change: Change, id: string): void {
  if (id !== change.state.conversation) emit(change, { type: "conversation", id });
  change.state.conversation = id;
  change.state.lacksConversation = false;
}

export function newId({ state }: Change): string {
  return `${state.idPrefix}-${++state.ids}`;
}

/** Makes `queued` the turn in progress. */
export function begin({ state }: Change, queued: Queued, by: Turn["by"]): Turn {
  state.sent = state.limit = undefined;
  return state.turn = {
    ...queued,
    by,
    phase: by === "caller" ? "typing" : "working",
    enteredAt: state.now,
    enters: 0,
    promptConfirmed: false,
    sawWork: false,
    reply: "",
    streamedAt: 0,
    tools: new Map(),
    answeredByKey: [],
    cancels: 0,
    cancelledAt: 0,
  };
}

/** Opens the turn of a prompt that relaykit did not type. */
export function observe(
  change: Change,
  prompt: string,
  by: "person" | "agent",
  kind?: PromptKind,
): Turn {
  const { state } = change;
  if (by === "person") state.unreportedEnters = Math.max(state.unreportedEnters - 1, 0);
  const text = prompt.slice(0, MAX_REPLY_LENGTH);
  const turn = begin(change, { id: newId(change), prompt: text, kind, attempts: 0 }, by);
  emit(change, { type: "prompt", turn: turn.id, text, by, kind });
  emit(change, { type: "turn", turn: turn.id, state: "working" });
  return turn;
}

/** Notes that Enter has been pressed. */
export function enter(change: Change, turn: Turn): void {
  if (turn.phase !== "typing") return;
  Object.assign(turn, { phase: "entered", enteredAt: change.state.now, enters: 1 });
  emit(change, { type: "turn", turn: turn.id, state: "submitted" });
}

/** Notes that the agent has the prompt, and works on it or waits for an answer. */
export function advance(change: Change, turn: Turn, phase: "working" | "waiting"): void {
  if (turn.phase === phase) return;
  if (turn.phase === "entered") {
    change.effects.push({ type: "settle", turn: turn.id, submission: "delivered" });
  }
  turn.phase = phase;
  emit(change, { type: "turn", turn: turn.id, state: phase });
}

/** Adds to the reply, as far as the limit allows. */
export function say(change: Change, turn: Turn, more: string): void {
  const text = more.slice(0, MAX_REPLY_LENGTH - turn.reply.length);
  if (text !== more) turn.truncated = true;
  if (text === "") return;
  turn.reply += text;
  emit(change, {
    type: "text",
    turn: turn.id,
    text,
    source: turn.promptConfirmed ? "exact" : "screen",
  });
}

/** What a caller's choice of `option` means. */
function verdictOf({ request, isForm }: OpenDialog, option: string): Verdict {
  const kind = request.options.find(({ id }) => id === option)?.kind ?? "other";
  if (kind.startsWith("reject")) return "denied";
  return isForm || kind === "other" ? "answered" : "allowed";
}

/** Says that the open dialog, if any, needs no answer any more. */
export function resolve(change: Change, option?: string): void {
  const { state } = change;
  if (!state.dialog) return;
  const verdict = option === undefined ? undefined : verdictOf(state.dialog, option);
  emit(change, { type: "resolved", request: state.dialog.request.request, option, verdict });
  const { reason } = state.dialog;
  if (verdict === "denied" && reason) change.effects.push({ type: "followUp", text: reason });
  state.dialog = undefined;
  if (state.turn?.phase === "waiting") advance(change, state.turn, "working");
}

/** Ends a turn whose prompt was never sent. */
export function drop(change: Change, turn: string, ending: TurnResult): void {
  const cancelledBy = ending.result === "cancelled" ? "caller" : undefined;
  emit(change, { type: "end", turn, reply: "", source: "screen", cancelledBy, ...ending });
  change.effects.push({ type: "settle", turn, submission: "uncertain" });
}

/** Most CLIs say nothing more of a call that was refused or interrupted. */
function failOpenCalls(change: Change, turn: Turn): void {
  const output = turn.mayBeStoppedBy === "denial"
    ? "The call was refused."
    : "The turn ended before the call did.";
  for (const { id, name, kind } of openCalls(turn)) {
    emit(change, { type: "tool", turn: turn.id, id, status: "failed", name, kind, output });
  }
}

/** Ends the turn in progress. With `shown`, the reply is the screen's. */
export function end(change: Change, turn: Turn, seen: TurnResult, shown?: Gained): void {
  const { state } = change;
  const wasCut = seen.result === "finished" && turn.subagentsStopped;
  const ending: TurnResult = wasCut ? { result: "cancelled" } : seen;
  const gained = shown?.repeats && ending.result !== "finished" ? { ...shown, text: "" } : shown;
  if (state.dialog?.request.turn === turn.id) {
    // The model may finish with an answer before its last key is seen to have worked.
    resolve(change, ending.result === "finished" ? state.dialog.choosing : undefined);
  }
  // Nothing but that key has been pressed, and the CLI has dropped the call and the turn.
  const byKey = turn.answeredByKey.at(-1);
  if (byKey && seen.result === "cancelled" && turn.mayBeStoppedBy === "denial") {
    emit(change, { type: "verdict", request: byKey.request, verdict: "denied" });
  }
  failOpenCalls(change, turn);
  const streams = state.traits.streamScreen && !turn.promptConfirmed;
  if (streams && gained?.text.startsWith(turn.reply)) {
    say(change, turn, gained.text.slice(turn.reply.length));
  }
  const reply = gained?.text.slice(0, MAX_REPLY_LENGTH) ?? turn.reply;
  emit(change, {
    type: "end",
    turn: turn.id,
    reply,
    source: turn.promptConfirmed && !gained ? "exact" : "screen",
    lastMessageAt: gained ? undefined : turn.lastMessageAt,
    truncated: (gained ? gained.truncated || reply !== gained.text : turn.truncated) || undefined,
    stopReason: ending.result === "cancelled" ? undefined : turn.stopReason,
    cancelledBy: ending.result === "cancelled" ? turn.mayBeStoppedBy ?? "person" : undefined,
    ...ending,
  });
  if (turn.phase === "typing" || turn.phase === "entered") {
    change.effects.push({ type: "settle", turn: turn.id, submission: "uncertain" });
  }
  if (ending.result !== "finished") {
    state.mayTypeAt = state.now + NO_TYPING_AFTER_CANCEL_MS;
    // What a person's cancel puts back in the box is theirs to edit.
    if (turn.mayBeStoppedBy !== "person" && turn.by !== "agent") {
      const mayBeOutdated = turn.promptConfirmed && !turn.sawWork;
      const notBefore = state.now + (mayBeOutdated ? OUTDATED_BOX_MS : 0);
      state.leftover = { prompt: turn.prompt, notBefore };
    }
  }
  if (!isLocalCommand(turn)) {
    state.unconfirmedPrompt = turn.promptConfirmed ? undefined : turn.prompt;
  }
  state.lastTurn = turn.id;
  state.limit = ending.limit && { ...ending.limit, since: state.now };
  state.ignoreLateEvents = true;
  state.form = undefined;
  state.notice = undefined;
  state.turn = state.overtaken && { ...state.overtaken, enteredAt: state.now };
  state.overtaken = undefined;
}
