/** What cannot cross `ssh` as JSON, and what stands for it on the way. */
import type { Session } from "../session.ts";

/** Stands for the caller's `AbortSignal`. The far side puts there one that aborts with the call. */
export const SIGNAL = "\0signal";

/** Stands for the caller's function, such as one that hears of progress. A call may have one. */
export const LISTENER = "\0listener";

/** A call that has a listener gives a stream: what the listener is told, and then the result. */
export type Told = { readonly args: unknown[] } | { readonly result?: unknown };

/** Stands for a `Session` in a result. */
export interface SessionHandle extends Pick<Session, "name" | "id" | "warnings"> {
  readonly isSession: true;
}

/** `value` converted; or, if it is a plain object that `convert` leaves alone, each of its fields. */
export function mapShallow(value: unknown, convert: (value: unknown) => unknown): unknown {
  const converted = convert(value);
  if (converted !== value || value?.constructor !== Object) return converted;
  return Object.fromEntries(Object.entries(value!).map(([name, field]) => [name, convert(field)]));
}

/** The names of the public methods of a class. */
export function methodsOf({ prototype }: { readonly prototype: object }): string[] {
  return Object.getOwnPropertyNames(prototype).filter((name) => name !== "constructor");
}
