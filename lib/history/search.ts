/** Finds the turns that mention a text, in all sessions. */
import * as z from "../deps/zod.ts";
import { Failure } from "../failure.ts";
import { comparable, singleSpaced, type TurnBrief } from "./brief.ts";
import { withIndex } from "./turn_index.ts";

const MAX_QUERY_LENGTH = 1000;
export const DEFAULT_HITS = 50, MAX_HITS = 100_000;
/** How many characters a snippet has before what was found, and after it. */
const BEFORE = 30, AFTER = 50;

/** A turn that mentions the text. */
export const Hit = z.object({
  session: z.string(),
  /** Its number, as `log --turns` and `diff --turn` count. */
  turn: z.number(),
  /** It is of an earlier conversation under that name, which only a plain `log` shows. */
  earlier: z.optional(z.boolean()),
  /** When it ended, in milliseconds since 1970. */
  at: z.number(),
  /** The start of its prompt, and the text with what stands round it. */
  prompt: z.string(),
  snippet: z.string(),
});
export type Hit = z.infer<typeof Hit>;

export const Found = z.object({
  /** Newest first. */
  hits: z.array(Hit),
  /** How many there are in all. */
  count: z.number(),
  /** Says of each log that could not be read that it is left out. */
  warnings: z.array(z.string()),
});
export type Found = z.infer<typeof Found>;

export async function search(dataDir: string, text: string, limit = DEFAULT_HITS): Promise<Found> {
  const wanted = comparable(singleSpaced(text));
  if (wanted === "") throw new Failure("there is nothing to search for", "usage");
  if (text.length > MAX_QUERY_LENGTH) {
    throw new Failure(`a search may have ${MAX_QUERY_LENGTH} characters`, "usage");
  }
  const warnings: string[] = [];
  return await withIndex(dataDir, (warning) => warnings.push(warning), (index) => {
    const ids = index.run(
      `SELECT id FROM comparable_words CROSS JOIN turns USING (id)
       WHERE instr(text, ?) ORDER BY at DESC, id DESC`,
      wanted,
    ).map(({ id }) => id);
    const hits = ids.slice(0, limit).map((id): Hit => {
      const [row] = index.run(
        `SELECT name, at, brief, text, seq <= start earlier
         FROM turns JOIN words USING (id) JOIN logs USING (name) WHERE id = ?`,
        id,
      );
      const { number, prompt }: TurnBrief = JSON.parse(String(row.brief));
      return {
        session: String(row.name),
        turn: number,
        earlier: Boolean(row.earlier) || undefined,
        at: Number(row.at),
        prompt,
        snippet: snippetOf(String(row.text), wanted),
      };
    });
    return { hits, count: ids.length, warnings };
  });
}

function snippetOf(words: string, wanted: string): string {
  const line = words.split("\n").find((each) => comparable(each).includes(wanted)) ?? "";
  // Comparing can change a text's length, so the place is that of the shortest start that has it.
  let [low, end] = [0, line.length];
  while (end - low > 1) {
    const middle = (low + end) >> 1;
    if (comparable(line.slice(0, middle)).includes(wanted)) end = middle;
    else low = middle;
  }
  const [from, to] = [Math.max(0, end - wanted.length - BEFORE), end + AFTER];
  const text = line.slice(from, to).toWellFormed();
  return `${from > 0 ? "…" : ""}${text}${to < line.length ? "…" : ""}`;
}
