/** What is wrong with a flow file, and the refusals that `flows` commands end with. */
import { Failure } from "../../failure.ts";

/** Keys and indexes that lead to a field of a flow. */
export type FieldPath = readonly PropertyKey[];

/** Something wrong with one field. */
export interface Problem {
  path: FieldPath;
  message: string;
}

/** A problem with its place in the file. Lines and columns count from 1. */
export interface Fault {
  file: string;
  line: number;
  column: number;
  /** Such as `steps[2].dependsOn[0]`; empty for the file as a whole. */
  field: string;
  message: string;
}

/** Why a command declined to start or to go on. */
export type RefusalKind =
  | "invalid_flow"
  | "run_exists"
  | "run_not_found"
  | "run_in_progress"
  | "unreadable_journal"
  | "human_influenced_run";

/** A refusal. Its message is the whole `REFUSED [kind] ...` line. */
export class Refusal extends Failure {
  /** The word between the brackets. */
  readonly refused: RefusalKind;
  /** What follows the brackets. */
  readonly reason: string;
  /** For `invalid_flow`, everything that is wrong with the file. */
  readonly faults: readonly Fault[];

  /** Makes a refusal whose `reason` names the cause and the next step. */
  constructor(refused: RefusalKind, reason: string, faults: readonly Fault[] = []) {
    super(`REFUSED [${refused}] ${reason}`, "usage");
    this.refused = refused;
    this.reason = reason;
    this.faults = faults;
  }
}

/** Writes a path as JavaScript would. */
export function fieldName(path: FieldPath): string {
  const parts = path.map((key) => typeof key === "number" ? `[${key}]` : `.${String(key)}`);
  return parts.join("").replace(/^\./, "");
}
