/** The parts of a flow file that name a value or test one. */
import * as z from "../../deps/zod_classic.ts";

/** Linux refuses one argument or variable of 128 KiB; this leaves room for its name. */
export const MAX_ARGUMENT_BYTES = 100_000;

/** Whether the system can pass `text` as one argument or variable. */
export function fitsArgument(text: string): boolean {
  return new TextEncoder().encode(text).length <= MAX_ARGUMENT_BYTES;
}

const withoutNul = z.string()
  .refine((value) => !value.includes("\0"), "must not hold a NUL character");
/** Text that is not blank. */
export const Text = withoutNul.regex(/\S/, "must not be blank");
/** Shell code. */
export const ShellCommand = Text.refine(
  fitsArgument,
  `is over ${MAX_ARGUMENT_BYTES} bytes; move it into a script`,
);
/** One argument of a program, or the value of one variable. */
export const Argument = withoutNul.refine(
  fitsArgument,
  `is over ${MAX_ARGUMENT_BYTES} bytes; put it in a file`,
);

/** Keys and indexes that lead into a value. */
export const ValuePath = z.array(
  z.union([z.string(), z.int().min(0)], "must be a key or an index from 0"),
).meta({ id: "path", description: "Keys and indexes that lead into the value." });

const source = {
  step: z.string().optional().describe("The step whose output is read."),
  input: z.string().optional().describe("A name under the flow's `inputs`."),
  item: z.literal(true).optional().describe("The item of the nearest `forEach`."),
  path: ValuePath.optional(),
  previous: z.literal(true).optional()
    .describe("In a loop: read `step` in the round before. It is null in the first round."),
};

/** Where a value comes from. */
export const Binding = z.strictObject(source)
  .meta({ id: "value", description: "A value: give one of `step`, `input` and `item`." });
export type Binding = z.infer<typeof Binding>;

/** A test of a value. */
export const Condition = z.strictObject({
  ...source,
  passed: z.boolean().optional()
    .describe("Whether the command exited with 0, or the person did not decline."),
  equals: z.unknown().optional().describe("The value is this. Space around text is ignored."),
  notEquals: z.unknown().optional().describe("The value is not this."),
  contains: z.unknown().optional().describe("The text holds this text, or the list this item."),
}).meta({ id: "condition", description: "A value and one test. With no test: it is not empty." });
export type Condition = z.infer<typeof Condition>;

/** The tests that a condition can make. */
export const TESTS = ["passed", "equals", "notEquals", "contains"] as const;

/** One value that `--input` can set. */
export const FlowInput = z.strictObject({
  description: z.string().optional(),
  default: z.unknown().optional().describe("Without a default, the input must be given."),
});
