/** Reads a flow file and finds everything that is wrong with it, without running or writing. */
import { resolve } from "node:path";
import { messageOf } from "../failure.ts";
import { checkLaunchable } from "../terminal/executable.ts";
import { type Cli, resolveCli } from "./clis.ts";
import { parseFlowDocument } from "./document.ts";
import { type Fault, type FieldPath, type Problem, Refusal } from "./fault.ts";
import { graphProblems } from "./graph.ts";
import { compileSchema } from "./json_schema.ts";
import { Outline, type StepOutline } from "./outline.ts";
import { shapeProblems } from "./shape.ts";
import {
  type CliChoice,
  cliOf,
  fitsArgument,
  Flow,
  MAX_ARGUMENT_BYTES,
  type ModelStep,
} from "./spec.ts";
import { didYouMean } from "../suggest.ts";

const MAX_FILE_BYTES = 4 * 1024 * 1024;

/** The flow in `file`, whose steps would run in `cwd`. Throws a refusal that lists every fault. */
export async function loadFlow(file: string, cwd: string): Promise<Flow> {
  const document = parseFlowDocument(file, await readText(file));
  if (document.faults.length > 0) throw refusal(file, document.faults);
  const outline = Outline.parse(document.value);
  const problems = [
    shapeProblems(document.value),
    graphProblems(outline.steps),
    cliProblems(outline, resolve(file), cwd),
  ];
  for (const [index, step] of outline.steps.entries()) {
    problems.push(await verificationProblems(step, ["steps", index]));
  }
  const faults = problems.flat().map(document.locate);
  if (faults.length > 0) throw refusal(file, faults);
  return Flow.parse(document.value);
}

function refusal(file: string, faults: Fault[]): Refusal {
  const distinct = new Map(faults.map((fault) => [JSON.stringify(fault), fault]));
  const sorted = [...distinct.values()].sort((a, b) => a.line - b.line || a.column - b.column);
  const count = sorted.length === 1 ? "1 fault" : `${sorted.length} faults`;
  return new Refusal("invalid_flow", `${file} has ${count}; nothing was run`, sorted);
}

/** Reads in pieces, since the file may be a pipe with no end. */
async function readText(file: string): Promise<string> {
  try {
    const pieces: Uint8Array<ArrayBuffer>[] = [];
    let size = 0;
    for await (const piece of (await Deno.open(file)).readable) {
      size += piece.length;
      if (size > MAX_FILE_BYTES) throw new Error("it is over 4 MiB; split the flow");
      pieces.push(piece);
    }
    return new TextDecoder("utf-8", { fatal: true }).decode(await new Blob(pieces).bytes());
  } catch (error) {
    const cause = error instanceof TypeError
      ? "it is not UTF-8 text; save it as UTF-8"
      : messageOf(error).replace(/ \(os error.*/, "");
    throw new Refusal("invalid_flow", `cannot read ${file}: ${cause}`);
  }
}

async function verificationProblems(step: StepOutline, at: FieldPath): Promise<Problem[]> {
  const { output, verification } = step;
  const problems: Problem[] = [];
  const attempt = async (path: FieldPath, what: string, compile: () => unknown): Promise<void> => {
    try {
      await compile();
    } catch (error) {
      problems.push({ path: [...at, ...path], message: `${what}${messageOf(error)}` });
    }
  };
  if (output && verification) {
    const message = 'a step has "output" or "verification", not both; remove one';
    problems.push({ path: [...at, "verification"], message });
  }
  const { pattern, schema } = verification ?? {};
  const notSchema = "is not a usable JSON Schema: ";
  if (output) await attempt(["output"], notSchema, () => compileSchema(output));
  if (schema) await attempt(["verification", "schema"], notSchema, () => compileSchema(schema));
  if (pattern) await attempt(["verification", "pattern"], "", () => new RegExp(pattern));
  return problems;
}

function cliProblems(flow: Outline, file: string, cwd: string): Problem[] {
  const agents = Object.keys(flow.agents ?? {});
  const tried = new Map<string, Trial>();
  return flow.steps.flatMap((step, index): Problem[] => {
    if (step.type !== "agent" && step.type !== "llm") return [];
    const at = (field: string): FieldPath => ["steps", index, field];
    if (step.agent !== undefined && !Object.hasOwn(flow.agents ?? {}, step.agent)) {
      const hint = didYouMean(step.agent, agents.slice(0, 100));
      return [{ path: at("agent"), message: `"agents" has no "${step.agent}"${hint}` }];
    }
    const { cli, model } = cliOf(flow, step);
    if (!cli) return [{ path: at("cli"), message: "is missing; name a CLI here or at the top" }];
    // A fault in a shared choice is reported where the choice was made.
    const origin = (field: keyof CliChoice): FieldPath =>
      step[field] ? at(field) : step.agent ? ["agents", step.agent, field] : [field];

    // Reading a profile and searching PATH for each of 10,000 steps would take seconds.
    const key = JSON.stringify([step.type, cli, model]);
    const found = tried.get(key) ?? tryCli(step.type, { cli, model }, file, cwd);
    tried.set(key, found);
    if ("message" in found) return [{ path: origin(found.field), message: found.message }];
    if (found.profile || fitsArgument(step.instruction ?? "")) return [];
    const message = `is over ${MAX_ARGUMENT_BYTES} bytes, too long for an argument; name a file`;
    return [{ path: at("instruction"), message }];
  });
}

/** A CLI that can start, or the field that is to blame. */
type Trial = Cli | { field: keyof CliChoice; message: string };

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
