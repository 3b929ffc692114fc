/** Checks how steps refer to each other: ids, dependencies, inputs and cycles. */
import { didYouMean } from "../suggest.ts";
import type { FieldPath, Problem } from "./fault.ts";
import type { StepOutline } from "./outline.ts";

/** A suggestion compares against every id, so only the first few faults get one. */
const MAX_SUGGESTIONS = 20;
const MAX_CYCLE_SHOWN = 12;

/** One step's need of another. */
interface Edge {
  to: string;
  path: FieldPath;
}

/** Every repeated id, reference to nothing, and cycle among `steps`. */
export function graphProblems(steps: readonly StepOutline[]): Problem[] {
  const problems: Problem[] = [];
  const graph = new Map<string, Edge[]>();
  // Ids name directories, and a macOS disk does not tell upper case from lower.
  const taken = new Map<string, number>();
  const edges = steps.map(edgesOf);
  steps.forEach(({ id }, index) => {
    if (id === undefined) return;
    const onDisk = id.normalize().toLowerCase();
    const first = taken.get(onDisk);
    if (first === undefined) taken.set(onDisk, index);
    else {
      const message = `steps[${first}] already has the id "${steps[first].id}"; choose another`;
      problems.push({ path: ["steps", index, "id"], message });
    }
    if (!graph.has(id)) graph.set(id, edges[index]);
  });
  const dangling = edges.flat().filter(({ to }) => !graph.has(to)).map(({ to, path }, count) => {
    const hint = count < MAX_SUGGESTIONS ? didYouMean(to, [...graph.keys()]) : "";
    return { path, message: `no step has the id "${to}"${hint}` };
  });
  return [...problems, ...dangling, ...cycles(graph), ...unreachableInputs(steps)];
}

function edgesOf(step: StepOutline, index: number): Edge[] {
  return [
    ...(step.dependsOn ?? []).map((to, at) => ({ to, path: ["steps", index, "dependsOn", at] })),
    ...Object.entries(step.input ?? {})
      .map(([name, { step }]) => ({ to: step, path: ["steps", index, "input", name, "step"] })),
  ];
}

/** A depth-first search with its own stack, since a chain may be 10,000 steps long. */
function cycles(graph: ReadonlyMap<string, Edge[]>): Problem[] {
  const problems: Problem[] = [];
  const depthOf = new Map<string, number | "left">();
  const trail: { id: string; edges: Iterator<Edge, undefined> }[] = [];
  const enter = (id: string): void => {
    depthOf.set(id, trail.length);
    trail.push({ id, edges: (graph.get(id) ?? []).values() });
  };
  for (const root of graph.keys()) {
    if (!depthOf.has(root)) enter(root);
    for (let top = trail.at(-1); top; top = trail.at(-1)) {
      const edge = top.edges.next().value;
      const depth = edge && depthOf.get(edge.to);
      if (!edge) {
        depthOf.set(top.id, "left");
        trail.pop();
      } else if (depth === undefined) enter(edge.to);
      else if (depth !== "left") {
        const ids = trail.slice(depth, depth + MAX_CYCLE_SHOWN).map(({ id }) => id);
        if (trail.length - depth > MAX_CYCLE_SHOWN) ids.push("...");
        const cycle = [...ids, edge.to].join(" -> ");
        problems.push({ path: edge.path, message: `closes the cycle ${cycle}; break it` });
      }
    }
  }
  return problems;
}

/** Paths that cannot lead anywhere, whatever the source step prints. */
function unreachableInputs(steps: readonly StepOutline[]): Problem[] {
  const byId = new Map(steps.map((step) => [step.id, step]));
  return steps.flatMap((step, index) =>
    Object.entries(step.input ?? {}).flatMap(([name, binding]) => {
      const source = byId.get(binding.step);
      const key = binding.path?.[0];
      const message = source && key !== undefined && whyUnreachable(source, String(key));
      return message ? [{ path: ["steps", index, "input", name, "path"], message }] : [];
    })
  );
}

function whyUnreachable(source: StepOutline, key: string): string | undefined {
  const structured = source.output !== undefined || source.verification?.type === "json_schema";
  if (source.type === "deterministic") {
    if (key === "exit_code" || key === "stdout_tail" || (key === "json" && structured)) return;
    return `a command yields exit_code, stdout_tail and, with a json_schema verification, json; ` +
      "start the path with one of those";
  }
  if (structured || (source.type !== "agent" && source.type !== "llm")) return;
  return `step "${source.id}" yields text; give it an "output", or drop the path`;
}
