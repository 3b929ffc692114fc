/** Finds the steps whose CLI is missing, cannot start, or cannot do what they ask of it. */
import { messageOf } from "../../failure.ts";
import { didYouMean } from "../../suggest.ts";
import { checkLaunchable } from "../../terminal/executable.ts";
import { type Cli, resolveCli } from "./clis.ts";
import type { FieldPath, Problem } from "./fault.ts";
import type { Outline, StepOutline } from "./outline.ts";
import type { Declared, Plan } from "./plan.ts";
import { type CliChoice, cliOf, type ModelStep } from "./spec.ts";
import { fitsArgument, MAX_ARGUMENT_BYTES } from "./spec_values.ts";

const NO_CLI = 'is missing; name a CLI here, at the top, or as "cli" in a flows.json';

/** A CLI that can start, or the field that is to blame. */
type Trial = Cli | { field: keyof CliChoice; message: string };

/** Whether `step` takes its CLI from the flow as a whole. */
export function usesDefaultCli(step: StepOutline): boolean {
  const usesCli = step.type === "agent" || step.type === "llm";
  return usesCli && [step.cli, step.agent, step.continue].every((field) => field === undefined);
}

/** What is wrong with the CLIs of the flow in `file`, whose steps would run in `cwd`. */
export function cliProblems(flow: Outline, plan: Plan, file: string, cwd: string): Problem[] {
  const agents = Object.keys(flow.agents ?? {});
  const continued = new Set(plan.all.map(({ step }) => step.continue));
  const tried = new Map<string, Trial>();

  function problemOf({ step, path }: Declared): Problem | undefined {
    // A step that continues another has that step's CLI, which is checked there.
    if ((step.type !== "agent" && step.type !== "llm") || step.continue !== undefined) return;
    const at = (field: string): FieldPath => [...path, field];
    if (step.agent !== undefined && !Object.hasOwn(flow.agents ?? {}, step.agent)) {
      const hint = didYouMean(step.agent, agents.slice(0, 100));
      return { path: at("agent"), message: `"agents" has no "${step.agent}"${hint}` };
    }
    const { cli, model } = cliOf(flow, step);
    if (!cli) return { path: at("cli"), message: NO_CLI };
    // A fault in a shared choice is reported where the choice was made.
    const origin = (field: keyof CliChoice): FieldPath =>
      step[field] ? at(field) : step.agent ? ["agents", step.agent, field] : [field];

    // Reading a profile and searching PATH for each of 10,000 steps would take seconds.
    const key = JSON.stringify([step.type, cli, model]);
    const found = tried.get(key) ?? tryCli(step.type, { cli, model }, file, cwd);
    tried.set(key, found);
    if ("message" in found) return { path: origin(found.field), message: found.message };
    const goesOn = step.resume !== undefined || (step.type === "agent" && continued.has(step.id));
    if (goesOn && !found.profile?.resume) {
      const message = `"${cli}" cannot go on in a conversation; that needs a profile with "resume"`;
      return { path: step.resume === undefined ? origin("cli") : at("resume"), message };
    }
    const ruleKind = (["allowRun", "allowEdit"] as const).find((kind) => step[kind]);
    if (ruleKind && !found.profile) {
      return { path: at(ruleKind), message: `"${cli}" is not a profile, so no rule can answer it` };
    }
    if (found.profile || fitsArgument(step.instruction ?? "")) return;
    const message = `is over ${MAX_ARGUMENT_BYTES} bytes, too long for an argument; name a file`;
    return { path: at("instruction"), message };
  }
  return plan.all.flatMap((declared) => problemOf(declared) ?? []);
}

function tryCli(type: ModelStep["type"], choice: CliChoice, file: string, cwd: string): Trial {
  let field: keyof CliChoice = "cli";
  try {
    const { command, profile } = resolveCli(type, { cli: choice.cli }, file);
    checkLaunchable(command, cwd, profile?.env.PATH);
    field = "model";
    return resolveCli(type, choice, file);
  } catch (error) {
    return { field, message: messageOf(error) };
  }
}
