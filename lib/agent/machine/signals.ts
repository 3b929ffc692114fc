/** What a CLI's own record does to the turn. */
import type { Signal, ToolSignal } from "../evidence/evidence.ts";
import { squash } from "../screen/reply_text.ts";
import { endCommand } from "./commands.ts";
import { onCallEnded, onVerdict } from "./dialogs.ts";
import type { Call, Change, Turn } from "./state.ts";
import {
  advance,
  emit,
  end,
  enter,
  enterConversation,
  eventOf,
  isLocalCommand,
  MAX_TOOL_TEXT,
  observe,
  queuedAgain,
  say,
  UNEXPLAINED_STOP,
} from "./transitions.ts";

type Of<Type extends Signal["type"]> = Extract<Signal, { type: Type }>;

const BETWEEN_MESSAGES = "\n\n";

/** CLIs trim a prompt, expand its tabs, and wrap or extend it. */
function reports({ text, automatic }: Of<"prompt">, prompt: string | undefined): boolean {
  return !automatic && prompt !== undefined && squash(text).includes(squash(prompt));
}

/** The model is at work again. */
function carryOn(turn: Turn): void {
  turn.modelStop = undefined;
  turn.delegated = false;
}

/** Makes way for a turn that the CLI has started by itself while a caller's prompt was being sent. */
function giveWay(change: Change, turn: Turn): void {
  const { state } = change;
  state.turn = undefined;
  if (turn.phase !== "typing") {
    state.overtaken = turn;
    return;
  }
  change.effects.push({ type: "abandon" });
  state.queue = [queuedAgain(turn, turn.attempts), ...state.queue];
  state.leftover = { prompt: turn.prompt };
}

/** Ends a turn because the CLI has taken the next prompt. */
function endOvertaken(change: Change, turn: Turn): void {
  const { modelStop, mayBeStoppedBy } = turn;
  if (mayBeStoppedBy && (!modelStop || modelStop.mayBeCancel || modelStop.brokenOff)) {
    return end(change, turn, { result: "cancelled" });
  }
  const error = modelStop?.brokenOff ? UNEXPLAINED_STOP : modelStop?.error;
  end(change, turn, { result: error ? "failed" : "finished", error });
}

function onPrompt(change: Change, signal: Of<"prompt">): void {
  const { state } = change;
  // A person has sent this prompt right after their command.
  if (
    isLocalCommand(state.turn) && state.turn!.by === "person" &&
    state.enterAt > state.turn!.enteredAt
  ) {
    if (!signal.automatic && signal.text !== "") endCommand(change, state.turn!);
  }
  enterConversation(change, signal.conversation);

  // A CLI may tell its model of a shell line in words of its own.
  const isShellLine = (state.turn ?? state.sent)?.kind === "shell";
  const byPerson = (!signal.automatic || isShellLine) && state.unreportedEnters > 0;
  const { turn } = state;
  if (turn?.promptConfirmed) {
    // A prompt that nobody sent is a hook's or a subagent's, and belongs to the turn that is open.
    const joins = turn.delegated || signal.joins || (!byPerson && !turn.mayBeStoppedBy);
    if (joins && !reports(signal, state.overtaken?.prompt)) {
      if (byPerson) state.unreportedEnters--;
      return carryOn(turn);
    }
    endOvertaken(change, turn);
  } else {
    const isOurs = !!turn && turn.phase !== "typing" && reports(signal, turn.prompt);
    const isLate = !isOurs && !state.sent &&
      reports(signal, state.unconfirmedPrompt);
    state.unconfirmedPrompt = undefined;
    if (isLate) {
      state.ignoreLateEvents = true;
      return;
    }
    const isAnothers = turn?.phase === "typing" ? !reports(signal, turn.prompt) : signal.automatic;
    if (turn && isAnothers && !isShellLine) giveWay(change, turn);
  }

  const command = byPerson && state.sent?.kind ? state.sent : undefined;
  const confirmed = state.turn ??
    observe(change, command?.text ?? signal.text, byPerson ? "person" : "agent", command?.kind);
  confirmed.promptConfirmed = true;
  confirmed.recordedAt = state.now;
  state.ignoreLateEvents = false;
  enter(change, confirmed);
  if (confirmed.phase === "entered") advance(change, confirmed, "working");
}

function onText(change: Change, turn: Turn, { message, text }: Of<"text">): void {
  if (text === "") return;
  carryOn(turn);
  if (turn.reply !== "" && message !== turn.message) {
    say(change, turn, BETWEEN_MESSAGES);
    turn.lastMessageAt = turn.reply.length;
  }
  turn.message = message;
  say(change, turn, text);
}

