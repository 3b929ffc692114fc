/**
 * A small file beside a journal that says how many entries it had, and their checksum.
 *
 * SQLite takes a damaged or missing write-ahead log for a crash, and forgets the entries in it
 * without a word. Nor does it notice a changed byte inside a row. The seal reveals both. It is
 * written after each commit, so it may be behind its journal but is never ahead of it.
 */
import { existsSync } from "node:fs";
import { crc32 } from "node:zlib";

/** The first `count` entries of a journal, summed up. */
export interface Seal {
  count: number;
  checksum: number;
}

/** The seal of no entries. */
export const EMPTY_SEAL: Seal = { count: 0, checksum: 0 };

const VERSION = 1;
const DIGITS = 10;

/** `seal` with one more row of the journal's table in it. */
export function extendSeal(seal: Seal, row: Record<string, unknown>): Seal {
  const heading = JSON.stringify([row.entry_type, row.step_id, row.attempt, row.at_ms]);
  const checksum = crc32(String(row.payload), crc32(heading, seal.checksum));
  return { count: seal.count + 1, checksum };
}

/** Replaces the seal in place. Its length never changes, so that this works on a full disk. */
export function writeSeal(journal: string, seal: Seal): void {
  using file = Deno.openSync(`${journal}-seal`, { write: true, create: true, mode: 0o600 });
  file.writeSync(new TextEncoder().encode(lineOf(seal)));
}

/** The seal of `journal`. One that is absent or damaged vouches for nothing, and condemns nothing. */
export function readSeal(journal: string): Seal {
  if (!existsSync(`${journal}-seal`)) return EMPTY_SEAL;
  const line = Deno.readTextFileSync(`${journal}-seal`);
  const [, count, checksum] = line.split(" ").map(Number);
  return line === lineOf({ count, checksum }) ? { count, checksum } : EMPTY_SEAL;
}

/** The version, the count, the checksum, and a checksum of those three. */
function lineOf({ count, checksum }: Seal): string {
  const padded = (value: number): string => String(value).padStart(DIGITS, "0");
  const fields = `${VERSION} ${padded(count)} ${padded(checksum)}`;
  return `${fields} ${padded(crc32(fields))}\n`;
}
