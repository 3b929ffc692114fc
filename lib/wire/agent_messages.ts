/** What clients ask of a hosted agent, and what the agent reports, on the framed socket. */
import * as z from "zod/mini";

/** A client's request to the turn driver. */
export const AgentRequest = z.discriminatedUnion("type", [
  z.object({ type: z.literal("prompt"), turn: z.string(), text: z.string() }),
  z.object({ type: z.literal("cancel"), turn: z.string() }),
  z.object({ type: z.literal("answer"), request: z.string(), option: z.string() }),
  z.object({ type: z.literal("explain") }),
]);
export type AgentRequest = z.infer<typeof AgentRequest>;

/** How a turn ended. */
export const TurnEnd = z.object({
  type: z.literal("end"),
  turn: z.string(),
  result: z.enum(["finished", "cancelled", "failed"]),
  reply: z.string(),
  source: z.enum(["exact", "screen"]),
  error: z.optional(z.string()),
});
export type TurnEnd = z.infer<typeof TurnEnd>;

/** Something that the turn driver observed. */
export const AgentEvent = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("status"),
    state: z.enum(["starting", "idle", "working", "attention"]),
    reason: z.optional(z.string()),
  }),
  TurnEnd,
]);
export type AgentEvent = z.infer<typeof AgentEvent>;
