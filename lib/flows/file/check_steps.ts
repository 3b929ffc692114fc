/** Finds fields of one step that are each well formed, but cannot work as they are put together. */
import { messageOf } from "../../failure.ts";
import { git } from "../../git/git.ts";
import type { FieldPath, Problem } from "./fault.ts";
import { compileSchema } from "./json_schema.ts";
import type { StepOutline } from "./outline.ts";
import type { Declared, Plan } from "./plan.ts";

const VARIABLE_NAME = /^[A-Za-z_]\w*$/;

/** What is wrong with `declared`, beyond its shape, its values and its CLI. */
export async function stepProblems(declared: Declared, plan: Plan): Promise<Problem[]> {
  const problems = [
    ...fieldProblems(declared),
    ...conversationProblems(declared, plan),
    ...gateProblems(declared.step, plan),
    ...await compilationProblems(declared.step),
  ];
  return problems.map(({ path, message }) => ({ path: [...declared.path, ...path], message }));
}

/** A fault at the first `worktree`, if there is no commit in `cwd` for one to start from. */
export async function worktreeProblems(plan: Plan, cwd: string): Promise<Problem[]> {
  const first = plan.all.find(({ step }) => step.worktree);
  if (!first) return [];
  try {
    await git(cwd, ["rev-parse", "--verify", "HEAD"]);
    return [];
  } catch (error) {
    const message = `needs a Git repository that has a commit: ${messageOf(error)}`;
    return [{ path: [...first.path, "worktree"], message }];
  }
}

function* fieldProblems({ step, lineage }: Declared): Generator<Problem> {
  if (step.maxParallel !== undefined && !step.forEach) {
    yield { path: ["maxParallel"], message: 'goes only with "forEach"' };
  }
  const hasItem = lineage.some((each) => each.step.forEach);
  if (hasItem && step.input?.item && !step.input.item.item) {
    yield { path: ["input", "item"], message: 'is the name of the item of "forEach"; rename it' };
  }
  for (const name of Object.keys(step.env ?? {})) {
    if (!VARIABLE_NAME.test(name)) {
      yield { path: ["env", name], message: "is not a variable's name; use letters, digits and _" };
    } else if (name.startsWith("FLOWS_")) {
      yield { path: ["env", name], message: "names that start with FLOWS_ are the runner's" };
    }
  }
  const choices = (step.choices ?? []).map((choice) => choice.trim().toLowerCase());
  for (const [index, choice] of choices.entries()) {
    if (choices.indexOf(choice) < index) {
      yield { path: ["choices", index], message: "is given twice; keep one" };
    }
  }
}

function* conversationProblems({ step, lineage }: Declared, plan: Plan): Generator<Problem> {
  if (step.continue === undefined) return;
  for (const field of ["resume", "cli", "agent", "cwd", "worktree"] as const) {
    const target = plan.byId.get(step.continue)?.step;
    if (step[field] === undefined || (field === "cli" && step.cli === target?.cli)) continue;
    const message = `comes with the conversation of "${step.continue}"; remove it`;
    yield { path: [field], message };
  }
  const target = plan.byId.get(step.continue);
  if (!target) return;
  if (target.step.type !== "agent") {
    const message = `"${step.continue}" is not an agent step, so it has no conversation`;
    yield { path: ["continue"], message };
  } else if (target.lineage.some((each) => each.step.forEach && !lineage.includes(each))) {
    const message = `"${step.continue}" has a conversation for each item; ` +
      'put both steps in a group that has the "forEach"';
    yield { path: ["continue"], message };
  }
}

function* gateProblems(step: StepOutline, plan: Plan): Generator<Problem> {
  if (!step.verification) return;
  if (step.output) {
    const message = 'a step has "output" or "verification", not both; remove one';
    yield { path: ["verification"], message };
  }
  const { type, input_key, ids = [], min, max } = step.verification;
  if (input_key !== undefined && !Object.hasOwn(step.input ?? {}, input_key)) {
    const message = `the step's "input" has no "${input_key}"`;
    yield { path: ["verification", "input_key"], message };
  }
  if (type === "word_count_bounds" && (min ?? 0) > (max ?? Infinity)) {
    yield { path: ["verification", "min"], message: 'must not be more than "max"' };
  }
  for (const [index, id] of ids.entries()) {
    const named = plan.byId.get(id)?.step;
    if (!named || named.type === "deterministic") continue;
    const message = `"${id}" is not a command, so it has no exit code`;
    yield { path: ["verification", "ids", index], message };
  }
}

async function compilationProblems(step: StepOutline): Promise<Problem[]> {
  const { output, verification } = step;
  const problems: Problem[] = [];
  const attempt = async (path: FieldPath, what: string, compile: () => unknown): Promise<void> => {
    try {
      await compile();
    } catch (error) {
      problems.push({ path, message: `${what}${messageOf(error)}` });
    }
  };
  const { pattern, schema } = verification ?? {};
  const notSchema = "is not a usable JSON Schema: ";
  if (output) await attempt(["output"], notSchema, () => compileSchema(output));
  if (schema) await attempt(["verification", "schema"], notSchema, () => compileSchema(schema));
  if (pattern) await attempt(["verification", "pattern"], "", () => new RegExp(pattern));
  for (const kind of ["allowRun", "allowEdit"] as const) {
    for (const [index, rule] of step[kind]?.entries() ?? []) {
      const { checkRules } = await import("../../rules/judge.ts");
      await attempt([kind, index], "", () => checkRules({ [kind]: [rule] }));
    }
  }
  return problems;
}
