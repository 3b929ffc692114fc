/** Finds values that a flow could never read, and conditions that could never tell anything. */
import { didYouMean } from "../../suggest.ts";
import type { Problem } from "./fault.ts";
import type { Outline, StepOutline } from "./outline.ts";
import { type BoundField, boundFields, type Declared, type Plan } from "./plan.ts";
import { choicesOf } from "./spec.ts";
import { type Condition, TESTS } from "./spec_values.ts";

/** What is wrong with each field that reads a value. */
export function valueProblems(flow: Outline, plan: Plan): Problem[] {
  return plan.all.flatMap((declared) =>
    boundFields(declared.step).flatMap((field) => {
      const source = field.binding.step === undefined
        ? undefined
        : plan.byId.get(field.binding.step);
      const isCondition = field.path[0] === "when" || field.path[0] === "until";
      const problem = sourceProblem(flow, declared, field) ??
        (source && pathProblem(declared, field, source)) ??
        (isCondition ? conditionProblem(field.binding, source?.step) : undefined);
      if (!problem) return [];
      return [{ ...problem, path: [...declared.path, ...field.path, ...problem.path] }];
    })
  );
}

function at(key: string, message: string): Problem {
  return { path: [key], message };
}

/** The step itself and those around it, but for a `forEach`, which is read before any item exists. */
function surroundingsOf(declared: Declared, { path }: BoundField): readonly Declared[] {
  return path[0] === "forEach" ? declared.lineage.slice(0, -1) : declared.lineage;
}

function sourceProblem(flow: Outline, declared: Declared, field: BoundField): Problem | undefined {
  const { step, input, item, previous } = field.binding;
  if ([step, input, item].filter((given) => given !== undefined).length !== 1) {
    return { path: [], message: 'needs one of "step", "input" and "item", and only one' };
  }
  if (previous && step === undefined) return at("previous", 'goes only with "step"');
  if (input !== undefined && !Object.hasOwn(flow.inputs ?? {}, input)) {
    const hint = didYouMean(input, Object.keys(flow.inputs ?? {}).slice(0, 100));
    return at("input", `the flow's "inputs" has no "${input}"${hint || "; declare it there"}`);
  }
  if (item && !surroundingsOf(declared, field).some(({ step }) => step.forEach)) {
    return at("item", 'there is no item here; give this step, or one around it, a "forEach"');
  }
}

function pathProblem(declared: Declared, field: BoundField, source: Declared): Problem | undefined {
  const { previous, path = [] } = field.binding;
  if (previous) {
    const around = field.path[0] === "until" ? declared.lineage : declared.lineage.slice(0, -1);
    const sharesLoop = source.lineage.slice(0, -1)
      .some((each) => each.step.type === "loop" && around.includes(each));
    if (!sharesLoop) return at("previous", `"${source.step.id}" is not in a loop with this step`);
  }
  const message = path.length > 0 && whyUnreachable(source.step, String(path[0]));
  return message ? at("path", message) : undefined;
}

/** Why no path that starts with `key` can lead anywhere, whatever the source step prints. */
function whyUnreachable(source: StepOutline, key: string): string | undefined {
  const structured = source.output !== undefined || source.verification?.type === "json_schema";
  switch (source.type) {
    case "deterministic":
      if (key === "exit_code" || key === "stdout_tail" || (key === "json" && structured)) return;
      if (key === "stderr_tail" && source.onNonZero === "record") return;
      return "a command yields exit_code, stdout_tail and, with a json_schema verification, " +
        "json; start the path with one of those";
    case "human":
      if (key === "choice" || key === "note") return;
      return "a human step yields choice and note; start the path with one of those";
    case "loop":
    case "group":
      if (key === "rounds") return;
      return `"${source.id}" yields only rounds; name a step inside it`;
    case "agent":
    case "llm":
      if (structured) return;
      return `step "${source.id}" yields text; give it an "output", or drop the path`;
  }
}

function conditionProblem(condition: Condition, source?: StepOutline): Problem | undefined {
  const [test, second] = TESTS.filter((name) => condition[name] !== undefined);
  if (second) return at(second, `a condition makes one test, and this has "${test}" already`);
  if (test === "passed") {
    if (condition.step === undefined) return at(test, 'goes only with "step"');
    if (condition.path) return at("path", 'does not go with "passed"; remove one');
    const canGoOnUnpassed = source?.type === "human" || source?.onNonZero === "record";
    if (!source || canGoOnUnpassed) return;
    const remedy = source.type === "deterministic"
      ? 'give it "onNonZero: record"'
      : 'test its output with "equals" or "contains"';
    return at(test, `nothing runs after "${source.id}" unless it passed; ${remedy}`);
  }
  if (source?.type === "deterministic" && !condition.path) {
    const message = 'test a command with "passed", or give a path such as [stdout_tail]';
    return { path: [], message };
  }
  const testsChoice = source?.type === "human" && !source.forEach && condition.path?.[0] !== "note";
  if (testsChoice && (test === "equals" || test === "notEquals") && condition[test] !== null) {
    const choices = choicesOf(source);
    if (choices.includes(String(condition[test]))) return;
    return at(test, `"${source.id}" has no such choice; its choices are ${choices.join(", ")}`);
  }
}
