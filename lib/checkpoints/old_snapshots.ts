/**
 * Reads `snapshots/marks.jsonl`, in which the release before checkpoints noted its Git trees. Their
 * objects lie beside it, and borrow from the user's repository.
 */
import * as z from "../deps/zod.ts";
import { exists } from "../files.ts";
import { join } from "../path.ts";
import type { Checkpoint } from "../protocol/checkpoint.ts";
import type { TurnRecord } from "../turns/record.ts";

const Mark = z.object({
  /** Where in the log the conversation starts. */
  conversation: z.int(),
  moment: z.enum(["start", "before", "after", "end"]),
  turn: z.optional(z.string()),
  tree: z.optional(z.string().check(z.regex(/^[0-9a-f]+$/))),
  error: z.optional(z.string()),
  /** New or changed files that were too large. */
  skipped: z.optional(z.array(z.string())),
  /** It was still being taken when the turn began, so an earlier one stands in. */
  late: z.optional(z.boolean()),
});
type Mark = z.infer<typeof Mark>;

export class OldSnapshots {
  readonly #marks: Mark[];

  /** Those of one conversation, whose agent worked in the checkout `top`. */
  constructor(sessionDir: string, conversation: number, private readonly top: string | undefined) {
    const path = join(sessionDir, "snapshots/marks.jsonl");
    const lines = exists(path) ? Deno.readTextFileSync(path).split("\n") : [];
    this.#marks = lines.flatMap((line) => {
      try {
        const mark = Mark.parse(JSON.parse(line));
        return mark.conversation === conversation ? [mark] : [];
      } catch {
        return []; // A crash tore it.
      }
    });
  }

  /** Oldest first. */
  get all(): Checkpoint[] {
    return this.#marks.map((mark) => this.#asCheckpoint(mark));
  }

  /** The files that were too large for one of these snapshots. */
  skippedIn({ tree }: Checkpoint): string[] {
    return this.#marks.findLast((mark) => mark.tree === tree)?.skipped ?? [];
  }

  changesOf({ id }: TurnRecord): TurnRecord["changes"] {
    const at = this.#marks.findLastIndex(({ moment, turn }) => moment === "before" && turn === id);
    if (at < 0) return undefined;
    const before = this.#marks[at];
    // If its host was killed in the turn, the next host's first snapshot has what it left.
    const after = this.#marks.slice(at + 1)
      .find(({ moment, turn }) => turn === id || moment === "start");
    return {
      before: this.#asCheckpoint(before),
      after: after && this.#asCheckpoint(after),
      exact: !before.late && after?.moment !== "start",
    };
  }

  #asCheckpoint({ tree, error }: Mark): Checkpoint {
    return { tree, error, top: this.top };
  }
}
