/** The state of a session, a run or a step, as a word with a colour. */
import type { ComponentChildren } from "preact";
import { stateOf } from "../../client/summary.ts";
import type { RunSummary } from "../../flows/views/types.ts";
import type { Listed } from "../../protocol/session_info.ts";
import { Badge, type Tone } from "./text.tsx";

const TONES: Readonly<Record<string, Tone>> = {
  "needs attention": "attention",
  waiting: "attention",
  parked: "attention",
  limited: "attention",
  "over budget": "attention",
  blocked: "attention",
  interrupted: "attention",
  working: "busy",
  starting: "busy",
  running: "busy",
  in_progress: "busy",
  completed: "good",
  idle: "good",
  succeeded: "good",
  failed: "bad",
  damaged: "bad",
  unreadable: "bad",
  budget_exceeded: "bad",
};

export function toneOf(state: string): Tone {
  return TONES[state] ?? (/^exited [1-9]/.test(state) ? "attention" : "quiet");
}

export function State({ state }: { state: string }): ComponentChildren {
  return <Badge tone={toneOf(state)}>{state.replaceAll("_", " ")}</Badge>;
}

export function SessionState({ session }: { session: Listed }): ComponentChildren {
  return <State state={stateOf(session)} />;
}

export function RunState(
  { run }: { run: Pick<RunSummary, "status" | "needs_person"> },
): ComponentChildren {
  const waits = run.status === "running" && run.needs_person.length > 0;
  return <State state={waits ? "needs attention" : run.status} />;
}

export function Influenced(): ComponentChildren {
  return <Badge tone="attention">human intervention</Badge>;
}
