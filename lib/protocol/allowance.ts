/** What an agent may do with nobody watching: the requests that rules allow, and what it may spend. */
import * as z from "../deps/zod.ts";

const Patterns = z.array(z.string().check(z.maxLength(1000))).check(z.maxLength(1000));

export const Rules = z.object({
  /** Commands, such as `npm test`. A `*` as the last word stands for any further words. */
  allowRun: z.optional(Patterns),
  /** Files, such as `src/**`, from the directory where the agent works. */
  allowEdit: z.optional(Patterns),
});
export type Rules = z.infer<typeof Rules>;

/** Dollars, as `$5`, or tokens, as `2M`, `500k` or `12000`. */
export const BUDGET = /^(?:\$(\d+(?:\.\d+)?)|(\d+(?:\.\d+)?)([kM]?))$/i;

export const Allowance = z.extend(Rules, {
  /** No turn starts once the conversation and its workers have spent this: `$5`, or `2M` tokens. */
  budget: z.optional(z.string().check(z.regex(BUDGET))),
});
export type Allowance = z.infer<typeof Allowance>;

export function hasRules({ allowRun = [], allowEdit = [] }: Rules): boolean {
  return allowRun.length + allowEdit.length > 0;
}

/** The rules of all of `sets`, each once. */
export function allRules(...sets: readonly Rules[]): Required<Rules> {
  const joined = (
    kind: keyof Rules,
  ): string[] => [...new Set(sets.flatMap((set) => set[kind] ?? []))];
  return { allowRun: joined("allowRun"), allowEdit: joined("allowEdit") };
}
