/** Who does things to a session. */

/** Who caused something. */
export interface Actor {
  /**
   * `agent` is another session's agent, `self` is this session's, and `host` is relaykit, as when
   * it wakes an agent after a restart.
   */
  readonly kind: "person" | "editor" | "script" | "flow" | "agent" | "rule" | "self" | "host";
  /** Which one, if that is known: an agent's session, a flow's run, or a rule's pattern. */
  readonly name?: string;
}

/** Names an actor in a sentence. */
export function describeActor({ kind, name }: Actor): string {
  if (kind === "self") return "the agent itself";
  if (kind === "host") return "relaykit";
  if (kind === "rule") return `the rule "${name}"`;
  if (name !== undefined) return `${kind} ${name}`;
  return kind === "editor" || kind === "agent" ? `an ${kind}` : `a ${kind}`;
}

/** Why `from` may not steer an agent, if it may not. Any key, and any mode, could grant a request. */
export function whyNotSteering(from: Actor | undefined): string | undefined {
  if (from?.kind !== "agent") return undefined;
  const where = from.name === undefined ? "an agent" : `the agent "${from.name}"`;
  return `an agent cannot answer for the user, by option or by keys, and this runs in ${where}`;
}
