/** What is known of one turn: what was asked, said and changed, and who had a hand in it. */
import * as z from "../deps/zod.ts";
import { DialogRequest, PlanEntry, ToolEvent, Usage, Verdict } from "../protocol/agent_messages.ts";
import { Checkpoint } from "../protocol/checkpoint.ts";
import { ActorSchema } from "../protocol/events.ts";
import { TurnEnd } from "../protocol/turn_end.ts";
import { UndoEvent } from "../protocol/undo.ts";

/** A call of a tool, with all that its events have said. */
export const ToolPart = z.omit(ToolEvent, { turn: true });
export type ToolPart = z.infer<typeof ToolPart>;

/** A piece of a turn. */
export const Part = z.union([
  z.object({ type: z.enum(["text", "thought", "notice"]), text: z.string() }),
  z.object({ type: z.literal("plan"), entries: z.array(PlanEntry) }),
  ToolPart,
]);
export type Part = z.infer<typeof Part>;

/** Something that the agent asked, and what came of it. */
export const TurnRequest = z.extend(z.omit(DialogRequest, { type: true, turn: true }), {
  /** On one line, such as `run: npm test`. */
  summary: z.string(),
  /** How many of the turn's parts came before it. */
  position: z.number(),
  /** Absent while it is open. It is `unknown` where neither the answer nor the CLI tells. */
  verdict: z.optional(z.union([Verdict, z.literal("unknown")])),
  /** Who answered. Absent if nobody did: the CLI closed it, or its host went away. */
  by: z.optional(ActorSchema),
  /** The labels of the options that were chosen. They are not known for an answer by keys. */
  choice: z.optional(z.string()),
});
export type TurnRequest = z.infer<typeof TurnRequest>;

/** An undo or a redo, with who made it and when. */
export const TurnUndo = z.extend(z.omit(UndoEvent, { type: true }), {
  from: ActorSchema,
  at: z.number(),
});
export type TurnUndo = z.infer<typeof TurnUndo>;

/** One turn. Until it ends it has no `result`, and its other fields say how it stands. */
export const TurnRecord = z.extend(z.partial(z.omit(TurnEnd, { type: true, turn: true })), {
  /** Its place in the conversation, from 1. */
  number: z.number(),
  /** As in its events. A prompt that is sent again keeps its id, and gets a new number. */
  id: z.string(),
  prompt: z.string(),
  /** It was not for the model: a `shell` line such as `!ls`, or a `command` of the CLI's own. */
  kind: z.optional(z.enum(["shell", "command"])),
  /** The turn that a usage limit had cut, if with this one the CLI took that up by itself. */
  continues: z.optional(z.string()),
  /** Who prompted. */
  from: ActorSchema,
  /** How: as a `caller`, by typing at the terminal as a `person`, or as the `agent` on its own. */
  by: z.enum(["caller", "person", "agent"]),
  /** When it began and ended, in milliseconds since 1970. */
  at: z.number(),
  endedAt: z.optional(z.number()),
  /** The `seq` of its `prompt` event, and of its `end`. */
  seq: z.number(),
  endSeq: z.optional(z.number()),
  /** Whether the prompt reached the agent. */
  submitted: z.boolean(),
  /** Who cancelled it, or `host` if it was cut short by a crash. */
  endedBy: z.optional(ActorSchema),
  /** Every message so far. What was said before a crash stays. */
  reply: z.string(),
  /** Where the agent really worked. */
  directory: z.string(),
  /** Text, thoughts, tool calls and plans, in the model's order. */
  parts: z.array(Part),
  requests: z.array(TurnRequest),
  /** Who pressed keys during it. The keys are never recorded. */
  typedBy: z.array(ActorSchema),
  /** Tokens by model. Absent if the CLI does not tell. */
  usage: z.optional(z.array(Usage)),
  /** How many tokens of the model's context are `used`, and how many it holds, if that is known. */
  context: z.optional(z.object({ used: z.number(), size: z.optional(z.number()) })),
  /** The checkout round it. `after` comes a moment after its end. Absent outside Git. */
  changes: z.optional(
    z.object({
      before: Checkpoint,
      after: z.optional(Checkpoint),
      exact: z.boolean(),
      /** The first 200 paths that it changed, and how many there are. Absent if that is not known. */
      files: z.optional(z.array(z.string())),
      fileCount: z.optional(z.int()),
    }),
  ),
  /** The undos and redos that were made after it and before the next turn, of whichever turns. */
  undos: z.optional(z.array(TurnUndo)),
});
export type TurnRecord = z.infer<typeof TurnRecord>;

/** The event that ended `turn`, if it has ended. */
export function endOf(turn: TurnRecord): TurnEnd | undefined {
  const { id, result, reply, source = "screen", lastMessageAt, truncated } = turn;
  const { cancelledBy, interrupted, stopReason, error, limit } = turn;
  const how = { lastMessageAt, truncated, cancelledBy, interrupted, stopReason, error, limit };
  return result && { type: "end", turn: id, result, reply, source, ...how };
}
