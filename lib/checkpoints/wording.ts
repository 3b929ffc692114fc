/** Sentences about what a diff, an undo or a restore had to leave out. */
import { firstFew } from "../first_few.ts";
import type { LeftOut } from "./changes.ts";
import { MAX_FILE_BYTES, type Reason } from "./left_out.ts";

/** Enough to say which kind of file is meant. */
const MAX_NAMED = 20;

const KINDS: Readonly<Record<Reason, string>> = {
  large: `files over ${MAX_FILE_BYTES >> 20} MiB are`,
  repository: "submodules and other repositories inside this one are",
  ignored: "files that Git now ignores are",
  unreadable: "files that could not be read are",
  full: "files for which the checkpoints had no room ('relaykit prune' makes some) are",
  lost: "files whose earlier contents Git has destroyed are",
};

export function nameSome(paths: readonly string[]): string {
  return firstFew(paths, MAX_NAMED).toWellFormed();
}

/** One sentence for each reason. `fate` is what became of them, such as `left out`. */
export function describeLeftOut(leftOut: readonly LeftOut[], fate: string): string[] {
  return [...Map.groupBy(leftOut, ({ reason }) => reason)].map(([reason, some]) =>
    `${KINDS[reason]} ${fate}: ${nameSome(some.map(({ path }) => path))}`
  );
}
