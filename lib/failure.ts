/** Why an action failed, which decides the exit code. */
export type FailureKind = "failed" | "usage" | "unreachable" | "denied";

/**
 * An error meant for the user: one line that names the cause and the next step.
 *
 * @example
 * ```ts
 * import { Failure, readScreen } from "@relaykit/relaykit";
 *
 * await readScreen("not a name").catch((error) => {
 *   if (!(error instanceof Failure)) throw error;
 *   console.log(error.kind); // usage
 * });
 * ```
 */
export class Failure extends Error {
  /** Always `"Failure"`. */
  override readonly name: string = "Failure";
  /** What sort of failure this is. */
  readonly kind: FailureKind;

  /** Names a cause that a program may act on, such as `already-answered`. The words may change. */
  readonly code?: string;

  /** Makes a failure whose `message` is shown as it is. */
  constructor(message: string, kind: FailureKind = "failed", code?: string) {
    super(message);
    this.kind = kind;
    this.code = code;
  }
}

/** Whether `error` is a `Failure` that has this `code`. */
export function hasCode(error: unknown, code: string): boolean {
  return error instanceof Failure && error.code === code;
}

/** The message of anything thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A session could not start, because another one has its name. */
export class NameTaken extends Failure {}