/** Takes back what was streamed but is not in the CLI's record, and adds what was missed. */
function onMessages(change: Change, turn: Turn, { texts }: Of<"messages">): void {
  const whole = texts.join(BETWEEN_MESSAGES);
  if (turn.truncated || squash(whole) === squash(turn.reply)) return;
  let keep = 0;
  while (keep < turn.reply.length && turn.reply[keep] === whole[keep]) keep++;
  if (keep < turn.reply.length) {
    // Whole lines are taken back, which also never splits a character.
    keep = keep === 0 ? 0 : turn.reply.lastIndexOf("\n", keep - 1) + 1;
    turn.reply = turn.reply.slice(0, keep);
    emit(change, { type: "retract", turn: turn.id, keep });
  }
  say(change, turn, whole.slice(keep));
  turn.lastMessageAt = texts.length > 1 ? whole.length - texts.at(-1)!.length : undefined;
}

function onTool(change: Change, turn: Turn, { verdict, ...signal }: ToolSignal): void {
  const known = turn.tools.get(signal.id);
  if (known && known.status !== "started") return;
  const sameInput = JSON.stringify(signal.input) === JSON.stringify(known?.input);
  if (known && signal.status === "started" && sameInput) return;
  const name = known?.name ?? signal.name ?? "tool";
  const { id, status, output } = signal;
  const call: Call = known && status !== "started"
    ? { type: "tool", turn: turn.id, id, status, name, kind: known.kind, output }
    : { ...signal, turn: turn.id, name };
  // A subagent's calls go on while the model itself waits.
  if (!turn.delegated) turn.modelStop = undefined;
  // A person's key in a dialog counts as a refusal until the tool is seen to have run.
  const ran = signal.status === "completed" || verdict === "allowed";
  if (ran && turn.mayBeStoppedBy === "denial") turn.mayBeStoppedBy = undefined;
  const kept = signal.status === "started"
    ? call
    : { type: call.type, turn: turn.id, id, status, name };
  turn.tools = new Map(turn.tools).set(call.id, kept);
  if (status !== "started") onCallEnded(change, turn, { ...signal, verdict }, call.kind);
  emit(change, eventOf(call));
  const entries = signal.plan ?? known?.plan;
  if (entries && status === "completed") emit(change, { type: "plan", turn: turn.id, entries });
}

function onAnswer(change: Change, turn: Turn, signal: Of<"answer">): void {
  const { model, tokens: used, contextSize: size, stopReason } = signal;
  change.state.model = model ?? change.state.model;
  turn.stopReason = stopReason;
  if (used) emit(change, { type: "usage", turn: turn.id, used, size });
}

/** A model call may be recorded after its turn has ended, as when that was cancelled. */
function onTokens(change: Change, signal: Of<"tokens">): void {
  const { turn, lastTurn } = change.state;
  const id = turn && (turn.promptConfirmed || isLocalCommand(turn))
    ? turn.id
    : lastTurn ?? turn?.id;
  if (id !== undefined) emit(change, { ...signal, turn: id });
}

export function onSignal(change: Change, signal: Signal): void {
  if (signal.type === "tokens") return onTokens(change, signal);
  if (signal.type === "conversation") return enterConversation(change, signal.id);
  if (signal.type === "prompt") return onPrompt(change, signal);
  const { turn, traits, ignoreLateEvents, now } = change.state;
  if (signal.type === "lost") change.state.traits = { ...traits, evidence: false };
  if (signal.type === "complaint" && turn && turn.phase !== "typing") {
    turn.complaint = { text: signal.text };
  }
  if (!turn?.promptConfirmed || ignoreLateEvents) return;
  turn.recordedAt = now;
  switch (signal.type) {
    case "text":
      return onText(change, turn, signal);
    case "thought": {
      const text = signal.text.slice(0, MAX_TOOL_TEXT).toWellFormed();
      return text ? emit(change, { type: "thought", turn: turn.id, text }) : undefined;
    }
    case "answer":
      return onAnswer(change, turn, signal);
    case "messages":
      return onMessages(change, turn, signal);
    case "tool":
      return onTool(change, turn, signal);
    case "limited":
      change.state.limit = signal.limit && { ...signal.limit, since: now };
      return;
    case "verdict":
      return onVerdict(change, turn, signal.call, signal.verdict);
    case "stop": {
      const { graceMs, error, mayBeCancel, brokenOff } = signal;
      turn.delegated = false;
      turn.modelStop = { at: now, graceMs, error, mayBeCancel, brokenOff };
      return;
    }
    case "delegated":
      turn.delegated = true;
      turn.modelStop = undefined;
      return;
    case "end":
      if (signal.subagentsGoOn && turn.mayBeStoppedBy === "caller" && !turn.subagentsStopped) {
        return onSignal(change, { type: "delegated" });
      }
      return end(change, turn, { result: signal.result, error: signal.error, limit: signal.limit });
  }
}
