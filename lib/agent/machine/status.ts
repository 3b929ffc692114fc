/** What the machine's state means to others. */
import type { AgentEvent, AgentStatus } from "../../protocol/agent_messages.ts";
import type { State } from "./state.ts";
import { EXPLAIN_WAIT_MS } from "./timings.ts";
import { eventOf, openCalls } from "./transitions.ts";

/** When a screen that no pattern knows needs a person: once it stands still, or even if it moves. */
const ASKING_MS = 300, UNKNOWN_STILL_MS = 3000;
const UNKNOWN_MS = 30_000;
/** An input that has only just come back may still be filled or covered. */
const IDLE_MS = 50;
const QUICK_MS = 30, SLOW_MS = 250;

/** Whether a prompt may be typed now. */
export function isIdle(state: State): boolean {
  const { reading, now } = state;
  return state.child === "up" && !state.turn && !state.isPressingKeys &&
    state.blockedSince === undefined &&
    !state.sent && now >= state.mayTypeAt && now - state.since >= IDLE_MS &&
    reading.kind === "input" && reading.draft === "";
}

/** When time alone may next change something. An agent at rest is not looked at. */
export function lookAgainIn(state: State): number | undefined {
  const restMs = state.now -
    Math.max(state.since, state.mayTypeAt, state.answeredUntil, state.blockedSince ?? 0);
  if (state.turn) return state.turn.phase === "waiting" ? SLOW_MS : QUICK_MS;
  if (state.sent || restMs < 1000) return QUICK_MS;
  if (state.limit && !("waitsAtLimit" in state.reading)) return SLOW_MS;
  return restMs < UNKNOWN_MS + SLOW_MS ? SLOW_MS : undefined;
}

function attention(state: State): Pick<AgentStatus, "need" | "reason"> | undefined {
  const { reading, now, dialog } = state;
  if (dialog) return { need: dialog.request.kind, reason: dialog.request.question };
  if (
    state.form?.touched && reading.kind === "dialog" && !state.isPressingKeys &&
    now >= state.answeredUntil
  ) {
    return { need: "unknown", reason: "a question is half answered at the terminal" };
  }
  if (reading.kind === "login") return { need: "login", reason: "the agent is not signed in" };
  if (state.lacksConversation && state.notice && state.child === "up" && !state.turn) {
    return { need: "unknown", reason: state.notice };
  }
  if (reading.kind !== "unknown") return undefined;
  const still = reading.text !== "" && now - state.since >= UNKNOWN_STILL_MS;
  const last = reading.text.slice(reading.text.lastIndexOf("\n") + 1).trim();
  if (reading.asking && now - state.since >= ASKING_MS) {
    return { need: "unknown", reason: `it waits at "${last}"` };
  }
  // A program that reads lines shows no prompt while it works.
  if (state.traits.readsLines && state.turn) return undefined;
  if (!still && now - state.kindSince < UNKNOWN_MS) return undefined;
  return { need: "unknown", reason: "the screen shows no input that the profile knows" };
}

/** Why nothing moves, when that is not plain from the state and has lasted some seconds. */
function whyWaiting(state: State): string | undefined {
  const { reading, turn, traits, now } = state;
  const isLong = (since: number): boolean => now - since >= EXPLAIN_WAIT_MS;
  if (state.child === "absent") return undefined;
  if (turn) {
    const expectsReport = traits.evidence && !turn.kind && state.unconfirmedPrompt === undefined;
    const untaken = turn.phase === "entered" || (expectsReport && !turn.promptConfirmed);
    if (untaken && isLong(turn.enteredAt)) return "the agent has not reported the prompt yet";
    const looksIdle = reading.kind === "input" && isLong(state.kindSince);
    return turn.delegated && looksIdle ? "the agent's subagents are still at work" : undefined;
  }
  if (state.child === "starting") {
    return isLong(state.startedAt + EXPLAIN_WAIT_MS) ? "the agent is still starting" : undefined;
  }
  if (reading.kind === "working" && isLong(state.kindSince)) {
    return "the agent looks busy, although no turn is open";
  }
  if (reading.kind === "unknown" && isLong(state.kindSince)) {
    return "the screen shows no input that the profile knows";
  }
  const isBlocked = reading.kind === "input" && !reading.draft && isLong(state.blockedSince ?? now);
  return isBlocked
    ? "keys that were typed have not shown, or the CLI is still connecting"
    : undefined;
}

export function statusOf(state: State): AgentStatus {
  const { reading, child } = state;
  const { notice, model, mode } = state;
  const limit = state.limit?.waits ? { resetAt: state.limit.resetAt, waits: true } : undefined;
  const always = { type: "status", turn: state.turn?.id, notice, model, mode, limit } as const;
  const needed = child === "absent" ? undefined : attention(state);
  if (needed) return { ...always, state: "attention", ...needed };
  const base = { ...always, waiting: whyWaiting(state) };
  if (child !== "up" && !state.turn) return { ...base, state: "starting" };
  if (state.turn || reading.kind !== "input") return { ...base, state: "working" };
  return { ...base, state: "idle", draft: reading.draft !== "" || undefined };
}

/** The events that bring a new client up to date. */
export function catchUp(state: State): AgentEvent[] {
  const { turn, conversation, dialog } = state;
  const events: AgentEvent[] = conversation ? [{ type: "conversation", id: conversation }] : [];
  if (turn) {
    const { id, phase, reply: text } = turn;
    const shown = phase === "typing" ? "queued" : phase === "entered" ? "submitted" : phase;
    events.push({ type: "prompt", turn: id, text: turn.prompt, by: turn.by, kind: turn.kind });
    events.push({ type: "turn", turn: id, state: shown });
    if (text) {
      events.push({
        type: "text",
        turn: id,
        text,
        source: turn.promptConfirmed ? "exact" : "screen",
      });
    }
    events.push(...openCalls(turn).map(eventOf));
  }
  for (const { id, prompt, kind } of state.queue) {
    events.push({ type: "prompt", turn: id, text: prompt, by: "caller", kind });
    events.push({ type: "turn", turn: id, state: "queued" });
  }
  return [...events, ...dialog ? [dialog.request] : [], statusOf(state)];
}
