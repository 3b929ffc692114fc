/** A flow's `budget`. Tokens and dollars count as far as the CLIs of its steps tell them. */
import * as z from "../../deps/zod_classic.ts";
import type { Cost } from "../../turns/cost.ts";
import { DURATION, durationMs } from "../../duration.ts";

const amount = z.int().min(0).optional();
const dollars = z.union([z.number().min(0), z.string().regex(/^\d+(\.\d+)?$/, "must be an amount")])
  .optional();

/** What a run may spend. */
export const Budget = z.union([
  z.string().regex(/^\$\d+(\.\d+)?\/(run|day)$/, 'must be such as "$2/run" or {wallclock: 30m}'),
  z.strictObject({
    wallclock: z.string().regex(DURATION, "must be a time such as 90s, 30m or 2h").optional()
      .describe("No attempt starts once the attempts so far have taken longer than this in all."),
    maxWallclockMs: amount,
    tokens: amount,
    maxTokens: amount,
    maxTokensIn: amount,
    maxTokensOut: amount,
    dollars,
    maxDollars: dollars,
  }),
]).describe("What the run may spend. No attempt starts once it has spent more.");
export type Budget = z.infer<typeof Budget>;

/** What a run's attempts have taken. `input` includes the tokens that were read from a cache. */
export interface Spent {
  ms: number;
  input: number;
  output: number;
  dollars: number;
}

/** The limits of `budget` on each kind of spending, and on `tokens` of both kinds together. */
export function limitsOf(budget: Budget = {}): Record<keyof Spent | "tokens", number> {
  const given = typeof budget === "string" ? { dollars: budget.slice(1).split("/")[0] } : budget;
  const least = (...limits: (number | string | undefined)[]): number =>
    Math.min(...limits.map((limit) => Number(limit ?? Infinity)));
  return {
    ms: least(durationMs(given.wallclock ?? ""), given.maxWallclockMs),
    input: least(given.maxTokensIn),
    output: least(given.maxTokensOut),
    tokens: least(given.tokens, given.maxTokens),
    dollars: least(given.dollars, given.maxDollars),
  };
}

/** Whether another attempt may start. */
export function isWithinBudget(budget: Budget | undefined, spent: Spent): boolean {
  if (budget === undefined) return true;
  const { ms, input, output, tokens, dollars } = limitsOf(budget);
  return spent.ms <= ms && spent.input <= input && spent.output <= output &&
    spent.input + spent.output <= tokens && spent.dollars <= dollars;
}

/** What `budget` limits that could not be counted of an attempt with this `cost`, if anything. */
export function uncounted(
  budget: Budget | undefined,
  cost: Cost | undefined,
): "tokens" | "dollars" | undefined {
  const { input, output, tokens, dollars } = limitsOf(budget);
  if (!cost && Math.min(input, output, tokens) < Infinity) return "tokens";
  const isPriced = cost !== undefined && !cost.unpriced;
  return !isPriced && dollars < Infinity ? "dollars" : undefined;
}
