/**
 * The notes under `refs/notes/relaykit`: for each line that a commit brought in, the turn that wrote
 * it. The open format under `refs/notes/ai` has no place for a turn, or for who intervened.
 */
import { decode, parseJson } from "../bytes.ts";
import { type Git, joinLines } from "../checkpoints/plumbing.ts";
import * as z from "../deps/zod.ts";
import { refuseNewer } from "../store/stored.ts";
import type { Finding } from "./lineage.ts";

export const OWN_REF = "refs/notes/relaykit";
const VERSION = 1;
/** A note comes from whoever could push it, and must not be able to fill the memory. */
const MAX_LINES = 1_000_000;

const Author = z.object({
  session: z.string(),
  sessionId: z.string(),
  turn: z.int(),
  agent: z.string(),
  model: z.nullable(z.string()),
  intervened: z.boolean(),
  doubt: z.optional(z.string()),
});
const Found = z.union([
  z.object({ author: Author, added: z.int(), removed: z.int(), overridden: z.int() }),
  z.object({ doubt: z.string() }),
]);
const Note = z.object({
  files: z.array(z.object({
    path: z.string(),
    /** A note that was copied to a rewritten commit holds only for a file that is still the same. */
    blob: z.string(),
    parts: z.array(z.object({ lines: z.string(), finding: Found })),
  })),
});

/** What is known of the lines, from 1, that a commit brought into one file. */
export interface NotedFile {
  readonly path: string;
  readonly blob: string;
  readonly lines: ReadonlyMap<number, Finding>;
}

export function ownNoteText(files: readonly NotedFile[]): string {
  const noted = files.map(({ path, blob, lines }) => {
    const groups = Map.groupBy(lines.keys(), (line) => JSON.stringify(lines.get(line)));
    const parts = [...groups.values()]
      .map((some) => ({ lines: rangesText(some), finding: lines.get(some[0]) }));
    return { path, blob, parts };
  });
  return `${JSON.stringify({ version: VERSION, files: noted })}\n`;
}

/** The notes of those of `commits` that have one. */
export async function readNotes(
  git: Git,
  commits: readonly string[],
): Promise<Map<string, NotedFile[]>> {
  const texts = await noteTexts(git, OWN_REF, commits);
  return new Map([...texts].map(([commit, text]) => [commit, parseNote(commit, text)]));
}

/** The text of each note that `ref` has for one of `commits`. */
export async function noteTexts(
  git: Git,
  ref: string,
  commits: readonly string[],
): Promise<Map<string, string>> {
  const wanted = new Set(commits);
  const notes = (await git.lines(["notes", "--ref", ref, "list"])).map((line) => line.split(" "))
    .filter(([, commit]) => wanted.has(commit));
  if (notes.length === 0) return new Map();
  const input = joinLines(notes.map(([blob]) => blob));
  const output = await git.bytes(["cat-file", "--batch=%(objectsize)"], { input });
  let at = 0;
  return new Map(notes.map(([, commit]) => {
    const start = output.indexOf(0x0a, at) + 1;
    at = start + Number(decode(output.subarray(at, start))) + 1;
    return [commit, decode(output.subarray(start, at - 1))];
  }));
}

/** Ascending numbers as `1-3,7`. */
export function rangesText(lines: readonly number[]): string {
  const ranges: number[][] = [];
  for (const line of lines) {
    const last = ranges.at(-1);
    if (last?.at(-1) === line - 1) last[1] = line;
    else ranges.push([line]);
  }
  return ranges.map((range) => range.join("-")).join(",");
}

export function parseRanges(text: string): number[] {
  const lines = [];
  for (const [, first, last = first] of text.matchAll(/(\d{1,9})(?:-(\d{1,9}))?/g)) {
    for (let line = +first; line <= +last && lines.length < MAX_LINES; line++) lines.push(line);
  }
  return lines;
}

/** A damaged note gives no line to any turn. */
function parseNote(commit: string, text: string): NotedFile[] {
  const json = parseJson(text) as { version?: unknown } | undefined;
  refuseNewer(`note of commit ${commit}`, Number(json?.version) || VERSION, VERSION);
  return (Note.safeParse(json).data?.files ?? []).map(({ path, blob, parts }) => {
    const lines = new Map<number, Finding>();
    for (const part of parts) {
      for (const line of parseRanges(part.lines)) lines.set(line, part.finding);
    }
    return { path, blob, lines };
  });
}
