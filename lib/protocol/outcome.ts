// This is apart from `SessionInfo`, since `attach` needs only this, and schemas take time to load.
import * as z from "../deps/zod.ts";
import { Ending } from "../wire/messages.ts";
import { TurnEnd } from "./turn_end.ts";

/**
 * How a session ended. The reason `turn` is for a session that was started for one turn, and has
 * had it. `code` is the program's exit status, unless a `signal` killed it.
 */
export const Outcome = z.extend(Ending, {
  /** The session's id. */
  id: z.string(),
  /** In milliseconds since 1970. */
  endedAt: z.number(),
  /** Why the recording stops short, if it does. */
  recordingError: z.optional(z.string()),
  /** With the reason `turn`, how that turn ended. */
  turn: z.optional(TurnEnd),
  /** What is known of why an agent failed. */
  error: z.optional(z.string()),
});
export type Outcome = z.infer<typeof Outcome>;
