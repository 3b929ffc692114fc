/** Says in words why the agent is in its state, and why a prompt would or would not be typed. */
import type { State } from "../machine/state.ts";
import { isIdle, statusOf } from "../machine/status.ts";
import type { Profile } from "../profiles/profile.ts";

const MAX_QUOTE_LENGTH = 80;

function quoted(text: string): string {
  const shown = text.length > MAX_QUOTE_LENGTH ? `${text.slice(0, MAX_QUOTE_LENGTH)}…` : text;
  return JSON.stringify(shown);
}

function describeScreen({ reading, traits }: State): string {
  switch (reading.kind) {
    case "input":
      return reading.draft ? `an input that holds ${quoted(reading.draft)}` : "an empty input";
    case "working":
      return "a match for screen.working or screen.workingTitle";
    case "login":
      return "a match for screen.login";
    case "dialog":
      return `a dialog with the options ${reading.dialog.labels.map(quoted).join(", ")}`;
    case "unknown":
      return `no match for screen.${traits.readsLines ? "prompt" : "input"} at the cursor`;
  }
}

function describeTurn({ turn }: State): string | undefined {
  if (!turn) return undefined;
  const phase = {
    typing: "being typed",
    entered: "entered, but not yet confirmed",
    working: turn.modelStop
      ? "answered, and ends when the input shows"
      : turn.delegated
      ? "waiting for its subagents"
      : "in progress",
    waiting: "waiting for an answer to the dialog",
  }[turn.phase];
  const source = turn.promptConfirmed ? "the CLI has reported it" : "only the screen shows it";
  return `${turn.id}, ${quoted(turn.prompt)}, is ${phase}; ${source}`;
}

function describeNext(state: State): string {
  const { reading } = state;
  if (isIdle(state)) return "would be typed now";
  if (state.turn) return "waits for the turn to end";
  if (reading.kind === "input" && reading.draft) return "waits until the input is sent or cleared";
  if (reading.kind !== "input" || state.child !== "up") return "waits for an empty input";
  return "waits until a person's last keys, or the CLI's event stream, have settled";
}

export function explain(
  state: State,
  profile: Profile,
  evidence: string | undefined,
  fault: string | undefined,
): Record<string, string> {
  const status = statusOf(state);
  const seconds = Math.round((state.now - state.since) / 1000);
  const facts = {
    profile: profile.file ? `${profile.name}, from ${profile.file}` : profile.name,
    state: status.reason ? `needs attention: ${status.reason}` : status.state,
    screen: `${describeScreen(state)}, for ${seconds} s`,
    evidence: evidence ?? "the screen alone",
    conversation: state.conversation,
    turn: describeTurn(state),
    queued: state.queue.map(({ id }) => id).join(", "),
    "next prompt": describeNext(state),
    notice: state.notice,
    "write fault": fault,
  };
  return Object.fromEntries(
    Object.entries(facts).filter((fact): fact is [string, string] => !!fact[1]),
  );
}
