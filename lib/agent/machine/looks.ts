/** What the screen, and the passing of time, do to the turn. */
import { kindOf, questionOf } from "../dialog.ts";
import { keyOf, keyOfDialog } from "../reading.ts";
import { squash } from "../reply_text.ts";
import type { Look, OpenDialog, State, Step, Turn } from "./state.ts";
import { isIdle } from "./status.ts";
import { advance, begin, emit, end, newId, observe, press, resolve, say } from "./transitions.ts";

/** How long the first input box must stay: at least, on a slow machine, and if it looks early. */
const START = { leastMs: 700, slowMs: 4000, earlyMs: 20_000 };
/** A dialog may be drawn in several writes, and vanishes for a moment when a window is resized. */
const DIALOG_MS = 250, REDRAW_MS = 400;
/** How long an input must show for the screen to be taken as idle, and not as between two frames. */
const LINE_IDLE_MS = 60, BOX_IDLE_MS = 150;
/** How long a CLI's account may trail its screen. It is also how long a person's Enter may. */
export const EVIDENCE_MS = 2000;
/** With no sign of work to wait for, how long a reply must stand still. */
const STILL_MS = 1000;
const EMPTY_REPLY_MS = 5000;
/** A tool call, which would carry the turn on, is recorded within this time of its message. */
const ANSWERED_MS = 60;
/** How long Enter may seem to do nothing before it is pressed again, and before the turn fails. */
const ENTER_AGAIN_MS = 1500, MAX_ENTERS = 3, UNCONFIRMED_MS = 30_000;
const CANCEL_AGAIN_MS = 2500, MAX_CANCELS = 4;
const STREAM_GAP_MS = 200;

function watchOpenDialog(step: Step, open: OpenDialog): void {
  const { state } = step;
  const { reading, now } = state;
  const shows = reading.kind === "dialog" &&
    keyOfDialog(reading.dialog) === keyOfDialog(open.dialog);
  if (shows) state.dialog = { ...open, seenAt: now };
  else if (!open.choosing && now - Math.max(open.seenAt, state.kindSince) >= REDRAW_MS) {
    resolve(step);
  }
}

function watchDialog(step: Step): void {
  const { state } = step;
  const { reading, turn, now } = state;
  if (reading.kind !== "dialog" || state.dialog || state.busy) return;
  if (now - state.since < DIALOG_MS || now < state.answeredUntil) return;
  if (turn?.stoppedBy === "caller") return;
  const { dialog, approval } = reading;
  const open = [...turn?.tools.values() ?? []].filter(({ status }) => status === "started");
  const request = {
    type: "request",
    request: newId(step),
    kind: approval && turn ? "approval" : "dialog",
    turn: turn?.id,
    tool: open.length === 1 ? open[0].id : undefined,
    question: questionOf(dialog),
    text: dialog.text,
    options: dialog.labels.map((label, at) => ({ id: `${at + 1}`, label, kind: kindOf(label) })),
  } as const;
  state.dialog = { request, dialog, seenAt: now };
  if (turn) advance(step, turn, "waiting");
  emit(step, request);
}

/** Waits for a sign that the agent took the prompt. Enter is pressed again only on our own text. */
function confirm(step: Step, turn: Turn, look: Look): void {
  const { reading, traits, now, since } = step.state;
  const waited = now - turn.enteredAt;
  const unsent = reading.kind === "input" && reading.draft !== "";
  // A line may have been taken without a word, but an empty box may also have lost the prompt.
  const taken = traits.line
    ? !unsent && (reading.kind !== "input" || look.gained(turn.prompt).fresh)
    : turn.sawWork || (reading.kind === "input" && !unsent && look.gained(turn.prompt).fresh);
  if (taken && (!traits.evidence || waited >= EVIDENCE_MS)) return advance(step, turn, "working");
  if (taken) return;
  if (unsent && turn.stoppedBy === "caller" && waited >= ENTER_AGAIN_MS) {
    return end(step, turn, { result: "cancelled" });
  }
  const stuck = unsent && !traits.line && Math.min(waited, now - since) >= ENTER_AGAIN_MS;
  if (stuck && turn.enters < MAX_ENTERS && isOurs(reading.draft, turn.prompt) && !turn.stoppedBy) {
    Object.assign(turn, { enters: turn.enters + 1, enteredAt: now });
    press(step, { job: "enter" });
  } else if (waited >= UNCONFIRMED_MS) {
    const error = "nothing shows that the agent took the prompt; attach to see its screen";
    end(step, turn, { result: "failed", error });
  }
}

