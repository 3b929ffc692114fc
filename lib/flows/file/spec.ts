/** The shape of a flow file. docs/flow.schema.json is generated from it. */
import * as z from "../../deps/zod_classic.ts";
import { isSafeName } from "../../store/layout.ts";
import { Budget } from "./budget.ts";
import { JsonSchema, ShortVerification, Verification } from "./spec_gates.ts";
import { Argument, Binding, Condition, FlowInput, ShellCommand, Text } from "./spec_values.ts";

/** The most steps that a file may declare, at all levels together. */
export const MAX_STEPS = 10_000;
/** The most items that one `forEach` may have. */
export const MAX_ITEMS = 100_000;
/** The most items of one `forEach` that can be under way at once. */
export const MAX_PARALLEL = 256;
const MAX_ITERATIONS = 1_000;
const MAX_CHOICES = 20;
/** A timer cannot wait much longer than 24 days. */
const MAX_TIMEOUT_MS = 24 * 24 * 60 * 60 * 1000;

/** What the id of a run or a step may be, since it names a directory. */
export const ID_RULE = "use up to 128 letters, digits, '_', '.' and '-', not starting with . or -";

const name = z.string().refine(isSafeName, `is unsafe as a directory name; ${ID_RULE}`);
const notAnOption = Text.regex(/^[^-]/, "must not start with -");
const cli = Text.describe("A profile, a program on PATH, or a path from the flow file.");
const model = notAnOption.describe("The model that the profile's CLI is told to use.");
const iterations = z.int().min(1).max(MAX_ITERATIONS);
const timeoutMs = z.int().min(1).max(MAX_TIMEOUT_MS).optional()
  .describe("Time allowed for each attempt. Default: no limit.");
const input = z.record(z.string(), Binding).optional().describe("Values for the step, by name.");

const ofAnyStep = {
  id: name.describe("Unique in the flow."),
  dependsOn: z.array(z.string()).optional().describe("Steps that must succeed first."),
  when: Condition.optional().describe("The step is skipped unless this holds."),
  forEach: z.union([z.array(z.unknown()).max(MAX_ITEMS), Binding]).optional()
    .describe("A list, or a value that gives one. The step runs once for each item."),
  maxParallel: z.int().min(1).max(MAX_PARALLEL).optional()
    .describe("With `forEach`: the most items that are under way at once."),
};
const surroundings = {
  env: z.record(z.string(), z.union([Argument, Binding])).optional()
    .describe("Variables to set: each is text, or a value."),
  cwd: z.union([Text, Binding]).optional().describe("Where it runs, from the run's directory."),
  worktree: z.union([z.boolean(), name]).optional()
    .describe("Run in a Git worktree: `true` for one of its own, or a name that steps share."),
};
const ofProcess = {
  ...ofAnyStep,
  input,
  verification: z.union([Verification, ShortVerification]).optional(),
  maxIterations: iterations.optional().describe("Attempts in all. Default: 1."),
  timeoutMs,
  ...surroundings,
};
const ofModel = {
  cli: cli.optional(),
  model: model.optional(),
  args: z.array(Argument).optional().describe("More arguments for the CLI."),
  output: JsonSchema.optional().describe("A JSON Schema that the reply must match."),
};
const rules = z.array(Text.max(1000)).max(1000).optional();
const unenforced = z.record(z.string(), z.unknown()).optional()
  .describe("Accepted with a warning, and not enforced.");

