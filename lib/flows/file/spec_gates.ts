/** The checks that a flow file can put on a step's output. */
import * as z from "../../deps/zod_classic.ts";
import { ShellCommand, Text, ValuePath } from "./spec_values.ts";

/** A JSON Schema, as a mapping. */
export const JsonSchema = z.record(z.string(), z.unknown());

const count = z.int().min(0).optional();

/** How a step's output is checked. */
export const Verification = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("exit_code") }),
  z.strictObject({ type: z.literal("output_contains"), value: z.string().min(1) }),
  z.strictObject({
    type: z.literal("regex_match"),
    pattern: z.string().min(1),
    flags: z.string().regex(/^(?!.*(.).*\1)[ims]*$/, "may hold i, m and s, each once").optional(),
    in_output_at: ValuePath.optional(),
  }),
  z.strictObject({ type: z.literal("json_schema"), schema: JsonSchema }),
  z.strictObject({
    type: z.literal("subprocess_gate"),
    command: ShellCommand,
    from_output: ValuePath.optional(),
  }),
  z.strictObject({ type: z.literal("artifact_exists"), path: Text }),
  z.strictObject({ type: z.literal("word_count_bounds"), min: count, max: count }),
  z.strictObject({
    type: z.literal("references_input"),
    input_key: z.string(),
    in_output_at: ValuePath.optional(),
  }),
  z.strictObject({ type: z.literal("steps_green"), ids: z.array(z.string()).min(1) }),
]).meta({
  id: "verification",
  description: "A check that the step must pass, besides exiting with 0.",
});
export type Verification = z.infer<typeof Verification>;

/** Upstream's short form of one check. */
export const ShortVerification = z.strictObject({ output_contains: z.string().min(1) });
