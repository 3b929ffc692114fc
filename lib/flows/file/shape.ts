/** Says in plain words how a value departs from the shape of a flow. */
import * as z from "../../deps/zod_classic.ts";
import { didYouMean } from "../../suggest.ts";
import { isCollection } from "./exact_json.ts";
import type { FieldPath, Problem } from "./fault.ts";
import { Flow } from "./spec.ts";
import { ShortVerification } from "./spec_gates.ts";

/** Fields of the upstream format whose promises relaykit would not keep. */
const UNIMPLEMENTED = new Set([
  "triggers",
  "communication",
  "secrets",
  "workspace",
  "tools",
  "memory",
  "requirements",
  "transport",
  "transportRetries",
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
  ["if", "when"],
  ["matrix", "forEach"],
  ["concurrency", "maxParallel"],
  ["options", "choices"],
]);

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a mapping",
  record: "a mapping",
};

/** The one fault of a file in upstream's older dialect, in which every field would be a fault. */
export function dialectProblem(value: unknown): Problem | undefined {
  if (!valueAt(value, ["workflows"]) || valueAt(value, ["steps"])) return undefined;
  const message =
    'belongs to the older dialect, which relaykit does not read; use version "0.1.0"' +
    ' with "steps" at the top, and "input" in place of {{...}}';
  return { path: ["workflows"], message };
}

/** Every way in which `value` is not a flow; none if it is one. */
export function shapeProblems(value: unknown): Problem[] {
  // For each mapping that has a fault: the keys that it may have, and the types.
  const keysOf = new Map<unknown, string[]>();
  const typesOf = new Map<unknown, string[]>();
  // Only here does the library tell which schema found the fault.
  const error = ({ inst, input }: z.core.$ZodRawIssue): undefined => {
    const isOtherForm = inst === ShortVerification && !isShortForm(input);
    if (inst instanceof z.ZodObject && !isOtherForm) keysOf.set(input, Object.keys(inst.shape));
    if (inst instanceof z.ZodDiscriminatedUnion) {
      typesOf.set(input, inst.options.map((each) => (each as z.ZodObject).shape.type.value));
    }
  };
  function problemsOf(issue: z.core.$ZodIssue, base: FieldPath): Problem[] {
    const path = [...base, ...issue.path];
    const found = valueAt(value, path);
    if (issue.code === "unrecognized_keys") {
      const known = keysOf.get(found) ?? [];
      return issue.keys.map((key) => ({ path: [...path, key], message: unknownKey(key, known) }));
    }
    if (issue.code !== "invalid_union") return [{ path, message: describe(issue, path, found) }];
    if (issue.errors.length === 0) {
      const types = typesOf.get(valueAt(value, path.slice(0, -1))) ?? [];
      return [{ path, message: oneOf(types, found) }];
    }
    const forms = issue.errors.filter((issues) => expectedType(issues) === undefined);
    const meant = isShortForm(found) ? forms.at(-1) : forms[0];
    if (meant) return meant.flatMap((each) => problemsOf(each, path));
    return [{
      path,
      message: wrongType([...new Set(issue.errors.flatMap((e) => expectedType(e) ?? []))], found),
    }];
  }
  const issues = Flow.safeParse(value, { error }).error?.issues ?? [];
  return issues.flatMap((issue) => problemsOf(issue, []));
}

function isShortForm(check: unknown): boolean {
  return valueAt(check, ["output_contains"]) !== undefined &&
    valueAt(check, ["type"]) === undefined;
}

/** The type that one form of a field wanted, if the value is not even of that type. */
function expectedType([issue]: z.core.$ZodIssue[]): string | undefined {
  return issue.code === "invalid_type" && issue.path.length === 0 ? issue.expected : undefined;
}

/** The value that `path` leads to, or undefined. */
export function valueAt(value: unknown, path: FieldPath): unknown {
  for (const key of path) {
    if (!isCollection(value) || !Object.hasOwn(value, key)) return undefined;
    value = Reflect.get(value, key);
  }
  return value;
}

function describe(issue: z.core.$ZodIssue, path: FieldPath, found: unknown): string {
  switch (issue.code) {
    case "invalid_type":
      if (path.length === 0) return 'a flow is a mapping with "version" and "steps"';
      return wrongType([issue.expected], found);
    case "invalid_value":
      return oneOf(issue.values.map(String), found);
    case "too_small":
      return typeof found === "number" ? `must be at least ${issue.minimum}` : "must not be empty";
    case "too_big":
      return `must ${Array.isArray(found) ? "number" : "be"} at most ${issue.maximum}`;
    default:
      return issue.message;
  }
}

function wrongType(types: string[], found: unknown): string {
  if (found === undefined) return "is missing";
  const [expected] = types;
  const wanted = `must be ${types.map((type) => TYPE_NAMES[type] ?? type).join(" or ")}`;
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