const CommandStep = z.strictObject({
  type: z.literal("deterministic"),
  ...ofProcess,
  command: ShellCommand.describe("Run by /bin/sh -c."),
  onNonZero: z.enum(["fail", "record"]).optional()
    .describe("With `record`, any exit code completes the step. Default: fail."),
});
const LlmStep = z.strictObject({
  type: z.literal("llm"),
  ...ofProcess,
  ...ofModel,
  prompt: Text.describe("Given to the profile's headless command."),
});
const AgentStep = z.strictObject({
  type: z.literal("agent"),
  ...ofProcess,
  ...ofModel,
  instruction: Text.describe("A profile's prompt, or any other program's last argument."),
  agent: z.string().optional().describe("A name under `agents`."),
  continue: z.string().optional().describe("An agent step whose conversation this one goes on in."),
  resume: notAnOption.optional().describe("The CLI's own id of a conversation to go on in."),
  allowRun: rules.describe("Commands that it may run unasked, such as `npm test` or `git diff *`."),
  allowEdit: rules.describe("Files that it may edit unasked, such as `src/**`."),
  recoveryMode: z.enum(["reset", "inspect", "manual"]).optional()
    .describe("What follows when the agent is lost without an outcome."),
  surfaces: unenforced,
  permissions: unenforced,
});
const HumanStep = z.strictObject({
  type: z.literal("human"),
  ...ofAnyStep,
  input,
  timeoutMs,
  question: Text.describe("What the person is asked. The inputs are shown below it."),
  choices: z.array(Text.max(200)).min(1).max(MAX_CHOICES).optional()
    .describe("Default: yes and no."),
  declines: z.array(z.string()).optional()
    .describe("The choices that, like `no`, stop the steps that depend on this one."),
});
const loopFields = z.strictObject({
  type: z.literal("loop"),
  ...ofAnyStep,
  ...surroundings,
  until: Condition.describe("Tested after each round. The loop ends when it holds."),
  maxIterations: iterations.describe("Rounds in all. The loop fails if they run out."),
});
const groupFields = z.strictObject({ type: z.literal("group"), ...ofAnyStep, ...surroundings });

export type CommandStep = z.infer<typeof CommandStep>;
export type LlmStep = z.infer<typeof LlmStep>;
export type AgentStep = z.infer<typeof AgentStep>;
export type HumanStep = z.infer<typeof HumanStep>;
export type LoopStep = z.infer<typeof loopFields> & { steps: Step[] };
export type GroupStep = z.infer<typeof groupFields> & { steps: Step[] };
/** A step that a CLI carries out. */
export type ModelStep = LlmStep | AgentStep;
/** A step that starts a process. */
export type ProcessStep = CommandStep | ModelStep;
/** One step of a flow. */
export type Step = ProcessStep | HumanStep | LoopStep | GroupStep;

const steps: z.ZodType<Step[]> = z.array(z.lazy(() => Step)).min(1).max(MAX_STEPS);
const Step = z.discriminatedUnion("type", [
  CommandStep,
  LlmStep,
  AgentStep,
  HumanStep,
  loopFields.extend({ steps }),
  groupFields.extend({ steps }),
]).meta({ id: "step" });

/** A CLI and model that steps can share by name. */
export const NamedAgent = z.strictObject({ cli, model: model.optional() });

/** A whole flow file. */
export const Flow = z.strictObject({
  $schema: z.string().optional().describe("For editors; relaykit does not read it."),
  version: z.literal("0.1.0"),
  name: z.string().optional(),
  description: z.string().optional(),
  inputs: z.record(z.string(), FlowInput.nullable()).optional()
    .describe("The values that `--input NAME=VALUE` sets."),
  cli: cli.optional(),
  agents: z.record(z.string(), NamedAgent).optional(),
  budget: Budget.optional(),
  steps,
}).meta({ title: "relaykit flow" });
export type Flow = z.infer<typeof Flow>;

/** The check on a step's output; `output` is short for a `json_schema` verification. */
export function verificationOf(step: ProcessStep): Verification {
  if (step.type !== "deterministic" && step.output) {
    return { type: "json_schema", schema: step.output };
  }
  const { verification = { type: "exit_code" } } = step;
  if ("type" in verification) return verification;
  return { type: "output_contains", value: verification.output_contains };
}

/** What a person may answer to a human step. */
export function choicesOf(step: { choices?: string[] }): string[] {
  return step.choices ?? ["yes", "no"];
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
