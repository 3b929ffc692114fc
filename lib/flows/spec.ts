/** The shape of a flow file. docs/flow.schema.json is generated from it. */
import * as z from "zod";
import { isSafeName } from "../store/layout.ts";

/** Linux refuses one argument or variable of 128 KiB; this leaves room for its name. */
export const MAX_ARGUMENT_BYTES = 100_000;
const MAX_STEPS = 10_000;
const MAX_ITERATIONS = 1_000;
/** A timer cannot wait much longer than 24 days. */
const MAX_TIMEOUT_MS = 24 * 24 * 60 * 60 * 1000;

/** What the id of a run or a step may be, since it names a directory. */
export const ID_RULE = "use up to 128 letters, digits, '_', '.' and '-', not starting with . or -";

/** Whether the system can pass `text` as one argument or variable. */
export function fitsArgument(text: string): boolean {
  return new TextEncoder().encode(text).length <= MAX_ARGUMENT_BYTES;
}

const text = z.string()
  .regex(/\S/, "must not be blank")
  .refine((value) => !value.includes("\0"), "must not hold a NUL character");
const command = text.refine(
  fitsArgument,
  `is over ${MAX_ARGUMENT_BYTES} bytes; move it into a script`,
);
const jsonSchema = z.record(z.string(), z.unknown());
const cli = text.describe("A profile, a program on PATH, or a path from the flow file.");
const model = text.regex(/^[^-]/, "must not start with -")
  .describe("The model that the profile's CLI is told to use.");

/** How a step's output is checked. */
export const Verification = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("exit_code") }),
  z.strictObject({ type: z.literal("output_contains"), value: z.string().min(1) }),
  z.strictObject({ type: z.literal("regex_match"), pattern: z.string().min(1) }),
  z.strictObject({ type: z.literal("json_schema"), schema: jsonSchema }),
  z.strictObject({ type: z.literal("subprocess_gate"), command }),
]).describe("A check that the step must pass, besides exiting with 0.");
export type Verification = z.infer<typeof Verification>;

/** Where one input of a step comes from. */
export const Binding = z.strictObject({
  step: z.string().describe("The step whose output is read."),
  path: z.array(z.union([z.string(), z.int().min(0)], "must be a key or an index from 0"))
    .optional().describe("Keys and indexes that lead into that output."),
});
export type Binding = z.infer<typeof Binding>;

const common = {
  id: z.string().refine(isSafeName, `is unsafe as a directory name; ${ID_RULE}`)
    .describe("Unique in the flow."),
  dependsOn: z.array(z.string()).optional().describe("Steps that must succeed first."),
  input: z.record(z.string(), Binding).optional().describe("Values from earlier steps, by name."),
  verification: Verification.optional(),
  maxIterations: z.int().min(1).max(MAX_ITERATIONS).optional()
    .describe("Attempts in all. Default: 1."),
  timeoutMs: z.int().min(1).max(MAX_TIMEOUT_MS).optional()
    .describe("Time allowed for each attempt. Default: no limit."),
};
const modelled = {
  cli: cli.optional(),
  model: model.optional(),
  output: jsonSchema.optional().describe("A JSON Schema that the reply must match."),
};

/** One step of a flow. */
export const Step = z.discriminatedUnion("type", [
  z.strictObject({
    type: z.literal("deterministic"),
    ...common,
    command: command.describe("Run by /bin/sh -c."),
  }),
  z.strictObject({
    type: z.literal("llm"),
    ...common,
    ...modelled,
    prompt: text.describe("Given to the profile's headless command."),
  }),
  z.strictObject({
    type: z.literal("agent"),
    ...common,
    ...modelled,
    instruction: text.describe("A profile's prompt, or any other program's last argument."),
    agent: z.string().optional().describe("A name under `agents`."),
    cwd: text.optional().describe("Where the agent runs, from the run's directory."),
  }),
]);
export type Step = z.infer<typeof Step>;
/** A step that a CLI carries out. */
export type ModelStep = Exclude<Step, { type: "deterministic" }>;

/** A CLI and model that steps can share by name. */
export const NamedAgent = z.strictObject({ cli, model: model.optional() });

/** A whole flow file. */
export const Flow = z.strictObject({
  $schema: z.string().optional().describe("For editors; relaykit does not read it."),
  version: z.literal("0.1.0"),
  name: z.string().optional(),
  description: z.string().optional(),
  cli: cli.optional(),
  agents: z.record(z.string(), NamedAgent).optional(),
  steps: z.array(Step).min(1).max(MAX_STEPS),
}).meta({ title: "relaykit flow" });
export type Flow = z.infer<typeof Flow>;

/** The steps that must be done before `step`: those it names, and those it takes input from. */
export function dependenciesOf(step: Pick<Step, "dependsOn" | "input">): Set<string> {
  const sources = Object.values(step.input ?? {}).map((binding) => binding.step);
  return new Set([...step.dependsOn ?? [], ...sources]);
}

/** The check on a step's output; `output` is short for a `json_schema` verification. */
export function verificationOf(step: Step): Verification {
  if (step.type !== "deterministic" && step.output) {
    return { type: "json_schema", schema: step.output };
  }
  return step.verification ?? { type: "exit_code" };
}

/** A CLI as a flow names it, and its model. */
export interface CliChoice {
  cli?: string;
  model?: string;
}

/** A step's own CLI and model, else those of its named agent, else the flow's CLI. */
export function cliOf(
  flow: Pick<Flow, "cli" | "agents">,
  step: CliChoice & { agent?: string },
): CliChoice {
  const named = step.agent === undefined ? undefined : flow.agents?.[step.agent];
  return { cli: step.cli ?? named?.cli ?? flow.cli, model: step.model ?? named?.model };
}

/** The JSON Schema of a flow file, for editors. */
export function flowJsonSchema(): object {
  return z.toJSONSchema(Flow, { target: "draft-7" });
}
