/** Who does things to a session. */

/** Who caused something. */
export interface Actor {
  /**
   * `agent` is another session's agent, `self` is this session's, and `host` is relaykit, as when
   * it wakes an agent after a restart.
   */
  readonly kind: "person" | "editor" | "script" | "flow" | "agent" | "self" | "host";
  /** Which one, if that is known: an agent's session, or a flow's run. */
  readonly name?: string;
}

/** Names an actor in a sentence. */
export function describeActor({ kind, name }: Actor): string {
  if (kind === "self") return "the agent itself";
  if (kind === "host") return "relaykit";
  if (name !== undefined) return `${kind} ${name}`;
  return kind === "editor" || kind === "agent" ? `an ${kind}` : `a ${kind}`;
}
