/** What the machine's state means to others. */
import type { AgentEvent, AgentStatus } from "../../protocol/agent_messages.ts";
import type { State } from "./state.ts";

/** When a screen that no pattern knows needs a person: once it stands still, or even if it moves. */
const ASKING_MS = 300, UNKNOWN_STILL_MS = 3000;
const UNKNOWN_MS = 30_000;
/** An input that has only just come back may still be filled or covered. */
const IDLE_MS = 50;
const QUICK_MS = 30, SLOW_MS = 250;

/** Whether a prompt may be typed now. */
export function isIdle(state: State): boolean {
  const { reading, now } = state;
  return state.child === "up" && !state.turn && !state.busy && !state.blocked &&
    state.sentAt === undefined && now >= state.calmAt && now - state.since >= IDLE_MS &&
    reading.kind === "input" && reading.draft === "";
}

/** When time alone may next change something. An agent at rest is not looked at. */
export function lookAgainIn(state: State): number | undefined {
  const restMs = state.now - Math.max(state.since, state.calmAt, state.answeredUntil);
  if (state.turn) return state.turn.phase === "waiting" ? SLOW_MS : QUICK_MS;
  if (state.sentAt !== undefined || restMs < 1000) return QUICK_MS;
  return restMs < UNKNOWN_MS + SLOW_MS ? SLOW_MS : undefined;
}

function attention(state: State): Pick<AgentStatus, "need" | "reason"> | undefined {
  const { reading, now, dialog } = state;
  if (dialog) return { need: dialog.request.kind, reason: dialog.request.question };
  if (reading.kind === "login") return { need: "login", reason: "the agent is not signed in" };
  if (reading.kind !== "unknown") return undefined;
  const still = reading.text !== "" && now - state.since >= UNKNOWN_STILL_MS;
  const last = reading.text.slice(reading.text.lastIndexOf("\n") + 1).trim();
  if (reading.asking && now - state.since >= ASKING_MS) {
    return { need: "unknown", reason: `it waits at "${last}"` };
  }
  // A program that reads lines shows no prompt while it works.
  if (state.traits.line && state.turn) return undefined;
  if (!still && now - state.kindSince < UNKNOWN_MS) return undefined;
  return { need: "unknown", reason: "the screen shows no input that the profile knows" };
}

export function statusOf(state: State): AgentStatus {
  const { reading, child } = state;
  const base = { type: "status", turn: state.turn?.id } as const;
  const needed = child === "absent" ? undefined : attention(state);
  if (needed) return { ...base, state: "attention", ...needed };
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
    events.push({ type: "prompt", turn: id, text: turn.prompt, by: turn.by });
    events.push({ type: "turn", turn: id, state: shown });
    if (text) {
      events.push({ type: "text", turn: id, text, source: turn.heard ? "exact" : "screen" });
    }
    events.push(...turn.tools.values().filter(({ status }) => status === "started"));
  }
  for (const { id, prompt } of state.queue) {
    events.push({ type: "prompt", turn: id, text: prompt, by: "caller" });
    events.push({ type: "turn", turn: id, state: "queued" });
  }
  return [...events, ...dialog ? [dialog.request] : [], statusOf(state)];
}
