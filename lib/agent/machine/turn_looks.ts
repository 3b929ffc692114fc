/** What the screen, and the passing of time, do to the turn in progress. */
import { squash } from "../screen/reply_text.ts";
import { endCommand, watchCommand } from "./commands.ts";
import type { Change, Gained, Look, Turn } from "./state.ts";
import * as wait from "./timings.ts";
import {
  advance,
  end,
  isLocalCommand,
  openCalls,
  press,
  queuedAgain,
  say,
  UNEXPLAINED_STOP,
  wasStopped,
} from "./transitions.ts";

/** What CLIs show in their box for an image. */
const LABEL = /\[(Image|📷)[^\]]*\]/gu;

/** Whether `draft` is `prompt`, a part of it, or the label of a folded paste. */
export function isOurs(draft: string, prompt: string): boolean {
  const whole = squash(prompt);
  return /\[Paste/.test(draft) || draft.split("\n").some((row) => {
    const text = squash(row.replace(LABEL, ""));
    return text !== "" && whole.includes(text);
  });
}

/** Waits for a sign that the agent took the prompt. Enter is pressed again only on our own text. */
function confirm(change: Change, turn: Turn, look: Look): void {
  const { reading, traits, now, since } = change.state;
  const waited = now - turn.enteredAt;
  const unsent = reading.kind === "input" && reading.draft !== "";
  const isAnswered = (): boolean =>
    reading.kind === "input" && !unsent && look.gained(turn.prompt).fresh;
  // A line may have been taken without a word, but an empty box may also have lost the prompt.
  const taken = traits.readsLines
    ? !unsent && (reading.kind !== "input" || look.gained(turn.prompt).fresh)
    : turn.sawWork || (turn.kind ? !unsent : isAnswered());
  if (taken) {
    if (!traits.evidence || turn.kind || waited >= wait.EVIDENCE_MS) {
      advance(change, turn, "working");
    }
    return;
  }
  if (unsent && turn.mayBeStoppedBy && waited >= wait.ENTER_AGAIN_MS) {
    return end(change, turn, { result: "cancelled" });
  }
  const stuck = unsent && !traits.readsLines &&
    Math.min(waited, now - since) >= wait.ENTER_AGAIN_MS;
  // Codex leaves a command that it does not know in its box.
  if (stuck && turn.kind && look.gained(turn.prompt).error) return endCommand(change, turn, look);
  if (stuck && turn.enters < wait.MAX_ENTERS && isOurs(reading.draft, turn.prompt)) {
    turn.enters++;
    turn.enteredAt = now;
    press(change, { task: "enter" });
  } else if (waited >= wait.UNCONFIRMED_MS) {
    const error = "nothing shows that the agent took the prompt; attach to see its screen";
    end(change, turn, wasStopped(turn) ? { result: "cancelled" } : { result: "failed", error });
  }
}

/** Cancel keys mean something else to an idle CLI, so they wait until it shows that it works. */
function interrupt(change: Change, turn: Turn): void {
  const { reading, traits, now, since } = change.state;
  if (turn.cancels > 0 && now - turn.cancelledAt < wait.CANCEL_AGAIN_MS) return;
  // A screen that no pattern knows may be the form of a question, or the panel of a command.
  const isCovered = !traits.readsLines && reading.kind === "unknown" &&
    now - since >= wait.STILL_MS &&
    (isLocalCommand(turn) || openCalls(turn).some(({ questions }) => questions));
  const surely = reading.kind === "working" || reading.kind === "dialog" || isCovered;
  const maybe = traits.readsLines ? reading.kind !== "input" : !traits.showsWork;
  const unreadable = !surely && reading.kind !== "input";
  if (turn.cancels === wait.MAX_CANCELS || (turn.cancels > 0 && unreadable)) {
    if (now - turn.cancelledAt < wait.MAX_CANCELS * wait.CANCEL_AGAIN_MS) return;
    return end(change, turn, { result: "failed", error: "the agent did not stop when asked to" });
  }
  if (!surely && !(maybe && turn.cancels === 0)) return;
  turn.cancels++;
  turn.cancelledAt = now;
  turn.subagentsStopped ||= turn.delegated;
  press(change, { task: turn.delegated ? "stopSubagents" : "cancel" });
}

/** Ends, now that the input shows, a turn whose prompt the CLI reported but not its end. */
function endConfirmed(change: Change, turn: Turn, look: Look, idleMs: number): void {
  const { now, reading, traits } = change.state;
  if (turn.modelStop) {
    const { at, graceMs, error, mayBeCancel, brokenOff } = turn.modelStop;
    const isCancel = (mayBeCancel || brokenOff) && wasStopped(turn);
    const neededMs = graceMs === 0 ? 0 : Math.max(
      isCancel ? 0 : graceMs,
      turn.mayBeStoppedBy ? wait.STILL_MS : turn.sawWork ? 0 : wait.BOX_IDLE_MS,
    );
    // A user's settings can hide each sign of work that the profile knows, but a spinner prints.
    const mayBeSpinning = !turn.sawWork && look.quietMs < Math.min(neededMs, wait.SPINNER_MS);
    if (Math.min(idleMs, now - at) < neededMs || mayBeSpinning) return;
    if (isCancel) return end(change, turn, { result: "cancelled" });
    if (brokenOff) {
      const shown = look.gained(turn.prompt).error;
      return end(change, turn, { result: "failed", error: shown ?? UNEXPLAINED_STOP });
    }
    return end(change, turn, { result: error ? "failed" : "finished", error });
  }
  if (turn.delegated) {
    // A refusal in a subagent ends only that. An idle CLI has no key that stops its subagents.
    const cancelled = turn.mayBeStoppedBy === "caller" || turn.mayBeStoppedBy === "person";
    if (cancelled && idleMs >= wait.STILL_MS) end(change, turn, { result: "cancelled" });
    return;
  }
  // Some CLIs report no cancel.
  if (wasStopped(turn) && turn.sawWork && idleMs >= wait.STILL_MS) {
    return end(change, turn, { result: "cancelled" });
  }
  const giveUpMs = (turn.sawWork ? 2 : 5) * wait.EVIDENCE_MS;
  const silentMs = Math.min(idleMs, look.quietMs, now - (turn.recordedAt ?? 0));
  if (silentMs < giveUpMs) return;
  // A cancel may come before any work has shown, and then only this silence says that it worked.
  if (wasStopped(turn)) return end(change, turn, { result: "cancelled" });
  // The record has broken off. Some CLIs put the prompt back in their box when they give up.
  const theirsToEdit = reading.kind === "input" && reading.draft !== "" &&
    !isOurs(reading.draft, turn.prompt);
  if (theirsToEdit) return;
  const gained = look.gained(turn.prompt);
  if (!traits.evidence && !gained.error) return end(change, turn, { result: "finished" }, gained);
  const error = gained.error ?? turn.complaint?.text ?? UNEXPLAINED_STOP;
  end(change, turn, { result: "failed", error });
}

/**
 * Copilot drops a prompt that comes while it is still winding up a refused call, or puts it back in
 * its box. The work that was seen, and the text that came of it, were then the last turn's.
 */
function wasDropped({ state }: Change, turn: Turn, gained: Gained): boolean {
  const { traits, reading, conversation, unconfirmedPrompt } = state;
  const wouldReport = traits.evidence && !!conversation && unconfirmedPrompt === undefined;
  if (!wouldReport || turn.by !== "caller" || gained.truncated) return false;
  const isBack = reading.kind === "input" && isOurs(reading.draft, turn.prompt);
  return isBack || !!gained.lacksEcho;
}

function sendAgain(change: Change, turn: Turn): void {
  const { state } = change;
  if (turn.attempts + 1 === wait.MAX_ATTEMPTS) {
    const error = "the agent dropped the prompt each time; attach to see its screen";
    return end(change, turn, { result: "failed", error });
  }
  state.queue = [queuedAgain(turn, turn.attempts + 1), ...state.queue];
  state.leftover = { prompt: turn.prompt };
  state.turn = undefined;
}

/** Ends, now that the input shows, a turn that only the screen knows of. */
function endByScreen(change: Change, turn: Turn, look: Look, idleMs: number): void {
  const { traits } = change.state;
  if (idleMs < (traits.readsLines ? wait.LINE_IDLE_MS : wait.BOX_IDLE_MS)) return;
  if (traits.evidence && idleMs < wait.EVIDENCE_MS) return;
  const watched = traits.readsLines || turn.sawWork;
  const quiet = look.quietMs >= (watched ? wait.LINE_IDLE_MS : wait.STILL_MS);
  if (!quiet && !(turn.sawWork && idleMs >= wait.STILL_MS)) return;
  const gained = look.gained(turn.prompt);
  const stopped = wasStopped(turn);
  if (!stopped && wasDropped(change, turn, gained)) return sendAgain(change, turn);
  if (!gained.fresh && !stopped && !(turn.sawWork && idleMs >= wait.EMPTY_REPLY_MS)) return;
  const result = stopped ? "cancelled" : gained.error ? "failed" : "finished";
  end(change, turn, { result, error: stopped ? undefined : gained.error }, gained);
}

/** Ends a turn whose prompt the CLI has not taken, and has said something about. */
function endRejected(change: Change, turn: Turn, look: Look): void {
  const reason = turn.complaint?.text ?? look.gained(turn.prompt).text.replace(/\s+/g, " ");
  // The message reached the CLI, so it does not stay in the inbox as uncertain.
  advance(change, turn, "working");
  end(change, turn, { result: "failed", error: `the agent rejected the prompt: ${reason}` });
}

/** Sends the lines of a screen-read reply that are complete. */
function stream(change: Change, turn: Turn, look: Look): void {
  const { now, traits } = change.state;
  if (now - turn.streamedAt < wait.STREAM_GAP_MS) return;
  turn.streamedAt = now;
  const { text, fresh } = look.gained(turn.prompt);
  const whole = traits.readsLines ? text : text.slice(0, Math.max(text.lastIndexOf("\n"), 0));
  if (fresh && whole.startsWith(turn.reply)) say(change, turn, whole.slice(turn.reply.length));
}

export function watchTurn(change: Change, turn: Turn, look: Look): void {
  const { state } = change;
  const { reading, traits, now } = state;
  const isOpen = (): boolean => state.turn === turn && !state.isPressingKeys;
  if (turn.phase === "typing") return;
  if (reading.kind === "working" || reading.kind === "dialog") turn.sawWork = true;
  // Work that goes on well after a refusal or a person's key shows that these ended nothing.
  const goesOn = reading.kind === "working" && now - turn.cancelledAt > 2 * wait.CANCEL_AGAIN_MS;
  if (goesOn && turn.mayBeStoppedBy !== "caller") turn.mayBeStoppedBy = undefined;
  if (state.isPressingKeys) return;

  const idleMs = reading.kind === "input"
    ? now - Math.max(state.kindSince, turn.enteredAt, turn.cancelledAt)
    : undefined;
  if (turn.complaint && !turn.promptConfirmed && !turn.kind && (idleMs ?? 0) >= wait.EVIDENCE_MS) {
    return endRejected(change, turn, look);
  }
  if (turn.phase === "entered") confirm(change, turn, look);
  if (isOpen() && turn.mayBeStoppedBy === "caller") interrupt(change, turn);
  if (!isOpen() || turn.phase === "entered") return;
  if (idleMs !== undefined && turn.promptConfirmed) endConfirmed(change, turn, look, idleMs);
  else if (idleMs !== undefined && turn.kind) watchCommand(change, turn, look, idleMs);
  else if (idleMs !== undefined) endByScreen(change, turn, look, idleMs);
  if (isOpen() && traits.streamScreen && !traits.evidence) stream(change, turn, look);
}
