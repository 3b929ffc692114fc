/** A session's log: what happened, in what order, and who caused it. */
import * as z from "../deps/zod.ts";
import { type Actor, describeActor } from "./actor.ts";
import type { AgentEvent } from "./agent_messages.ts";

export { type Actor, describeActor };

export const ActorSchema: z.ZodMiniType<Actor> = z.object({
  kind: z.enum(["person", "editor", "script", "flow", "agent", "rule", "self", "host"]),
  name: z.optional(z.string().check(z.maxLength(300))),
});

/** What the host adds to an event as it logs it. */
export const Stamp = z.object({
  /** Its place in the log. It rises, but not by one, through every restart and reuse of the name. */
  seq: z.number(),
  /** When it was logged, in milliseconds since 1970. */
  at: z.number(),
  /** Who prompted, answered or cancelled. What the agent does in return is from `self`. */
  from: ActorSchema,
  /** On `prompt`: the turn's number in its conversation, from 1, and where the agent works. */
  number: z.optional(z.number()),
  directory: z.optional(z.string()),
  /** On `end`: a person typed at the terminal during the turn. */
  typed: z.optional(z.boolean()),
});
export type Stamp = z.infer<typeof Stamp>;

/** An entry of a session's log. */
export type SessionEvent = AgentEvent & Stamp;

/** The entries of one type. */
export type EventOf<Type extends SessionEvent["type"]> = Extract<SessionEvent, { type: Type }>;

/** Who caused an event that does not say so, as none that the first release logged does. */
export function presumedActor(event: AgentEvent): Actor {
  const by = event.type === "prompt"
    ? event.by
    : event.type === "end"
    ? event.cancelledBy
    : undefined;
  if (by === "person") return { kind: "person" };
  const answered = event.type === "resolved" && event.option !== undefined;
  return { kind: by === "caller" || answered ? "script" : "self" };
}
