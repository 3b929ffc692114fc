/** A turn in few words, for a recap; and all of its words, for a search. */
import * as z from "../deps/zod.ts";
import { Cost } from "../turns/cost.ts";
import { TurnRecord, TurnRequest } from "../turns/record.ts";
import { oneLine } from "../turns/request_text.ts";
import { costOf } from "./prices.ts";

const OF_RECORD = {
  number: true,
  id: true,
  from: true,
  kind: true,
  at: true,
  endedAt: true,
  result: true,
  cancelledBy: true,
  endedBy: true,
  interrupted: true,
} as const;

export const TurnBrief = z.extend(z.pick(TurnRecord, OF_RECORD), {
  /** The start of the prompt, of the last message, and of the error, each on one line. */
  prompt: z.string(),
  said: z.string(),
  error: z.optional(z.string()),
  requests: z.array(z.pick(TurnRequest, { summary: true, verdict: true, by: true })),
  /** The files that it changed, from the top of its checkout. Absent where that is not known. */
  files: z.optional(z.array(z.string())),
  /** How many there are, if `files` has only the first of them. */
  fileCount: z.optional(z.number()),
  /** Absent if the CLI tells no tokens. */
  cost: z.optional(Cost),
});
export type TurnBrief = z.infer<typeof TurnBrief>;

export async function briefOf(turn: TurnRecord): Promise<TurnBrief> {
  const { prompt, reply, lastMessageAt, error, requests, changes, usage, at } = turn;
  const kept = Object.entries(turn).filter(([field]) => field in OF_RECORD);
  return {
    ...Object.fromEntries(kept) as Pick<TurnRecord, keyof typeof OF_RECORD>,
    prompt: oneLine(prompt),
    said: oneLine(reply.slice(lastMessageAt)),
    error: error && oneLine(error),
    requests: requests.map(({ summary, verdict, by }) => ({ summary, verdict, by })),
    files: changes?.files,
    fileCount: changes?.fileCount,
    cost: usage && await costOf(usage, at),
  };
}

/** A turn's prompt, reply, commands and file names, each with its spaces made single. */
export function wordsOf({ prompt, reply, error, parts, changes }: TurnRecord): string {
  const calls = parts.filter((part) => part.type === "tool");
  const names = new Set([...changes?.files ?? [], ...calls.flatMap(({ paths = [] }) => paths)]);
  return [prompt, reply, error, ...calls.map(({ command }) => command), ...names]
    .flatMap((text) => text ? singleSpaced(text) : []).join("\n");
}

/** A phrase is found although a line break falls within it. SQLite's text ends at a NUL. */
export function singleSpaced(text: string): string {
  return text.toWellFormed().replace(/[\s\0]+/g, " ").trim();
}

/** `text` with no difference of case, or of how a letter is put together, left in it. */
export function comparable(text: string): string {
  // Upper case makes one of ß and ss, and of both sigmas. The dot is that of a Turkish İ.
  return text.normalize("NFKC").toLowerCase().replaceAll("i\u0307", "i").toUpperCase();
}
