/** A checkout's own log of where its `HEAD` has been, which tells the commits that were made in it. */
import { decode } from "../bytes.ts";
import { statIfThere } from "../files.ts";
import { join } from "../path.ts";
import type { Repository } from "./repository.ts";

export interface Move {
  readonly from: string;
  readonly to: string;
  /** It `made` that commit, or `arrived` at one by a switch, a pull or the start of a rebase. */
  readonly how: "made" | "arrived" | "other";
}

const ARRIVED = /^(checkout|[^:]*\(start\)):|^(merge|pull)\b[^:]*: Fast-forward/;
const NOT_MADE = /^(reset|[^:]*\((finish|abort)\)):|^[^:]*: fast-forward$|^$/;

/** How long the log is now, in bytes. It is 0 if the repository keeps none as a file. */
export function reflogLength({ gitDir }: Repository): number {
  return statIfThere(join(gitDir, "logs/HEAD"))?.size ?? 0;
}

/** The moves since the log had that length. */
export async function movesSince(repository: Repository, length: number): Promise<Move[]> {
  if (reflogLength(repository) <= length) return [];
  const log = await Deno.readFile(join(repository.gitDir, "logs/HEAD"));
  return decode(log.subarray(length)).split("\n").slice(0, -1).map((line) => {
    const [from, to] = line.split(" ");
    const message = line.split("\t")[1] ?? "";
    const how = ARRIVED.test(message) ? "arrived" : NOT_MADE.test(message) ? "other" : "made";
    return { from, to, how };
  });
}
