/** Reads a flow file and finds everything that is wrong with it, without running or writing. */
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { stepProblems, worktreeProblems } from "./check_steps.ts";
import { valueProblems } from "./check_values.ts";
import { choiceProblems } from "./choices.ts";
import { defaultCli } from "./default_cli.ts";
import { type Fault, Refusal } from "./fault.ts";
import { inOrder, readDocument, refusalOf } from "./flow_file.ts";
import { graphProblems } from "./graph.ts";
import { Outline } from "./outline.ts";
import { planOf } from "./plan.ts";
import { isSameJson } from "./exact_json.ts";
import { dialectProblem, shapeProblems } from "./shape.ts";
import { Flow } from "./spec.ts";
import { flowWarnings } from "./warnings.ts";

/** A flow that can run. */
export interface LoadedFlow {
  /** As the file has it, with `cli` filled in if that comes from a `flows.json`. */
  flow: Flow;
  warnings: Fault[];
}

/** The flow in `file`, whose steps would run in `cwd`. Throws a refusal that lists every fault. */
export async function loadFlow(file: string, cwd: string): Promise<LoadedFlow> {
  const { value, locate } = await readDocument(file);
  const otherDialect = dialectProblem(value);
  if (otherDialect) throw refusalOf(file, [locate(otherDialect)]);

  const outline = Outline.parse(value);
  const plan = planOf(outline.steps);
  // Profiles take a while to load, and a flow of commands needs none.
  const usesCli = plan.all.some(({ step }) => step.type === "agent" || step.type === "llm");
  const clis = usesCli ? await import("./check_clis.ts") : undefined;
  if (plan.all.some(({ step }) => clis?.usesDefaultCli(step))) {
    outline.cli ??= await defaultCli(resolve(file));
  }
  const problems = [
    shapeProblems(value),
    graphProblems(plan),
    valueProblems(outline, plan),
    clis?.cliProblems(outline, plan, resolve(file), cwd) ?? [],
    await worktreeProblems(plan, cwd),
  ];
  for (const declared of plan.all) problems.push(await stepProblems(declared, plan));
  const faults = problems.flat().map(locate);
  if (faults.length > 0) throw refusalOf(file, faults);
  const ignored = plan.all.flatMap((declared) => choiceProblems(plan, declared));
  if (ignored.length > 0) throw refusalOf(file, ignored.map(locate));

  const flow = Flow.parse(value);
  if (outline.cli !== undefined) flow.cli = outline.cli;
  return { flow, warnings: inOrder(flowWarnings(flow).map(locate)) };
}

/** Whether `file` now says something else than `flow`. Comments and layout do not count. */
export async function wasEdited(file: string, flow: Flow): Promise<boolean> {
  // A file that is gone has no edit to miss, and a pipe must not be read again.
  if (file.startsWith("/dev/") || !statSync(file, { throwIfNoEntry: false })?.isFile()) {
    return false;
  }
  try {
    const current = Flow.safeParse((await readDocument(file)).value).data;
    return !isSameJson({ cli: flow.cli, ...current }, flow);
  } catch (error) {
    if (error instanceof Refusal) return true;
    throw error;
  }
}
