/**
 * JSON whose numbers stay as they were written. One that JavaScript would write otherwise, such as
 * `3.10` or a 19-digit id, is kept as a `JSON.rawJSON`, which `JSON.stringify` writes back as it is.
 */
import { isDeepStrictEqual } from "node:util";

/** A number as it was written. */
export interface WrittenNumber {
  readonly rawJSON: string;
}

/** TypeScript's library does not yet describe these parts of the language. */
const json = JSON as unknown as {
  parse(
    text: string,
    reviver: (key: string, value: unknown, context: { source: string }) => unknown,
  ): unknown;
  rawJSON(text: string): WrittenNumber;
  isRawJSON(value: unknown): boolean;
};

/** Like `JSON.parse`, but changes no number. */
export function parseExactJson(text: string): unknown {
  return json.parse(
    text,
    (_, value, { source }) =>
      typeof value === "number" && source !== String(value) ? json.rawJSON(source) : value,
  );
}

/** Whether `value` is a number that was kept as it was written. */
export function isWrittenNumber(value: unknown): value is WrittenNumber {
  return json.isRawJSON(value);
}

/** Whether `value` is a list or a mapping. */
export function isCollection(value: unknown): value is object {
  return typeof value === "object" && value !== null && !isWrittenNumber(value);
}

/** Whether two values would be the same as JSON, whatever the order of their keys. */
export function isSameJson(a: unknown, b: unknown): boolean {
  const stored = (value: unknown): unknown => parseExactJson(JSON.stringify(value ?? null));
  return isDeepStrictEqual(stored(a), stored(b));
}
