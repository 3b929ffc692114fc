/** Says why an agent has gone, where its exit status alone would not. */
import { lastWords } from "../../terminal/last_words.ts";
import { printable } from "../../terminal/printable.ts";
import type { State } from "../machine/state.ts";
import type { Profile } from "../profiles/profile.ts";
import { ANSWERED_DIALOG_LINGERS_MS } from "../machine/timings.ts";

const MAX_QUOTE_LENGTH = 400;

/** The question of the dialog between turns that a caller has just refused, if there is one. */
export function justRefused({ refused, now }: State): string | undefined {
  return refused && now - refused.at < ANSWERED_DIALOG_LINGERS_MS ? refused.question : undefined;
}

/** `ending` is such as "exited with status 1", and `rows` are the last screen. */
export function describeExit(
  ending: string,
  state: State,
  rows: readonly string[],
  { testedVersion, description }: Profile,
): string {
  const sentence = `the agent ${ending}`;
  const refused = justRefused(state);
  if (refused !== undefined) return `${sentence} after "${refused}" was refused`;
  const words = lastWords(rows).join(" ").replace(/\s+/g, " ");
  if (state.child !== "starting" || state.turn || words === "") return sentence;
  const quote = words.slice(0, MAX_QUOTE_LENGTH);
  const tested = testedVersion ? ` (relaykit is tested with ${description} ${testedVersion})` : "";
  return `${sentence} as it started${tested}; it said: ${printable(quote.toWellFormed())}`;
}
