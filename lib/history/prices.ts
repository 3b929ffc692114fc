/** Puts a price on tokens, from the list prices that a library carries. Nothing is fetched. */
import type { Usage } from "../protocol/agent_messages.ts";
import { type Cost, tokensOf, totalCost } from "../turns/cost.ts";

/**
 * Some models charge more in a very long request. A turn's tokens are the sum of many requests, so
 * they are priced in shares of this size, which get the ordinary rate.
 */
const SHARE_TOKENS = 100_000;

/** What `usages` cost at the time `at`. The prices are loaded only if a CLI has not told them. */
export async function costOf(usages: readonly Usage[], at: number = Date.now()): Promise<Cost> {
  const costs: Cost[] = [];
  for (const usage of usages) {
    const tokens = tokensOf(usage);
    const dollars = usage.dollars ?? await estimate(usage, at);
    if (dollars === undefined) costs.push({ tokens, unpriced: [usage.model] });
    else costs.push({ tokens, dollars, estimated: usage.dollars === undefined });
  }
  return totalCost(costs);
}

async function estimate(usage: Usage, at: number): Promise<number | undefined> {
  const { calcPrice } = await import("../deps/prices.ts");
  const shares = Math.max(1, tokensOf(usage) / SHARE_TOKENS);
  const share = {
    input_tokens: (usage.input + usage.cached) / shares,
    cache_read_tokens: usage.cached / shares,
    cache_write_tokens: (usage.written ?? 0) / shares,
    output_tokens: usage.output / shares,
  };
  // Some CLIs put the provider before the model's name, or its context's size after it.
  const model = usage.model.replace(/^.*\/|\[\w+\]$/g, "");
  const price = calcPrice(share, model, { timestamp: new Date(at) });
  return price ? price.total_price * shares : undefined;
}
