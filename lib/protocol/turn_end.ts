/** The end of a turn, which is both an agent's event and part of a session's outcome. */
import * as z from "../deps/zod.ts";

/** Where text came from: the CLI's own record of the model's words, or the screen. */
export const Source = z.enum(["exact", "screen"]);
export type Source = z.infer<typeof Source>;

/** A provider's limit on usage, which has been reached. */
export const Limit = z.object({
  /** When it ends, in milliseconds since 1970, if the CLI says. */
  resetAt: z.optional(z.number()),
  /** The CLI will then go on by itself. */
  waits: z.optional(z.boolean()),
});
export type Limit = z.infer<typeof Limit>;

/** How a turn ended. */
export const TurnEnd = z.object({
  type: z.literal("end"),
  turn: z.string(),
  result: z.enum(["finished", "cancelled", "failed"]),
  /** Every message of the turn. When exact, it is what its `text` and `retract` events add up to. */
  reply: z.string(),
  source: Source,
  /** Where the last message starts in `reply`, if there were several. */
  lastMessageAt: z.optional(z.int()),
  /** Part of the reply is missing: it passed the limit, or left the screen unseen. */
  truncated: z.optional(z.boolean()),
  /** What cancelled it: a `cancel` request, a person at the terminal, or a refused approval. */
  cancelledBy: z.optional(z.enum(["caller", "person", "denial"])),
  /** The agent or its host went away in mid-turn. */
  interrupted: z.optional(z.boolean()),
  /** The provider cut the model's last message short, or the model refused. */
  stopReason: z.optional(z.enum(["max_tokens", "refusal"])),
  error: z.optional(z.string()),
  /** It has failed at this limit. */
  limit: z.optional(Limit),
  /** Its task is not over: it is to be tried again at this time, unless it is `given-up` first. */
  goesOnAt: z.optional(z.number()),
});
export type TurnEnd = z.infer<typeof TurnEnd>;
