/** Checks how steps refer to each other: ids, dependencies and cycles. */
import { isSafeName } from "../../store/layout.ts";
import { didYouMean } from "../../suggest.ts";
import { fieldName, type FieldPath, type Problem } from "./fault.ts";
import { type Declared, type Plan, referencesOf } from "./plan.ts";
import { MAX_ITEMS, MAX_STEPS } from "./spec.ts";

/** A suggestion compares against every id, so only the first few faults get one. */
const MAX_SUGGESTIONS = 20;
const MAX_CYCLE_SHOWN = 12;

/** Every clash of ids, reference to nothing, and cycle in `plan`. */
export function graphProblems(plan: Plan): Problem[] {
  if (plan.all.length > MAX_STEPS && plan.top.length <= MAX_STEPS) {
    return [{ path: ["steps"], message: `must number at most ${MAX_STEPS}, at all levels` }];
  }
  return [...idProblems(plan), ...danglingReferences(plan), ...cycles(plan)];
}

/** Ids name directories, and a macOS disk does not tell upper case from lower. */
function onDisk(id: string): string {
  return id.normalize().toLowerCase();
}

/** How many numbers a run puts after the step's id: one for each round and item around it. */
function numbersAfterId(declared: Declared): number {
  const loops = declared.lineage.slice(0, -1).filter(({ step }) => step.type === "loop");
  return loops.length + declared.lineage.filter(({ step }) => step.forEach).length;
}

function idProblems({ all }: Plan): Problem[] {
  const taken = new Map<string, Declared>();
  for (const each of all.toReversed()) taken.set(onDisk(each.step.id ?? ""), each);

  function clashOf(declared: Declared, id: string): string | undefined {
    const first = taken.get(onDisk(id))!;
    if (first !== declared) {
      return `${fieldName(first.path)} already has the id "${first.step.id}"; choose another`;
    }
    if (!isSafeName(id)) return undefined;
    if (!isSafeName(id + `.${MAX_ITEMS}`.repeat(numbersAfterId(declared)))) {
      return "is too long to have the numbers of its rounds and items put after it; shorten it";
    }
    for (let stem = id; /\.\d+$/.test(stem);) {
      stem = stem.slice(0, stem.lastIndexOf("."));
      const repeated = taken.get(onDisk(stem));
      if (repeated && numbersAfterId(repeated) > 0) {
        return `is also the name of a round or an item of "${repeated.step.id}"; choose another`;
      }
    }
  }
  return all.flatMap((declared) => {
    const message = declared.step.id !== undefined && clashOf(declared, declared.step.id);
    return message ? [{ path: [...declared.path, "id"], message }] : [];
  });
}

function danglingReferences({ all, byId }: Plan): Problem[] {
  const problems: Problem[] = [];
  for (const declared of all) {
    for (const { to, path } of referencesOf(declared.step)) {
      if (byId.has(to)) continue;
      const hint = problems.length < MAX_SUGGESTIONS ? didYouMean(to, [...byId.keys()]) : "";
      const message = `no step has the id "${to}"${hint}`;
      problems.push({ path: [...declared.path, ...path], message });
    }
  }
  return problems;
}

/** A depth-first search with its own stack, since a chain may be 10,000 steps long. */
function cycles({ all }: Plan): Problem[] {
  const problems: Problem[] = [];
  const depthOf = new Map<Declared, number | "left">();
  const trail: { at: Declared; needs: Iterator<[Declared, FieldPath], undefined> }[] = [];
  const enter = (at: Declared): void => {
    depthOf.set(at, trail.length);
    trail.push({ at, needs: at.needs.entries() });
  };
  for (const root of all) {
    if (!depthOf.has(root)) enter(root);
    for (let top = trail.at(-1); top; top = trail.at(-1)) {
      const need = top.needs.next().value;
      if (!need) {
        depthOf.set(top.at, "left");
        trail.pop();
        continue;
      }
      const [to, path] = need;
      const depth = depthOf.get(to);
      if (depth === undefined) enter(to);
      else if (depth !== "left") {
        const ids = trail.slice(depth, depth + MAX_CYCLE_SHOWN).map(({ at }) => at.step.id);
        if (trail.length - depth > MAX_CYCLE_SHOWN) ids.push("...");
        const inLoop = to.lineage.some(({ step }) => step.type === "loop");
        const remedy = inLoop && path.at(-1) === "step"
          ? 'break it, or add "previous: true" to read the round before'
          : "break it";
        const cycle = [...ids, to.step.id].join(" -> ");
        problems.push({ path, message: `closes the cycle ${cycle}; ${remedy}` });
      }
    }
  }
  return problems;
}
