/** `outcome.json`: how a session ended. A session without one is running or was interrupted. */
import { Outcome } from "../protocol/outcome.ts";
import { sessionFile } from "./layout.ts";
import { type Format, readStored, writeStored } from "./stored.ts";

export type { Outcome };

const FORMAT: Format<Outcome> = { what: "outcome file", version: 1, schema: Outcome };

/** The outcome of session `id`, if it has ended in `dir`. */
export function readOutcome(dir: string, id: string): Outcome | undefined {
  const outcome = readStored(sessionFile(dir, "outcome.json"), FORMAT);
  return outcome?.id === id ? outcome : undefined;
}

export function writeOutcome(dir: string, outcome: Outcome): void {
  writeStored(sessionFile(dir, "outcome.json"), FORMAT, outcome);
}
