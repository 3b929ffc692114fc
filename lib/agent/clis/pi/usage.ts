/** What pi says that a model call took. */
import * as z from "../../../deps/zod.ts";
import type { Usage } from "../../../protocol/agent_messages.ts";

const Count = z.catch(z.number(), 0);
export const PiUsage = z.object({
  input: Count,
  output: Count,
  cacheRead: Count,
  cacheWrite: Count,
  cost: z.object({ total: Count }),
});

export function usageOf(model: string, usage: z.infer<typeof PiUsage>): Usage {
  const { input, output, cacheRead: cached, cacheWrite, cost } = usage;
  return {
    model,
    input: input + cacheWrite,
    cached,
    written: cacheWrite || undefined,
    output,
    // It says 0 for a model whose price it does not know.
    dollars: cost.total || undefined,
  };
}