/** Cancel keys mean something else to an idle CLI, so they wait until it shows that it works. */
function interrupt(step: Step, turn: Turn): void {
  const { reading, traits, now } = step.state;
  if (turn.cancels > 0 && now - turn.cancelledAt < CANCEL_AGAIN_MS) return;
  const surely = reading.kind === "working" || reading.kind === "dialog";
  const maybe = traits.line ? reading.kind !== "input" : !traits.showsWork;
  if (turn.cancels === MAX_CANCELS || (turn.cancels > 0 && !surely && reading.kind !== "input")) {
    if (now - turn.cancelledAt < MAX_CANCELS * CANCEL_AGAIN_MS) return;
    return end(step, turn, { result: "failed", error: "the agent did not stop when asked to" });
  }
  if (!surely && !(maybe && turn.cancels === 0)) return;
  Object.assign(turn, { cancels: turn.cancels + 1, cancelledAt: now });
  press(step, { job: "cancel" });
}

/** Ends, now that the input shows, a turn whose prompt the CLI reported but not its end. */
function heardEnd(step: Step, turn: Turn, look: Look, idleMs: number): void {
  const { now, reading } = step.state;
  const wait = turn.stoppedBy ? STILL_MS : turn.sawWork ? ANSWERED_MS : BOX_IDLE_MS;
  const settled = Math.min(idleMs, now - turn.closingAt) >= wait;
  if (turn.closing === "stop" || (turn.closing && settled)) {
    return end(step, turn, { result: "finished" });
  }
  // Some CLIs report no cancel.
  const stopped = turn.stoppedBy && (turn.stoppedBy !== "caller" || turn.cancels > 0);
  if (stopped && turn.sawWork && idleMs >= STILL_MS) {
    return end(step, turn, { result: "cancelled" });
  }
  // The account has broken off, or the CLI dropped the prompt, as a user's hook can make it do.
  const empty = reading.kind === "input" && reading.draft === "";
  if (empty && Math.min(idleMs, look.quietMs) >= (turn.sawWork ? 2 : 5) * EVIDENCE_MS) {
    const gained = look.gained(turn.prompt);
    const error = gained.error ?? (turn.sawWork ? undefined : "the agent gave no answer");
    end(step, turn, { result: error ? "failed" : "finished", error }, gained);
  }
}

function screenEnd(step: Step, turn: Turn, look: Look, idleMs: number): void {
  const { traits } = step.state;
  if (idleMs < (traits.line ? LINE_IDLE_MS : BOX_IDLE_MS)) return;
  if (traits.evidence && idleMs < EVIDENCE_MS) return;
  const watched = traits.line || turn.sawWork;
  if (look.quietMs < (watched ? LINE_IDLE_MS : STILL_MS) && !(turn.sawWork && idleMs >= STILL_MS)) {
    return;
  }
  const gained = look.gained(turn.prompt);
  const stopped = turn.stoppedBy && (turn.stoppedBy !== "caller" || turn.cancels > 0);
  // Work that leaves nothing on the screen is more often a pause than an empty reply.
  if (!gained.fresh && !stopped && !(turn.sawWork && idleMs >= EMPTY_REPLY_MS)) return;
  const result = stopped ? "cancelled" : gained.error ? "failed" : "finished";
  end(step, turn, { result, error: stopped ? undefined : gained.error }, gained);
}

/** Sends the lines of a screen-read reply that are complete. */
function stream(step: Step, turn: Turn, look: Look): void {
  const { now } = step.state;
  if (now - turn.streamedAt < STREAM_GAP_MS) return;
  turn.streamedAt = now;
  const { text, fresh } = look.gained(turn.prompt);
  const whole = step.state.traits.line ? text : text.slice(0, Math.max(text.lastIndexOf("\n"), 0));
  if (fresh && whole.startsWith(turn.reply)) say(step, turn, whole.slice(turn.reply.length));
}

