/**
 * Which answers to a human step are refusals, and stop what depends on it.
 *
 * A flow can say so with `declines`. Where it does not, no answer may be ignored: a word such as
 * "reject" declines unless the flow's own conditions stop everything for it, and a flow that would
 * go on blindly after any other choice is refused.
 */
import { didYouMean } from "../../suggest.ts";
import { meets } from "./comparison.ts";
import type { Problem } from "./fault.ts";
import type { StepOutline } from "./outline.ts";
import { boundFields, type Declared, type Plan, referencesOf } from "./plan.ts";
import { choicesOf } from "./spec.ts";
import type { Binding, Condition } from "./spec_values.ts";

const REFUSAL_WORD =
  /^\W*(n|no|nope|not|never|don['’]?t|do not|(reject|abort|abandon|discard|veto)(ed)?|den(y|ied)|(declin|refus|disapprov)ed?|cancel(l?ed)?|stop|halt|quit)(?![\p{L}\p{N}])/iu;

function isNo(choice: string): boolean {
  return choice.trim().toLowerCase() === "no";
}

/** Whether answering the human step `gate` with `choice` stops what depends on it. */
export function isRefusal(plan: Plan, gate: Declared, choice: string): boolean {
  const { declines } = gate.step;
  if (isNo(choice)) return true;
  if (declines) return declines.includes(choice);
  if (!REFUSAL_WORD.test(choice)) return false;
  const isTested = plan.all.some(({ step }) =>
    testsChoice(step.when, gate) || testsChoice(step.until, gate)
  );
  const isMeant = ({ step: { when } }: Declared): boolean =>
    testsChoice(when, gate) && asksForRefusal(when, gate.step, choice);
  return !isTested || firstToRun(plan, gate, choice, isMeant) !== undefined;
}

/**
 * Whether `condition`, which is about the human step `gate`, holds after the refusal `choice`
 * because of it. One that holds for the answer that goes ahead, too, was not written for a refusal.
 */
export function asksForRefusal(condition: Condition, gate: StepOutline, choice: string): boolean {
  if (!readsChoice(condition)) return false;
  if (condition.passed !== undefined) return !condition.passed;
  const goAhead = choicesOf(gate)
    .find((each) => !REFUSAL_WORD.test(each) && !gate.declines?.includes(each));
  return hasTest(condition) && meets(condition, choice) &&
    (goAhead === undefined || !meets(condition, goAhead));
}

/** What is wrong with the choices of `gate`, in a plan that has no other fault. */
export function choiceProblems(plan: Plan, gate: Declared): Problem[] {
  const { id, type, declines } = gate.step;
  if (type !== "human") return [];
  const choices = choicesOf(gate.step);
  if (declines) {
    return declines.flatMap((choice, index) => {
      if (choices.includes(choice)) return [];
      const hint = didYouMean(choice, choices) || `; they are ${choices.join(", ")}`;
      const message = `"${choice}" is not among the choices${hint}`;
      return [{ path: [...gate.path, "declines", index], message }];
    });
  }
  const goingOn = choices.filter((choice) => !isRefusal(plan, gate, choice));
  if (goingOn.length < 2) return [];
  for (const choice of goingOn.toReversed()) {
    const blind = blindFollower(plan, gate, choice);
    if (!blind) continue;
    const message = `"${blind.step.id}" would run after the answer "${choice}" without looking ` +
      `at it; give "${id}" the choices that stop the run, as in "declines: [${choice}]", or ` +
      '"declines: []" if none does';
    return [{ path: [...gate.path, "choices"], message }];
  }
  return [];
}

/** A step that runs after `choice`, though neither it nor a step before it has looked at that. */
function blindFollower(plan: Plan, gate: Declared, choice: string): Declared | undefined {
  const readers = referrers(plan).get(gate)?.filter(({ step }) => {
    if (testsChoice(step.when, gate)) return meets(step.when, choice);
    return boundFields(step).some(({ binding, path: [field] }) =>
      field !== "when" && field !== "until" && binding.step === gate.step.id && readsChoice(binding)
    );
  }) ?? [];
  const informed = new Set([...readers, ...followers(plan, readers, () => false)]);
  return firstToRun(plan, gate, choice, (step) => informed.has(step));
}

/** A step that would run after `choice`, other than those that are `meant` to, and their followers. */
function firstToRun(
  plan: Plan,
  gate: Declared,
  choice: string,
  isMeant: (step: Declared) => boolean,
): Declared | undefined {
  // A loop that ends only on some choices has decided for all that comes after it.
  const loop = gate.lineage.findLast(({ step: { until } }) =>
    testsChoice(until, gate) &&
    (!REFUSAL_WORD.test(choice) || !meets(until, choice) ||
      asksForRefusal(until, gate.step, choice))
  );
  const isSettled = ({ lineage }: Declared): boolean =>
    lineage.some(isMeant) || (loop !== undefined && !lineage.includes(loop));
  const isSkipped = ({ step: { when } }: Declared): boolean =>
    testsChoice(when, gate) && !meets(when, choice);
  return followers(plan, [gate], isSettled)
    .find(({ children, lineage }) => children.length === 0 && !lineage.some(isSkipped));
}

/** The steps that wait for one of `starts`, directly or not, but not through one that is `passedOver`. */
function* followers(
  plan: Plan,
  starts: Declared[],
  isPassedOver: (step: Declared) => boolean,
): Generator<Declared> {
  const reached = new Set(starts);
  function* enter(step: Declared): Generator<Declared> {
    if (reached.has(step) || isPassedOver(step)) return;
    reached.add(step);
    yield step;
    for (const child of step.children) yield* enter(child);
  }
  for (const { lineage } of reached) {
    for (const awaited of lineage) {
      for (const follower of referrers(plan).get(awaited) ?? []) yield* enter(follower);
    }
  }
}

const referrersOfPlan = new WeakMap<Plan, Map<Declared, Declared[]>>();

/** For each step, those that name it and wait for it. */
function referrers(plan: Plan): Map<Declared, Declared[]> {
  const known = referrersOfPlan.get(plan);
  if (known) return known;
  const found = new Map(plan.all.map((step): [Declared, Declared[]] => [step, []]));
  for (const from of plan.all) {
    for (const { to, previous } of referencesOf(from.step)) {
      const target = plan.byId.get(to);
      if (target && !previous && !target.lineage.includes(from)) found.get(target)!.push(from);
    }
  }
  referrersOfPlan.set(plan, found);
  return found;
}

function testsChoice(condition: Condition | undefined, gate: Declared): condition is Condition {
  return condition !== undefined && condition.step === gate.step.id && readsChoice(condition) &&
    hasTest(condition);
}

function readsChoice({ previous, path }: Binding): boolean {
  return !previous && path?.[0] !== "note";
}

function hasTest({ equals, notEquals, contains }: Condition): boolean {
  return (equals ?? notEquals ?? contains) !== undefined;
}
