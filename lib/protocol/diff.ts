/** What to compare, and the files and patch that come of it. */
import * as z from "../deps/zod.ts";

/**
 * `readable` is for a person, and only names a binary file. `exact` is for `git apply`. `none` gives
 * just the list of files.
 */
export type PatchForm = "readable" | "exact" | "none";

/** Which of a session's changes to give. By default, all of its present conversation's. */
export interface DiffOptions {
  /** Only the turn of this number, from 1. */
  readonly turn?: number | "last";
  /** All that differs from where the checkout left its base branch. */
  readonly base?: boolean;
  /** Only these files, directories or patterns of Git's, from the top of the checkout. */
  readonly paths?: readonly string[];
  /** By default `readable`. */
  readonly form?: PatchForm;
}

/** A file that changed. */
export const DiffFile = z.object({
  /** From the top of the checkout. */
  path: z.string(),
  change: z.enum(["added", "modified", "deleted", "renamed"]),
  /** Its path before a rename. */
  from: z.optional(z.string()),
  /** Counts of lines. A binary file has none. */
  added: z.optional(z.int()),
  removed: z.optional(z.int()),
});
export type DiffFile = z.infer<typeof DiffFile>;

/** Changes to a checkout. Files that Git ignores are not among them. */
export const Patch = z.object({
  files: z.readonly(z.array(DiffFile)),
  /** As `git diff` prints it. A byte that is not UTF-8 shows as U+FFFD. */
  patch: z.string(),
  /** The very bytes of an `exact` patch, if they are not all UTF-8. */
  patchBase64: z.optional(z.string()),
  /** The patch passed its limit, and lacks the last of the files. */
  cut: z.optional(z.boolean()),
});
export type Patch = z.infer<typeof Patch>;
