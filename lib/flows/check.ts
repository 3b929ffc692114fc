/** Reads a flow file and finds everything that is wrong with it, without running or writing. */
import { resolve } from "node:path";
import { messageOf } from "../failure.ts";
import { checkLaunchable } from "../terminal/executable.ts";
import { isProfile, programOf, whyNotHeadless } from "./clis.ts";
import { parseFlowDocument } from "./document.ts";
import { type Fault, type FieldPath, type Problem, Refusal } from "./fault.ts";
import { graphProblems } from "./graph.ts";
import { compileSchema } from "./json_schema.ts";
import { Outline, type StepOutline } from "./outline.ts";
import { shapeProblems } from "./shape.ts";
import { cliOf, fitsArgument, Flow, MAX_ARGUMENT_BYTES } from "./spec.ts";
import { didYouMean } from "./suggest.ts";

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
    const origin = (field: "cli" | "model"): FieldPath =>
      step[field] ? at(field) : step.agent ? ["agents", step.agent, field] : [field];

    const problems: Problem[] = [];
    try {
      checkLaunchable([programOf(cli, file)], cwd);
      const whyNot = step.type === "llm" && whyNotHeadless(cli);
      if (whyNot) problems.push({ path: at("cli"), message: whyNot });
      if (isProfile(cli)) return problems;
    } catch (error) {
      return [{ path: origin("cli"), message: messageOf(error) }];
    }
    if (model) {
      const message = `"${cli}" is not a profile, so it cannot be given a model; remove this`;
      problems.push({ path: origin("model"), message });
    }
    if (step.instruction && !fitsArgument(step.instruction)) {
      const message = `is over ${MAX_ARGUMENT_BYTES} bytes, too long for an argument; name a file`;
      problems.push({ path: at("instruction"), message });
    }
    return problems;
  });
}
