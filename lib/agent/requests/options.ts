/** Decides what each option of a dialog means, and which of them a caller is offered. */
import type { Option } from "../../protocol/agent_messages.ts";

/** The id of the refusal that relaykit adds where a dialog has none. It presses the cancel key. */
export const REFUSAL_ID = "0";
export const REFUSAL: Option = { id: REFUSAL_ID, label: "Refuse", kind: "reject_once" };

/** One entry of a profile's `options`. Every condition that it has must hold. */
export interface OptionRule {
  readonly dialog?: RegExp;
  readonly label?: RegExp;
  readonly inTurn?: boolean;
  /** `hidden` is for a person at the terminal alone, such as one that changes saved settings. */
  readonly kind: Option["kind"] | "hidden";
}

/** A bare yes, perhaps with its key after it. Any further word may make it last. */
const PLAIN_YES = /^(y|yes|allow|allow once|approve|accept|proceed)( \(\w+\))?$/i;
const YES = /^(yes|y|allow|always|approve|accept|confirm|trust)\b/i;
const NO = /^(no|n|deny|reject|cancel|don['’]t|do not|never|quit|exit)\b/i;
const LASTING = /\b(always|never|again|remember|session|all)\b/i;

/** What choosing `label` means, as far as its words alone say. */
export function kindByWords(label: string): Option["kind"] {
  if (NO.test(label)) return LASTING.test(label) ? "reject_always" : "reject_once";
  if (PLAIN_YES.test(label)) return "allow_once";
  return YES.test(label) ? "allow_always" : "other";
}

/** The options for a caller. An option's id is its place in the menu, from 1. */
export function offeredOptions(
  { text, labels }: { readonly text: string; readonly labels: readonly string[] },
  rules: readonly OptionRule[],
  { inTurn, onlyRefusals }: { inTurn: boolean; onlyRefusals: boolean },
): Option[] {
  const here = rules.filter((rule) =>
    (rule.dialog?.test(text) ?? true) && (rule.inTurn ?? inTurn) === inTurn
  );
  const options = labels.flatMap((label, at): Option[] => {
    const kind = here.find((rule) => rule.label?.test(label) ?? true)?.kind ?? kindByWords(label);
    if (kind === "hidden" || (onlyRefusals && !kind.startsWith("reject"))) return [];
    return [{ id: `${at + 1}`, label, kind }];
  });
  return options.some(({ kind }) => kind === "reject_once") ? options : [...options, REFUSAL];
}
