/** `snapshots/marks.jsonl`: which snapshot of the checkout belongs to which moment of a session. */
import * as z from "../deps/zod.ts";
import { join } from "../path.ts";
import { makePrivateDir } from "./layout.ts";
import { refuseNewer } from "./stored.ts";

const VERSION = 1;

const Mark = z.object({
  /** Where in the log the conversation starts. */
  conversation: z.int(),
  /** A host's `start` and `end`, or `before` and `after` a turn. */
  moment: z.enum(["start", "before", "after", "end"]),
  turn: z.optional(z.string()),
  /** Absent if there is an `error`. */
  tree: z.optional(z.string()),
  error: z.optional(z.string()),
  skipped: z.optional(z.array(z.string())),
  /** The snapshot was still being taken when the turn began, so an earlier one stands in. */
  late: z.optional(z.boolean()),
});
export type Mark = z.infer<typeof Mark>;

const Versioned = z.object({ version: z.int() });

/** Holds the marks, and the Git objects that they name. */
export function snapshotStore(dir: string): string {
  return join(dir, "snapshots");
}

export function appendMark(dir: string, mark: Mark): void {
  makePrivateDir(snapshotStore(dir));
  // The leading line break closes a line that a crash tore.
  const line = `\n${JSON.stringify({ version: VERSION, ...mark })}`;
  Deno.writeTextFileSync(join(snapshotStore(dir), "marks.jsonl"), line, {
    append: true,
    mode: 0o600,
  });
}

/** The marks of one conversation, oldest first. */
export function readMarks(dir: string, conversation: number): Mark[] {
  const path = join(snapshotStore(dir), "marks.jsonl");
  let text;
  try {
    text = Deno.readTextFileSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return [];
    throw error;
  }
  return text.split("\n").flatMap((line) => {
    let json;
    try {
      json = JSON.parse(line);
    } catch {
      return [];
    }
    refuseNewer(
      `snapshot list ${path}`,
      Versioned.safeParse(json).data?.version ?? VERSION,
      VERSION,
    );
    const mark = Mark.safeParse(json).data;
    return mark?.conversation === conversation ? [mark] : [];
  });
}
