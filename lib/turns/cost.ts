/** What turns have cost: their tokens, and dollars where those are known or can be estimated. */
import * as z from "../deps/zod.ts";
import type { Usage } from "../protocol/agent_messages.ts";
import { BUDGET } from "../protocol/allowance.ts";

export const Cost = z.object({
  /** All that went in, from the cache too, and all that came out. */
  tokens: z.number(),
  /** For the models that have a price. Absent if none has. */
  dollars: z.optional(z.number()),
  /** Some of the dollars are worked out from list prices, and were not told by the CLI. */
  estimated: z.optional(z.boolean()),
  /** The models of which only the tokens are known. */
  unpriced: z.optional(z.array(z.string())),
});
export type Cost = z.infer<typeof Cost>;

export function tokensOf({ input, cached, output }: Usage): number {
  return input + cached + output;
}

export function totalCost(costs: readonly Cost[]): Cost {
  const priced = costs.filter(({ dollars }) => dollars !== undefined);
  const unpriced = [...new Set(costs.flatMap((cost) => cost.unpriced ?? []))];
  return {
    tokens: costs.reduce((sum, { tokens }) => sum + tokens, 0),
    dollars: priced.length > 0 ? priced.reduce((sum, { dollars }) => sum + dollars!, 0) : undefined,
    estimated: costs.some(({ estimated }) => estimated) || undefined,
    unpriced: unpriced.length > 0 ? unpriced : undefined,
  };
}

/** Such as "1.2M tokens, about $3.40". */
export function describeCost({ tokens, dollars, estimated, unpriced }: Cost): string {
  const [divisor, unit] = tokens >= 1e6 ? [1e6, "M"] : tokens >= 1e4 ? [1e3, "k"] : [1, ""];
  const count = `${Number((tokens / divisor).toFixed(1))}${unit} tokens`;
  if (dollars === undefined) return count;
  const price = `${estimated ? "about " : ""}$${dollars.toFixed(dollars < 0.1 ? 4 : 2)}`;
  return `${count}, ${price}${unpriced ? ` without ${unpriced.join(", ")}` : ""}`;
}

/** Whether `cost` has reached `budget`, which is as `--budget` takes it. */
export function isSpent(budget: string, cost: Cost): boolean {
  const [, dollars, tokens, unit] = BUDGET.exec(budget)!;
  if (dollars !== undefined) return (cost.dollars ?? 0) >= Number(dollars);
  return cost.tokens >= Number(tokens) * ({ k: 1e3, m: 1e6 }[unit.toLowerCase()] ?? 1);
}
