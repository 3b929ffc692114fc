/** The tests that `when` and `until` make on a value. */
import { isCollection, isWrittenNumber } from "./exact_json.ts";
import type { Condition } from "./spec_values.ts";

/** Whether `value` passes the test of `condition`, which is not `passed`. */
export function meets({ equals, notEquals, contains }: Condition, value: unknown): boolean {
  if (equals !== undefined) return isEqual(value, equals);
  if (notEquals !== undefined) return !isEqual(value, notEquals);
  if (contains === undefined) return !isEmpty(value);
  if (Array.isArray(value)) return value.some((item) => isEqual(item, contains));
  return typeof value === "string" && value.includes(String(contains));
}

/** What a command prints and what `--input` gives is always text, so `"3\n"` equals `3`. */
function isEqual(value: unknown, expected: unknown): boolean {
  if (value === null || expected === null) return value === expected;
  if (isCollection(value) && isCollection(expected)) return hasEqualParts(value, expected);
  if (isCollection(value) || isCollection(expected)) return false;
  const wanted = String(expected).trim();
  if (!isWrittenNumber(value)) return String(value).trim() === wanted;
  // Many languages print a whole number as 1.0. The version 3.10, though, is not 3.1.
  return value.rawJSON === wanted || value.rawJSON.replace(/\.0+$/, "") === wanted;
}

function hasEqualParts(value: object, expected: object): boolean {
  const parts = new Map(Object.entries(value));
  const wanted = Object.entries(expected);
  return Array.isArray(value) === Array.isArray(expected) && parts.size === wanted.length &&
    wanted.every(([key, part]) => parts.has(key) && isEqual(parts.get(key), part));
}

function isEmpty(value: unknown): boolean {
  if (typeof value === "string") return ["", "false", "0"].includes(value.trim());
  if (isWrittenNumber(value)) return Number(value.rawJSON) === 0;
  return isCollection(value) ? Object.keys(value).length === 0 : !value;
}
