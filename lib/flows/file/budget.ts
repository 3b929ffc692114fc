/** A flow's `budget`. Only time is measured: a runner does not learn the tokens or price of a step. */
import * as z from "zod";
import { DURATION, durationMs } from "../../duration.ts";

const MEASURED = ["wallclock", "maxWallclockMs"];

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
]).describe("What the run may spend. Time is enforced; tokens and dollars get a warning.");
export type Budget = z.infer<typeof Budget>;

/** The time that a run's attempts may take in all. */
export function timeBudgetMs(budget: Budget | undefined): number {
  if (typeof budget !== "object") return Infinity;
  const wallclockMs = durationMs(budget.wallclock ?? "") ?? Infinity;
  return Math.min(wallclockMs, budget.maxWallclockMs ?? Infinity);
}

/** The parts of `budget` that cannot be enforced. */
export function unmeasuredParts(budget: Budget | undefined): string[] {
  if (typeof budget === "string") return [budget];
  return Object.keys(budget ?? {}).filter((key) => !MEASURED.includes(key));
}
