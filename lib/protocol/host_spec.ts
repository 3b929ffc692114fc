import * as z from "../deps/zod.ts";
import { AgentSpec } from "./agent_spec.ts";
import { Size } from "../terminal/size.ts";

/** Everything that a host is told at launch. */
export const HostSpec = z.object({
  /** The session directory. */
  dir: z.string(),
  name: z.string(),
  /** The session's id. By default an interrupted session keeps its own, and a new one gets one. */
  id: z.optional(z.string()),
  /** By default `pty.sock` in the directory. */
  socket: z.optional(z.string()),
  /** The program and its arguments; with an agent profile, more arguments for its command. */
  command: z.array(z.string()),
  cwd: z.string(),
  /** Added to the environment that the host inherits. */
  env: z.optional(z.record(z.string(), z.string())),
  size: z.optional(Size),
  /** Where to write an asciicast. */
  record: z.optional(z.string()),
  /** Start the child again when it crashes. */
  restart: z.optional(z.boolean()),
  /** Sent after a restart that finds no backlog. */
  wake: z.optional(z.string()),
  requireKey: z.optional(z.boolean()),
  /** A flow step: it runs without a socket if it must, and is marked before anyone can type. */
  step: z.optional(z.boolean()),
  timeoutMs: z.optional(z.number()),
  /** Stop when the launcher lets go or dies. */
  tethered: z.optional(z.boolean()),
  agent: z.optional(AgentSpec),
});
export type HostSpec = z.infer<typeof HostSpec>;
