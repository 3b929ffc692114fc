/** What passes between a host and the process that launches it. */
import * as z from "../deps/zod.ts";
import { Size } from "../terminal/size.ts";
import { AgentSpec } from "./agent_spec.ts";
import type { StartSpec } from "./start_spec.ts";

const Strings = z.record(z.string(), z.string());

export const StartSpecSchema = z.object({
  name: z.optional(z.string()),
  nameAfter: z.optional(z.string()),
  worktree: z.optional(
    z.object({
      branch: z.optional(z.string()),
      base: z.optional(z.string()),
      setup: z.optional(z.string()),
    }),
  ),
  agent: z.optional(AgentSpec),
  command: z.optional(z.array(z.string())),
  cwd: z.optional(z.string()),
  env: z.optional(z.record(z.string(), z.nullable(z.string()))),
  size: z.optional(Size),
  socket: z.optional(z.string()),
  record: z.optional(z.string()),
  restart: z.optional(z.boolean()),
  wake: z.optional(z.string()),
  requireKey: z.optional(z.boolean()),
  tethered: z.optional(z.boolean()),
  timeoutMs: z.optional(z.number()),
  id: z.optional(z.string()),
  labels: z.optional(Strings),
  terminal: z.optional(z.array(z.string())),
  watchStart: z.optional(z.boolean()),
}) satisfies z.ZodMiniType<StartSpec>;

/** Everything that a host is told at launch: a `StartSpec` with its name and paths settled. */
export const HostSpec = z.extend(StartSpecSchema, {
  /** The session directory. */
  dir: z.string(),
  name: z.string(),
  command: z.array(z.string()),
  cwd: z.string(),
  /** A flow step: it runs without a socket if it must, and is marked before anyone can type. */
  step: z.optional(z.boolean()),
  /** The name was made up, so it must not carry on a session that turns out to have it. */
  fresh: z.optional(z.boolean()),
});
export type HostSpec = z.infer<typeof HostSpec>;

/** A host's answer to its launcher. `taken` says that another session has the name. */
export const LaunchReport = z.union([
  z.object({ id: z.string(), socket: z.string(), warnings: z.array(z.string()) }),
  z.object({
    error: z.string(),
    kind: z.enum(["failed", "usage", "unreachable", "denied"]),
    taken: z.optional(z.boolean()),
  }),
]);
export type LaunchReport = z.infer<typeof LaunchReport>;
