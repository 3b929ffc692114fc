/** How many tokens each of OpenCode's models holds, as its server says. */
import * as z from "../../../deps/zod.ts";

const Providers = z.object({
  providers: z.array(z.object({
    id: z.string(),
    models: z.record(z.string(), z.object({ limit: z.object({ context: z.int() }) })),
  })),
});

/** Reads the answer to `GET /config/providers`. The keys are `PROVIDER/MODEL`; 0 is unknown. */
export function contextSizesIn(answer: unknown): Map<string, number> {
  const sizes = new Map<string, number>();
  for (const { id, models } of Providers.safeParse(answer).data?.providers ?? []) {
    for (const [model, { limit }] of Object.entries(models)) {
      sizes.set(`${id}/${model}`, limit.context);
    }
  }
  return sizes;
}
