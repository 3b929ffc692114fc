/** The tests that `when` and `until` make on a value. */
import { isSameJson } from "./same_json.ts";
import { choicesOf, type Step } from "./spec.ts";
import type { Condition } from "./spec_values.ts";

/** Whether `choice` is the answer that stops what depends on a human step. */
export function isNo(choice: string): boolean {
  return choice.trim().toLowerCase() === "no";
}

/** Whether `value` passes the test of `condition`, which is not `passed`. */
export function meets({ equals, notEquals, contains }: Condition, value: unknown): boolean {
  if (equals !== undefined) return isEqual(value, equals);
  if (notEquals !== undefined) return !isEqual(value, notEquals);
  if (contains === undefined) return !isEmpty(value);
  if (Array.isArray(value)) return value.some((item) => isEqual(item, contains));
  return typeof value === "string" && value.includes(String(contains));
}

/** Whether `condition`, which is about the human step `gate`, is sure to hold after a "no". */
export function answerMeets(condition: Condition, gate: Step): boolean {
  if (gate.type !== "human" || condition.previous || condition.path?.[0] === "note") return false;
  if (condition.passed !== undefined) return !condition.passed;
  const hasTest = (condition.equals ?? condition.notEquals ?? condition.contains) !== undefined;
  return hasTest && meets(condition, choicesOf(gate).find(isNo));
}

/** What a command prints and what `--input` gives is always text, so `"3\n"` equals `3`. */
function isEqual(value: unknown, expected: unknown): boolean {
  const areScalars = typeof value !== "object" && typeof expected !== "object";
  if (!areScalars) return isSameJson(value, expected);
  return String(value).trim() === String(expected).trim();
}

function isEmpty(value: unknown): boolean {
  if (typeof value === "string") return ["", "false", "0"].includes(value.trim());
  if (typeof value === "object") return value === null || Object.keys(value).length === 0;
  return !value;
}
