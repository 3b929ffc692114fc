/** Taking a turn's changes back, and bringing them again. */
import * as z from "../deps/zod.ts";
import { ObjectId, StoreId } from "./checkpoint.ts";

/** The changes of a turn were taken out of the checkout's files, or with `redo` were put back. */
export const UndoEvent = z.object({
  type: z.literal("undo"),
  id: z.string(),
  /** The number of that turn. */
  of: z.int(),
  redo: z.boolean(),
  /** The first of the files that it changed, and how many there are. */
  files: z.array(z.string()),
  count: z.int(),
  /** The checkout; and two trees in `store` of just those files, as they were and became. */
  top: z.string(),
  store: StoreId,
  trees: z.object({ from: ObjectId, to: ObjectId }),
});
export type UndoEvent = z.infer<typeof UndoEvent>;

/** What to take back. */
export interface UndoOptions {
  /** By default the last turn that changed files and is not undone; with `redo`, the last undone. */
  readonly turn?: number | "last";
  /** Take an undo back. */
  readonly redo?: boolean;
  /** Undo a turn although its checkpoints may hold other edits too, as after a crash. */
  readonly force?: boolean;
}

/** What an undo or a redo did. */
export interface Undone {
  /** The number of the turn. */
  readonly turn: number;
  readonly redo: boolean;
  /** Each file that it changed, from the top of the checkout. */
  readonly files: readonly {
    readonly path: string;
    readonly change: "added" | "modified" | "deleted";
  }[];
  /** It had been done before, so nothing changed now. */
  readonly already?: boolean;
  /** What it had to leave as it is, and why. */
  readonly notes: readonly string[];
}
