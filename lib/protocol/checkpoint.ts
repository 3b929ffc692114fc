/** A checkout's files at one moment, as the log names them. */
import * as z from "../deps/zod.ts";

export const ObjectId = z.string().check(z.regex(/^[0-9a-f]{40,64}$/));
export const StoreId = z.string().check(z.regex(/^\w+$/));

/** What other people's commits did to a checkout, as by a rebase, a merge or a pull. */
export const Import = z.object({
  /** Trees of just the files that those commits changed, without them and with them. */
  from: ObjectId,
  to: ObjectId,
  /** How many commits came in. It is negative if they came in earlier and have now left again. */
  commits: z.int(),
});
export type Import = z.infer<typeof Import>;

const Files = z.object({
  /** The Git tree of the files. Absent if there is an `error`. */
  tree: z.optional(ObjectId),
  error: z.optional(z.string()),
  /** The top directory of the checkout, and the commit that it was at. */
  top: z.optional(z.string()),
  head: z.optional(ObjectId),
  /** The directory that holds the tree, under `checkpoints` in the data directory. */
  store: z.optional(StoreId),
  /** What has come in since the checkpoint before. */
  imports: z.optional(z.array(Import)),
});

export const Checkpoint = z.extend(Files, {
  /** If the agent has moved to this checkout in mid-turn: its work in those that it left. */
  earlier: z.optional(z.array(z.object({ before: Files, after: Files }))),
});
export type Checkpoint = z.infer<typeof Checkpoint>;

/**
 * The host took a checkpoint: at its own `start` or `end`, `before` or `after` a turn, or at some
 * `other` moment. A turn's later `before` replaces an earlier one.
 */
export const CheckpointEvent = z.object({
  type: z.literal("checkpoint"),
  moment: z.enum(["start", "before", "after", "end", "other"]),
  turn: z.optional(z.string()),
  checkpoint: Checkpoint,
  /** It was not taken at that very moment, so it may hold more or less than it should. */
  inexact: z.optional(z.boolean()),
  /** On `after`: the first 200 paths that the turn changed, and how many there are. */
  files: z.optional(z.array(z.string())),
  fileCount: z.optional(z.int()),
});
export type CheckpointEvent = z.infer<typeof CheckpointEvent>;
