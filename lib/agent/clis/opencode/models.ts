/** The models that OpenCode's server says it can use. */
import * as z from "../../../deps/zod.ts";

const Providers = z.object({
  providers: z.array(z.object({
    id: z.string(),
    models: z.record(
      z.string(),
      z.object({ name: z.string(), limit: z.object({ context: z.number() }) }),
    ),
  })),
});

export interface Model {
  /** As `--model` takes it. */
  readonly id: string;
  readonly name: string;
  readonly contextSize?: number;
}

/** The models in the answer to `GET /config/providers`. */
export function modelsIn(answer: unknown): Model[] {
  return (Providers.safeParse(answer).data?.providers ?? []).flatMap((provider) =>
    Object.entries(provider.models).map(([id, { name, limit }]) => (
      { id: `${provider.id}/${id}`, name, contextSize: limit.context || undefined }
    ))
  );
}
