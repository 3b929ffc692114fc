/** Says in plain words how a value departs from the shape of a flow. */
import type * as z from "zod";
import { didYouMean } from "../suggest.ts";
import type { FieldPath, Problem } from "./fault.ts";
import { Binding, Flow, NamedAgent, Step, Verification } from "./spec.ts";

/** Fields of the upstream format whose promises relaykit would not keep. */
const UNIMPLEMENTED = new Set([
  "budget",
  "triggers",
  "workspace",
  "tools",
  "memory",
  "requirements",
  "surfaces",
  "permissions",
  "transport",
  "recoveryMode",
  "lease_ms",
]);

/** What other workflow formats call our fields. */
const OTHER_NAMES = new Map([
  ["needs", "dependsOn"],
  ["run", "command"],
  ["retries", "maxIterations"],
  ["name", "id"],
  ["prompt", "instruction"],
  ["instruction", "prompt"],
]);

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  array: "a list",
  object: "a mapping",
  record: "a mapping",
};

/** Every way in which `value` is not a flow; none if it is one. */
export function shapeProblems(value: unknown): Problem[] {
  const issues = Flow.safeParse(value).error?.issues ?? [];
  return issues.flatMap((issue) => {
    const { path } = issue;
    const found = valueAt(value, path);
    if (issue.code !== "unrecognized_keys") return [{ path, message: describe(issue, found) }];
    const known = knownKeys(path, valueAt(found, ["type"]));
    return issue.keys.map((key) => ({ path: [...path, key], message: unknownKey(key, known) }));
  });
}

/** The value that `path` leads to, or undefined. */
export function valueAt(value: unknown, path: FieldPath): unknown {
  for (const key of path) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return undefined;
    value = Reflect.get(value, key);
  }
  return value;
}

function describe(issue: z.core.$ZodIssue, found: unknown): string {
  switch (issue.code) {
    case "invalid_type":
      if (issue.path.length === 0) return 'a flow is a mapping with "version" and "steps"';
      return wrongType(issue.expected, found);
    case "invalid_value":
      return oneOf(issue.values.map(String), found);
    case "invalid_union":
      if (issue.path.at(-1) !== "type") return issue.message;
      return oneOf(
        variantsAt(issue.path.slice(0, -1)).map((variant) => variant.shape.type.value),
        found,
      );
    case "too_small":
      return typeof found === "number" ? `must be at least ${issue.minimum}` : "must not be empty";
    case "too_big":
      return `must ${Array.isArray(found) ? "number" : "be"} at most ${issue.maximum}`;
    default:
      return issue.message;
  }
}

function wrongType(expected: string, found: unknown): string {
  if (found === undefined) return "is missing";
  const wanted = `must be ${TYPE_NAMES[expected] ?? expected}`;
  if (found === null) return `${wanted}, but is empty`;
  if (expected === "string") return `${wanted}; put it in quotes`;
  if (expected === "array" && typeof found !== "object") return `${wanted}; put it in [ ]`;
  return typeof found === "object" ? wanted : `${wanted}, not ${JSON.stringify(found)}`;
}

function oneOf(choices: string[], found: unknown): string {
  const list = choices.map((choice) => `"${choice}"`).join(" or ");
  if (found === undefined) return `is missing; use ${list}`;
  const hint = choices.length > 1 ? didYouMean(String(found), choices) : "";
  return `must be ${list}, not ${JSON.stringify(found)}${hint}`;
}

function unknownKey(key: string, known: string[]): string {
  if (UNIMPLEMENTED.has(key)) return `relaykit does not implement "${key}"; remove it`;
  const other = OTHER_NAMES.get(key);
  const hint = didYouMean(other && known.includes(other) ? other : key, known);
  return `unknown key${hint || `; the keys here are ${known.join(", ")}`}`;
}

function variantsAt(path: FieldPath): (typeof Step | typeof Verification)["options"] {
  return path.length === 2 ? Step.options : Verification.options;
}

function knownKeys(path: FieldPath, type: unknown): string[] {
  if (path.length === 0) return Object.keys(Flow.shape);
  if (path[0] === "agents") return Object.keys(NamedAgent.shape);
  if (path[2] === "input") return Object.keys(Binding.shape);
  const variant = variantsAt(path).find(({ shape }) => shape.type.value === type);
  return Object.keys(variant?.shape ?? {});
}
