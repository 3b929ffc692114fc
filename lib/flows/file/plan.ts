/**
 * The steps that a flow file declares, as a tree, and which of them wait for which.
 *
 * A step only ever waits for steps in its own list. When a step inside a loop or a group names one
 * outside, or the reverse, it is the loop or group that waits or is waited for.
 */
import type { FieldPath } from "./fault.ts";
import type { StepOutline } from "./outline.ts";
import type { Binding } from "./spec_values.ts";

/** One step as the file declares it. A run may hold it many times, in rounds or for items. */
export interface Declared<S extends StepOutline = StepOutline> {
  readonly step: S;
  /** Where it stands in the file. */
  readonly path: FieldPath;
  /** The loops and groups around it, outermost first, and last itself. */
  readonly lineage: readonly Declared<S>[];
  readonly children: Declared<S>[];
  /** The steps of the same list that it waits for, each with the first field that says so. */
  readonly needs: Map<Declared<S>, FieldPath>;
}

/** All the declared steps of a flow. */
export interface Plan<S extends StepOutline = StepOutline> {
  readonly top: Declared<S>[];
  /** In the order of the file. */
  readonly all: Declared<S>[];
  readonly byId: ReadonlyMap<string, Declared<S>>;
}

/** A field of a step that reads a value, with its path from the step. */
export interface BoundField {
  binding: Binding;
  path: FieldPath;
}

/** A field of a step that names another step, with its path from the step. */
export interface Reference {
  to: string;
  path: FieldPath;
  /** Whether it means the round before, which needs no waiting for. */
  previous?: true;
}

/** Every field of `step` itself that reads a value. */
export function boundFields(step: StepOutline): BoundField[] {
  const named = (field: "input" | "env"): [FieldPath, unknown][] =>
    Object.entries(step[field] ?? {}).map(([name, value]) => [[field, name], value]);
  const single = (["when", "until", "forEach", "cwd"] as const)
    .map((field): [FieldPath, unknown] => [[field], step[field]]);
  return [...named("input"), ...named("env"), ...single]
    .filter(([, value]) => typeof value === "object" && !Array.isArray(value))
    .map(([path, value]) => ({ path, binding: value as Binding }));
}

/** Every field of `step` itself that names a step. */
export function referencesOf(step: StepOutline): Reference[] {
  const listed = (ids: string[] = [], ...at: string[]): Reference[] =>
    ids.map((to, index) => ({ to, path: [...at, index] }));
  return [
    ...listed(step.dependsOn, "dependsOn"),
    ...listed(step.verification?.ids, "verification", "ids"),
    ...step.continue === undefined ? [] : [{ to: step.continue, path: ["continue"] }],
    ...boundFields(step).flatMap(({ binding: { step: to, previous }, path }) =>
      to === undefined ? [] : [{ to, path: [...path, "step"], previous }]
    ),
  ];
}

/** The plan of `steps`. A reference to a step that does not exist is passed over. */
export function planOf<S extends StepOutline>(steps: readonly S[]): Plan<S> {
  const all: Declared<S>[] = [];
  const byId = new Map<string, Declared<S>>();
  function declare(list: readonly S[], parent?: Declared<S>): Declared<S>[] {
    return list.map((step, index) => {
      const path = [...parent?.path ?? [], "steps", index];
      const lineage = [...parent?.lineage ?? []];
      const declared: Declared<S> = { step, path, lineage, children: [], needs: new Map() };
      lineage.push(declared);
      all.push(declared);
      if (step.id !== undefined && !byId.has(step.id)) byId.set(step.id, declared);
      declared.children.push(...declare((step.steps ?? []) as S[], declared));
      return declared;
    });
  }
  const top = declare(steps);
  for (const from of all) {
    for (const { to, path, previous } of referencesOf(from.step)) {
      const target = byId.get(to);
      if (!target || previous) continue;
      const testsOwnRound = path[0] === "until" && target !== from && target.lineage.includes(from);
      if (!testsOwnRound) addNeed(from, target, [...from.path, ...path]);
    }
  }
  return { top, all, byId };
}

/** If one of the two holds the other, the outer one comes to need itself, which is a cycle. */
function addNeed<S extends StepOutline>(from: Declared<S>, to: Declared<S>, path: FieldPath): void {
  const deepest = Math.min(from.lineage.length, to.lineage.length) - 1;
  let depth = 0;
  while (depth < deepest && from.lineage[depth] === to.lineage[depth]) depth++;
  const { needs } = from.lineage[depth];
  if (!needs.has(to.lineage[depth])) needs.set(to.lineage[depth], path);
}
