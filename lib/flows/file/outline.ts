/**
 * As much of a flow as can be read despite faults in its shape, so that one `check` also reports
 * the cycle or the missing CLI that stands beside a misspelt key.
 */
import * as z from "../../deps/zod_classic.ts";
import { NamedAgent } from "./spec.ts";
import { Binding, Condition } from "./spec_values.ts";

const ifValid = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);
const text = ifValid(z.string());
const texts = ifValid(z.array(z.string()));
const number = ifValid(z.number());
const mapping = ifValid(z.record(z.string(), z.unknown()));
const binding = Binding.strip();
const textOrBinding = z.union([z.string(), binding]);

const fields = z.object({
  id: text,
  type: text,
  dependsOn: texts,
  when: ifValid(Condition),
  until: ifValid(Condition),
  forEach: ifValid(z.union([z.array(z.unknown()), binding])),
  maxParallel: number,
  input: ifValid(z.record(z.string(), binding)),
  env: ifValid(z.record(z.string(), textOrBinding)),
  cwd: ifValid(textOrBinding),
  worktree: ifValid(z.union([z.boolean(), z.string()])),
  verification: ifValid(z.object({
    type: text,
    output_contains: text,
    pattern: text,
    schema: mapping,
    ids: texts,
    input_key: text,
    min: number,
    max: number,
  })),
  output: mapping,
  onNonZero: text,
  agent: text,
  cli: text,
  model: text,
  instruction: text,
  continue: text,
  resume: text,
  allowRun: texts,
  allowEdit: texts,
  choices: texts,
  declines: texts,
});
/** The readable fields of a step. A step with no faults is its own outline. */
export type StepOutline = z.infer<typeof fields> & { steps?: StepOutline[] };

const steps: z.ZodType<StepOutline[]> = z.array(
  fields.extend({ steps: z.lazy(() => ifValid(steps)) }).catch({}),
);

/** Reads any value as the outline of a flow. */
export const Outline = z.object({
  cli: text,
  inputs: mapping,
  agents: ifValid(z.record(z.string(), NamedAgent.strip())),
  steps: steps.catch([]),
}).catch({ steps: [] });
export type Outline = z.infer<typeof Outline>;
