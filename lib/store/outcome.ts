/** `outcome.json`: how a session ended. A session without one is running or was interrupted. */
import * as z from "../deps/zod.ts";
import { TurnEnd } from "../protocol/turn_end.ts";
import { Ending } from "../wire/messages.ts";
import { sessionFile } from "./layout.ts";
import { type Format, readStored, writeStored } from "./stored.ts";

const Outcome = z.extend(Ending, {
  /** The session that this is the outcome of. */
  id: z.string(),
  endedAt: z.number(),
  /** Why the recording stops short, if it does. */
  recordingError: z.optional(z.string()),
  /** With the reason `turn`, how that turn ended. */
  turn: z.optional(TurnEnd),
  /** What is known of why an agent failed, such as the dialog that it left at. */
  error: z.optional(z.string()),
});
export type Outcome = z.infer<typeof Outcome>;

const FORMAT: Format<Outcome> = { what: "outcome file", version: 1, schema: Outcome };

/** The outcome of session `id`, if it has ended in `dir`. */
export function readOutcome(dir: string, id: string): Outcome | undefined {
  const outcome = readStored(sessionFile(dir, "outcome.json"), FORMAT);
  return outcome?.id === id ? outcome : undefined;
}

export function writeOutcome(dir: string, outcome: Outcome): void {
  writeStored(sessionFile(dir, "outcome.json"), FORMAT, outcome);
}
