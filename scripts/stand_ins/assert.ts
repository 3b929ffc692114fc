/** Stands in for `@std/assert`, over `node:assert`. */
import node, { AssertionError } from "node:assert/strict";

// deno-lint-ignore no-explicit-any
type ErrorClass<E extends Error> = abstract new (...args: any[]) => E;

export function assert(expr: unknown, msg = ""): asserts expr {
  if (!expr) throw new AssertionError({ message: msg });
}

/** Runs a `node:assert` check. As in std, `msg` adds to the report and does not replace it. */
function check(assertion: () => void, msg?: string): void {
  try {
    assertion();
  } catch (error) {
    if (msg) throw new AssertionError({ message: `${msg}: ${(error as Error).message}` });
    throw error;
  }
}

export function assertEquals<T>(actual: T, expected: T, msg?: string): void {
  check(() => node.deepEqual(actual, expected), msg);
}

export function assertNotEquals<T>(actual: T, expected: T, msg?: string): void {
  check(() => node.notDeepEqual(actual, expected), msg);
}

export function assertMatch(actual: string, expected: RegExp, msg?: string): void {
  check(() => node.match(actual, expected), msg);
}

export function assertNotMatch(actual: string, expected: RegExp, msg?: string): void {
  check(() => node.doesNotMatch(actual, expected), msg);
}

export function assertStringIncludes(actual: string, expected: string, msg?: string): void {
  if (actual.includes(expected)) return;
  check(() => assert(false, `Expected actual: "${actual}" to contain: "${expected}"`), msg);
}

export function assertExists<T>(actual: T, msg?: string): asserts actual is NonNullable<T> {
  check(() => assert(actual !== undefined && actual !== null, `Expected ${actual} to exist`), msg);
}

/** The arguments after the function: a message, or a class, a part of its text and a message. */
type Expectation<E extends Error> =
  | [msg?: string]
  | [errorClass: ErrorClass<E>, msgIncludes?: string, msg?: string];

function matching<E extends Error>(error: unknown, [type, includes, msg]: Expectation<E>): E {
  if (typeof type === "function") {
    check(() => assert(error instanceof type, `Expected a ${type.name}, but got ${error}`), msg);
    if (includes) assertStringIncludes((error as E).message, includes, msg);
  }
  return error as E;
}

function missing(what: string, expectation: Expectation<Error>): Error {
  const msg = typeof expectation[0] === "string" ? expectation[0] : expectation[2];
  return new AssertionError({ message: `Expected function to ${what}${msg ? `: ${msg}` : "."}` });
}

export function assertThrows<E extends Error>(fn: () => unknown, ...expected: Expectation<E>): E {
  try {
    fn();
  } catch (error) {
    return matching(error, expected);
  }
  throw missing("throw", expected);
}

export async function assertRejects<E extends Error>(
  fn: () => PromiseLike<unknown>,
  ...expected: Expectation<E>
): Promise<E> {
  // Outside the `try`: a function that throws at once has not rejected.
  const promise = fn();
  try {
    await promise;
  } catch (error) {
    return matching(error, expected);
  }
  throw missing("reject", expected);
}
