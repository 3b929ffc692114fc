/** Finds the parts of a valid flow that will not do what their author may expect. */
import type { Problem } from "./fault.ts";
import { type Declared, planOf } from "./plan.ts";
import type { Flow, Step } from "./spec.ts";

/** `{{steps.ID.output}}`, `{{inputs.NAME}}` or `{{NAME}}`, as other formats write templates. */
const TEMPLATE = /\{\{ {0,8}([\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,200}) {0,8}\}\}/gu;

/** Everything about `flow` that deserves a warning. */
export function flowWarnings(flow: Flow): Problem[] {
  const { all, byId } = planOf(flow.steps);
  const typeOf = (id: string): Step["type"] | undefined => byId.get(id)?.step.type;
  const ofSteps = all.flatMap(({ step, path }): Problem[] =>
    [...templateWarnings(flow, step, typeOf), ...unenforcedFields(step)]
      .map((problem) => ({ ...problem, path: [...path, ...problem.path] }))
  ).concat(unawaitedQuestions(all));
  if (typeof flow.budget !== "string" || !flow.budget.endsWith("/day")) return ofSteps;
  const message = "is applied to each run, not to all the runs of a day";
  return [{ path: ["budget"], message }, ...ofSteps];
}

/** Order in the file is no dependency, so a step below a question may not wait for its answer. */
function unawaitedQuestions(all: Declared<Step>[]): Problem[] {
  const awaited = new Set(all.flatMap(({ needs }) => [...needs.keys()]));
  return all.flatMap((gate, index) => {
    const next = all[index + 1];
    if (gate.step.type !== "human" || !next || next.step.type === "human") return [];
    const isAwaited = gate.lineage.some((each) =>
      awaited.has(each) && !next.lineage.includes(each)
    );
    if (isAwaited || gate.needs.has(next)) return [];
    const message = `no step waits for this answer, so "${next.step.id}" runs whatever it is; ` +
      `to hold that back, give it "dependsOn: [${gate.step.id}]"`;
    return [{ path: gate.path, message }];
  });
}

function* unenforcedFields(step: Step): Generator<Problem> {
  if (step.type !== "agent") return;
  for (const field of ["permissions", "surfaces"] as const) {
    if (!step[field]) continue;
    const message =
      'is not enforced; use "allowRun" and "allowEdit", the CLI\'s own "args", or a "worktree"';
    yield { path: [field], message };
  }
  if (step.recoveryMode === "reset" && step.worktree !== true) {
    const message = 'restores nothing without "worktree: true"; the step runs again as "inspect"';
    yield { path: ["recoveryMode"], message };
  }
}

function* templateWarnings(
  flow: Flow,
  step: Step,
  typeOf: (id: string) => Step["type"] | undefined,
): Generator<Problem> {
  for (const field of ["command", "instruction", "prompt", "question"]) {
    const text: string = Reflect.get(step, field) ?? "";
    for (const [template, name] of text.matchAll(TEMPLATE)) {
      const input = inputFor(flow, name, typeOf);
      if (!input) continue;
      const arrives = field === "command" ? 'and read "$FLOWS_INPUT"' : "which is put after it";
      const message = `${template} stays as it is, since nothing is templated; ` +
        `write "input: { ${input} }", ${arrives}`;
      yield { path: [field], message };
      break;
    }
  }
}

/** The `input` that gives what a template of `name` asks for. Other braces are the user's own. */
function inputFor(
  flow: Flow,
  name: string,
  typeOf: (id: string) => Step["type"] | undefined,
): string | undefined {
  const id = /^steps\.(.+?)(\.outputs?(\..*)?)?$/.exec(name)?.[1];
  if (id !== undefined) {
    const path = typeOf(id) === "deterministic" ? ", path: [stdout_tail]" : "";
    return `${id}: { step: ${id}${path} }`;
  }
  if (name === "item") return "item: { item: true }";
  const input = name.replace(/^inputs?\./, "");
  if (input !== name || Object.hasOwn(flow.inputs ?? {}, input)) {
    return `${input}: { input: ${input} }`;
  }
}