function watchTurn(step: Step, turn: Turn, look: Look): void {
  const { state } = step;
  const { reading, traits, now } = state;
  if (turn.phase === "typing") return;
  const working = reading.kind === "working" || reading.kind === "dialog";
  if (working) turn.sawWork = true;
  // Work that goes on well after a refusal or a person's key shows that these ended nothing.
  const goesOn = reading.kind === "working" && now - turn.cancelledAt > 2 * CANCEL_AGAIN_MS;
  if (goesOn && turn.stoppedBy !== "caller") turn.stoppedBy = undefined;
  if (state.busy) return;
  if (turn.phase === "entered") confirm(step, turn, look);
  if (state.turn && !state.busy && turn.stoppedBy === "caller") interrupt(step, turn);
  if (!state.turn || state.busy || turn.phase === "entered") return;
  if (reading.kind === "input") {
    const idleMs = now - Math.max(state.kindSince, turn.enteredAt, turn.cancelledAt);
    (turn.heard ? heardEnd : screenEnd)(step, turn, look, idleMs);
  }
  if (state.turn && traits.streamScreen && !traits.evidence) stream(step, turn, look);
}

/** Whether `draft` is `prompt`, a part of it, or the label of a folded paste. */
function isOurs(draft: string, prompt: string): boolean {
  const whole = squash(prompt);
  return /\[Paste/.test(draft) || draft.split("\n").some((row) => {
    const text = squash(row);
    return text !== "" && whole.includes(text);
  });
}

/** The clear key may quit a CLI whose box is empty, so each draft gets it only once. */
function clearLeftover(step: Step, { prompt, cleared }: NonNullable<State["leftover"]>): void {
  const { state } = step;
  const { reading, now } = state;
  if (reading.kind !== "input" || now - state.since < BOX_IDLE_MS) return;
  if (reading.draft === "" || reading.draft === cleared || !isOurs(reading.draft, prompt)) return;
  state.leftover = { prompt, cleared: reading.draft };
  press(step, { job: "clear" });
}

function watchPerson(step: Step, sentAt: number, look: Look): void {
  const { state } = step;
  const overdue = state.now - sentAt >= EVIDENCE_MS;
  // A CLI that has been reporting prompts would report this one, so it was a command of its own.
  const reports = state.traits.evidence && !!state.conversation && state.unheard === undefined;
  const prompt = reports || (state.traits.evidence && !overdue) ? undefined : look.typedPrompt();
  if (prompt?.trim()) observe(step, prompt).sawWork = state.reading.kind === "working";
  else if (overdue) state.sentAt = undefined;
}

/** Some CLIs draw their box first and a start-up dialog over it later: the slower, the later. */
function hasComeUp({ reading, traits, now, since, startedAt }: State): boolean {
  if (reading.kind !== "input") return false;
  const inProportion = Math.min(Math.max((since - startedAt) / 3, START.leastMs), START.slowMs);
  return now - since >= (traits.line ? LINE_IDLE_MS : reading.early ? START.earlyMs : inProportion);
}

export function onLook(step: Step, look: Look): void {
  const { state } = step;
  const { reading } = look;
  if (state.child === "absent") return;
  if (reading.kind !== state.reading.kind) state.kindSince = state.now;
  if (keyOf(reading) !== keyOf(state.reading)) {
    state.since = state.now;
    state.answeredUntil = 0;
  }
  Object.assign(state, { reading, blocked: look.blocked });
  if (hasComeUp(state)) state.child = "up";

  if (state.dialog) watchOpenDialog(step, state.dialog);
  if (!state.turn && state.sentAt !== undefined) watchPerson(step, state.sentAt, look);
  if (state.turn) watchTurn(step, state.turn, look);
  watchDialog(step);
  if (state.turn || state.busy) return;
  if (state.leftover) clearLeftover(step, state.leftover);
  if (state.queue.length > 0 && isIdle(state)) {
    const [next, ...rest] = state.queue;
    Object.assign(state, { queue: rest, leftover: undefined });
    press(step, { job: "prompt", text: begin(step, next, "caller").prompt });
  }
}
