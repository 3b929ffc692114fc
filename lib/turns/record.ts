/** What is known of one turn: what was asked, said and changed, and who had a hand in it. */
import type {
  DialogRequest,
  PlanEntry,
  ToolEvent,
  Usage,
  Verdict,
} from "../protocol/agent_messages.ts";
import type { Checkpoint } from "../protocol/checkpoint.ts";
import type { Actor } from "../protocol/events.ts";
import type { TurnEnd } from "../protocol/turn_end.ts";

/** One turn. Until it ends it has no `result`, and its other fields say how it stands. */
export interface TurnRecord extends Partial<Omit<TurnEnd, "type" | "turn">> {
  /** Its place in the conversation, from 1. */
  number: number;
  /** As in its events. A prompt that is sent again keeps its id, and gets a new number. */
  id: string;
  prompt: string;
  /** It was not for the model: a `shell` line such as `!ls`, or a `command` of the CLI's own. */
  kind?: "shell" | "command";
  /** Who prompted. */
  from: Actor;
  /** How: as a `caller`, by typing at the terminal as a `person`, or as the `agent` on its own. */
  by: "caller" | "person" | "agent";
  /** When it began and ended, in milliseconds since 1970. */
  at: number;
  endedAt?: number;
  /** The `seq` of its `prompt` event, and of its `end`. */
  seq: number;
  endSeq?: number;
  /** Whether the prompt reached the agent. */
  submitted: boolean;
  /** Who cancelled it, or `host` if it was cut short by a crash. */
  endedBy?: Actor;
  /** Every message so far. What was said before a crash stays. */
  reply: string;
  /** Where the agent really worked. */
  directory: string;
  /** Text, thoughts, tool calls and plans, in the model's order. */
  parts: Part[];
  requests: TurnRequest[];
  /** Who pressed keys during it. The keys are never recorded. */
  typedBy: Actor[];
  /** Tokens by model. Absent if the CLI does not tell. */
  usage?: Usage[];
  /** How many tokens of the model's context are `used`, and how many it holds, if that is known. */
  context?: { used: number; size?: number };
  /** The checkout round it. `after` comes a moment after its end. Absent outside Git. */
  changes?: { before: Checkpoint; after?: Checkpoint; exact: boolean };
}

/** A call of a tool, with all that its events have said. */
export type ToolPart = Omit<ToolEvent, "turn">;

/** A piece of a turn. */
export type Part =
  | { type: "text" | "thought" | "notice"; text: string }
  | { type: "plan"; entries: PlanEntry[] }
  | ToolPart;

/** Something that the agent asked, and what came of it. */
export interface TurnRequest extends Omit<DialogRequest, "type" | "turn"> {
  /** On one line, such as `run: npm test`. */
  summary: string;
  /** How many of the turn's parts came before it. */
  position: number;
  /** Absent while it is open. It is `unknown` where neither the answer nor the CLI tells. */
  verdict?: Verdict | "unknown";
  /** Who answered. Absent if nobody did: the CLI closed it, or its host went away. */
  by?: Actor;
  /** The labels of the options that were chosen. They are not known for an answer by keys. */
  choice?: string;
}

/** The event that ended `turn`, if it has ended. */
export function endOf(turn: TurnRecord): TurnEnd | undefined {
  const { id, result, reply, source = "screen", lastMessageAt, truncated } = turn;
  const { cancelledBy, interrupted, stopReason, error } = turn;
  const how = { lastMessageAt, truncated, cancelledBy, interrupted, stopReason, error };
  return result && { type: "end", turn: id, result, reply, source, ...how };
}
