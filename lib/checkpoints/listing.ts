/** Which paths have come and gone between two listings of a checkout. */
import { splitRecords } from "./names.ts";

/** A large checkout's listing is megabytes long, so only the part that differs is decoded. */
export function compareListings(
  before: Uint8Array,
  after: Uint8Array,
): { added: Set<string>; dropped: Set<string> } {
  const shorter = Math.min(before.length, after.length);
  let start = 0;
  while (start < shorter && before[start] === after[start]) start++;
  while (start > 0 && before[start - 1] !== 0) start--;

  let tail = 0;
  const sameAt = (back: number): boolean =>
    before[before.length - back] === after[after.length - back];
  while (tail < shorter - start && sameAt(tail + 1)) tail++;
  // The first record of the common tail may be the end of two different names.
  if (tail > 0) tail = after.length - after.indexOf(0, after.length - tail) - 1;

  // A repository inside the checkout is listed as a directory, with a slash.
  const [old, now] = [before, after].map((listing) =>
    new Set(
      splitRecords(listing.subarray(start, listing.length - tail))
        .map((path) => path.replace(/\/$/, "")),
    )
  );
  return { added: now.difference(old), dropped: old.difference(now) };
}
