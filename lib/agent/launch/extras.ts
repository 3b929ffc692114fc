/** What something adds to the start of an agent. */
export interface LaunchExtras {
  readonly args?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
}
