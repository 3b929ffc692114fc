/** What passes between a host and the process that launches it. */
import * as z from "../deps/zod.ts";
import { StartSpec } from "./start_spec.ts";

/** Everything that a host is told at launch: a `StartSpec` with its name and paths settled. */
export const HostSpec = z.extend(StartSpec, {
  /** The session directory. */
  dir: z.string(),
  name: z.string(),
  command: z.array(z.string()),
  cwd: z.string(),
  /** What the terminal that is about to attach has said of itself. */
  terminal: z.optional(z.array(z.string())),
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
