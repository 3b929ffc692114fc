/** Applies a step's `verification`, whether that looks at its output, at files or at other steps. */
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Execution, ProcessAttempt } from "./execution.ts";
import { fieldName, type FieldPath } from "../file/fault.ts";
import { runGate } from "./job_step.ts";
import { valueAt } from "../file/shape.ts";
import { type ProcessStep, verificationOf } from "../file/spec.ts";
import { wholeOutput } from "./outputs.ts";
import { fileContains } from "./text_file.ts";
import { asText, holds, inputsOf } from "./values.ts";
import { failed, findJson, type Printed, type Verdict, verify } from "./verify.ts";

const PASSED: Verdict = { passed: true };

/** The verdict on `execution`, or `undefined` if the run is interrupted first. */
export async function applyGate(
  attempt: ProcessAttempt,
  step: ProcessStep,
  { textFile, product }: Execution,
): Promise<Verdict | undefined> {
  const { run, state } = attempt;
  const check = verificationOf(step);
  const yielded = step.type === "deterministic"
    ? (path?: FieldPath) => wholeOutput(step, attempt.dir, product, { path, anyBytes: !path })
    : undefined;
  const partPath = "in_output_at" in check
    ? check.in_output_at
    : "from_output" in check
    ? check.from_output
    : undefined;
  let printed: Printed = { path: textFile, yielded };
  if (partPath?.length) {
    const part = partOf(printed, partPath);
    if (part === undefined) return failed(`the output has no ${fieldName(partPath)}`);
    printed = { path: join(attempt.dir, "checked") };
    Deno.writeTextFileSync(printed.path, asText(part), { mode: 0o600 });
  }

  switch (check.type) {
    case "subprocess_gate":
      return await runGate(attempt, check.command, printed.path, step.timeoutMs);
    case "artifact_exists": {
      const path = resolve(attempt.cwd, check.path);
      return existsSync(path) ? PASSED : failed(`there is no file ${path}`);
    }
    case "references_input": {
      const wanted = asText(inputsOf(run, state)[check.input_key]).trim();
      if (wanted === "") return failed(`the input "${check.input_key}" is empty`);
      if (await fileContains(printed.path, wanted)) return PASSED;
      return failed(`the output does not contain the input "${check.input_key}"`);
    }
    case "steps_green": {
      const red = check.ids.filter((id) => !holds(run, state, { step: id, passed: true }));
      return red.length === 0 ? PASSED : failed(`${red.join(", ")} did not exit with 0`);
    }
    default:
      return await verify(check, printed);
  }
}

/** What `path` leads to: in a command's `{exit_code, stdout_tail}`, or else in the JSON printed. */
function partOf(printed: Printed, path: FieldPath): unknown {
  const ofYield = valueAt(printed.yielded?.(path), path);
  if (ofYield !== undefined) return ofYield;
  const found = findJson(printed);
  return found.passed ? valueAt(found.json, path) : undefined;
}
