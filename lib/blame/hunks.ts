/** Has Git compare many pairs of files in one go, and follows lines from one version to the next. */
import { decode } from "../bytes.ts";
import type { Objects } from "../checkpoints/objects.ts";
import { joinLines } from "../checkpoints/plumbing.ts";

/** At index `start` of the older version, the lines `removed` gave way to the lines `added`. */
export interface Hunk {
  readonly start: number;
  readonly removed: string[];
  readonly added: string[];
}

/** Two blobs. `undefined` stands for no file. */
export type Pair = readonly [older: string | undefined, newer: string | undefined];

/** The hunks of each pair, in order. A change of line ends alone is none. */
export async function hunksOf(objects: Objects, pairs: readonly Pair[]): Promise<Hunk[][]> {
  if (pairs.length === 0) return [];
  // Git reads pairs only of trees, so each blob gets a tree of its own.
  const blobs = [...new Set(pairs.flat())];
  const input = joinLines(blobs.map((id) => id ? `100644 blob ${id}\tf\n` : ""));
  const made = await objects.git.lines(["mktree", "--batch", "--missing"], { input });
  const trees = new Map(blobs.map((id, at) => [id, made[at]]));
  const compare = ["diff-tree", "--stdin", "--patch", "-U0", "--text", "--ignore-cr-at-eol"];
  const output = await objects.git.bytes(compare, {
    input: joinLines(pairs.map((pair) => pair.map((id) => trees.get(id)).join(" "))),
  });

  const all: Hunk[][] = [];
  let hunk: Hunk | undefined;
  for (const line of decode(output).split("\n")) {
    if (line[0] === "+") hunk?.added.push(line.slice(1));
    else if (line[0] === "-") hunk?.removed.push(line.slice(1));
    else if (line[0] === "@") {
      const [, start, count] = /^@@ -(\d+)(?:,(\d+))?/.exec(line)!;
      // A hunk that removes nothing names the line before it.
      hunk = { start: count === "0" ? +start : +start - 1, removed: [], added: [] };
      all.at(-1)!.push(hunk);
    } else if (/^[0-9a-f]{40,} [0-9a-f]{40,}$/.test(line)) {
      all.push([]);
      hunk = undefined;
    }
  }
  return all;
}

/**
 * Carries one value for each line over to the newer version. The list may be shorter than the file,
 * or have holes: those lines have no value.
 */
export function carry<Value>(
  older: readonly (Value | undefined)[],
  hunks: readonly Hunk[],
  valueOfAdded: (text: string) => Value | undefined,
): (Value | undefined)[] {
  const newer: (Value | undefined)[] = [];
  let at = 0;
  for (const { start, removed, added } of hunks) {
    while (at < start) newer.push(older[at++]);
    for (const text of added) newer.push(valueOfAdded(text));
    at += removed.length;
  }
  while (at < older.length) newer.push(older[at++]);
  return newer;
}

/** The blob that each of `names`, such as `TREE:PATH`, stands for. */
export async function blobsNamed(
  objects: Objects,
  names: readonly string[],
): Promise<(string | undefined)[]> {
  if (names.length === 0) return [];
  const check = ["cat-file", "--buffer", "--batch-check=%(objectname) %(objecttype)"];
  // Git reads one name from each line, so it cannot be asked for a path with a line break.
  const input = joinLines(names.map((name) => name.includes("\n") ? "none" : name));
  const lines = await objects.git.lines(check, { input });
  return lines.map((line) => /^([0-9a-f]+) blob$/.exec(line)?.[1]);
}
