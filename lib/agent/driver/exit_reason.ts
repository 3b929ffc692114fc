/** Says why an agent has gone, where its exit status alone would not. */
import { printable } from "../../terminal/printable.ts";
import type { State } from "../machine/state.ts";
import { ANSWERED_DIALOG_LINGERS_MS } from "../machine/timings.ts";

const QUOTED_ROWS = 3;
const MAX_QUOTE_LENGTH = 300;

/** The question of the dialog between turns that a caller has just refused, if there is one. */
export function justRefused({ refused, now }: State): string | undefined {
  return refused && now - refused.at < ANSWERED_DIALOG_LINGERS_MS ? refused.question : undefined;
}

/** `ending` is such as "exited with status 1", and `rows` are the last screen. */
export function describeExit(ending: string, state: State, rows: readonly string[]): string {
  const sentence = `the agent ${ending}`;
  const refused = justRefused(state);
  if (refused !== undefined) return `${sentence} after "${refused}" was refused`;
  const words = rows.filter((row) => /[\p{L}\p{N}]/u.test(row)).slice(-QUOTED_ROWS).join(" ");
  if (state.child !== "starting" || state.turn || words === "") return sentence;
  const quote = printable(words.replace(/\s+/g, " ").trim().slice(-MAX_QUOTE_LENGTH));
  return `${sentence} as it started; its last output was: ${quote}`;
}
