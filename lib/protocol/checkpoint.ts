/** A checkout's files at one moment, as the log names them. */
import * as z from "../deps/zod.ts";

export const Checkpoint = z.object({
  /** The Git tree of the files. Absent if there is an `error`. */
  tree: z.optional(z.string()),
  error: z.optional(z.string()),
});
export type Checkpoint = z.infer<typeof Checkpoint>;

/** The host took a checkpoint: at its `start` or `end`, or `before` or `after` a turn. */
export const CheckpointEvent = z.object({
  type: z.literal("checkpoint"),
  moment: z.enum(["start", "before", "after", "end"]),
  turn: z.optional(z.string()),
  checkpoint: Checkpoint,
  /** It was not taken at that very moment, so it may hold more or less than it should. */
  inexact: z.optional(z.boolean()),
});
export type CheckpointEvent = z.infer<typeof CheckpointEvent>;
