/**
 * As much of a flow as can be read despite faults in its shape, so that one `check` also reports
 * the cycle or the missing CLI that stands beside a misspelt key.
 */
import * as z from "zod";
import { Binding, NamedAgent } from "./spec.ts";

const ifValid = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);
const text = ifValid(z.string());
const mapping = ifValid(z.record(z.string(), z.unknown()));

const StepOutline = z.object({
  id: text,
  type: text,
  dependsOn: ifValid(z.array(z.string())),
  input: ifValid(z.record(z.string(), Binding.strip())),
  verification: ifValid(z.object({ type: text, pattern: text, schema: mapping })),
  output: mapping,
  agent: text,
  cli: text,
  model: text,
  instruction: text,
}).catch({});
/** The readable fields of a step. */
export type StepOutline = z.infer<typeof StepOutline>;

/** Reads any value as the outline of a flow. */
export const Outline = z.object({
  cli: text,
  agents: ifValid(z.record(z.string(), NamedAgent.strip())),
  steps: z.array(StepOutline).catch([]),
}).catch({ steps: [] });
export type Outline = z.infer<typeof Outline>;
