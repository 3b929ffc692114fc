/** A flow run that is under way, or needs a person. `relaykit flows status` has the rest. */
export interface ActiveRun {
  /** Its id. */
  readonly name: string;
  /** An `interrupted` run has lost its runner. Like a `parked` one, it waits for `flows resume`. */
  readonly state: "running" | "parked" | "interrupted";
  /** The flow's name, or else its file. */
  readonly flow: string;
  /** Where its steps run. */
  readonly cwd: string;
  /** In milliseconds since 1970. */
  readonly startedAt: number;
  /** The first few of the steps that are under way, or parked. */
  readonly steps: readonly string[];
}
