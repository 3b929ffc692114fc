/** Puts recorded changes into a checkout's files. Its index and `HEAD` stay as they are. */
import { accessSync, constants } from "node:fs";
import { exists } from "../files.ts";
import { join } from "../path.ts";
import { type Change, treesOf } from "./changes.ts";
import { parentsOf } from "./names.ts";
import type { Scratch } from "./objects.ts";
import { looker } from "./scanner.ts";

/** The new files of `edits` in whose way lies something that no checkpoint holds: an ignored file. */
export async function obstructed(
  scratch: Scratch,
  top: string,
  edits: readonly Change[],
): Promise<string[]> {
  const look = looker(top);
  const deleted = new Set(edits.filter(({ after }) => !after).map(({ path }) => path));
  const isFileThatStays = (path: string): boolean => {
    const info = look(path);
    return typeof info === "object" && !info.isDirectory && !deleted.has(path);
  };
  const blocked = [];
  for (const { path } of edits.filter(({ before }) => !before)) {
    if ([...parentsOf(path), path].some(isFileThatStays)) blocked.push(path);
    else if (typeof look(path) === "object") {
      const inside = await scratch.withIndex(scratch.path("no-index"), top)
        .records(["ls-files", "-z", "--others", "--", `:(literal)${path}`]);
      if (inside.some((file) => !deleted.has(file))) blocked.push(path);
    }
  }
  return blocked;
}

/** The directories in which `edits` cannot be made. Git would find that out only halfway. */
export function unwritable(top: string, edits: readonly Change[]): string[] {
  const look = looker(top);
  const isDirectory = (path: string): boolean => {
    const info = look(path);
    return typeof info === "object" && info.isDirectory;
  };
  const nearest = edits.map(({ path }) => parentsOf(path).findLast(isDirectory) ?? ".");
  return [...new Set(nearest)].filter((dir) => {
    try {
      accessSync(join(top, dir), constants.W_OK | constants.X_OK);
      return false;
    } catch {
      return true;
    }
  });
}

/**
 * Git refuses, and writes nothing, unless each file still is as its edit's `before`. It removes the
 * directories that become empty, except `kept`.
 */
export async function writeFiles(
  scratch: Scratch,
  top: string,
  edits: readonly Change[],
  kept: string = top,
): Promise<void> {
  if (edits.length === 0) return;
  const [before, after] = await treesOf(scratch, edits);
  const git = scratch.withIndex(scratch.path(`index-${crypto.randomUUID()}`), top);
  const permissions = permissionsAfter(top, edits);
  await git.bytes(["read-tree", before]);
  await git.bytes(["update-index", "-q", "--refresh"]);
  const startIn = exists(kept) ? kept : top;
  await git.bytes(["read-tree", "-m", "-u", before, after], { startIn });
  for (const [path, mode] of permissions) await Deno.chmod(join(top, path), mode);
}

/** Git makes each file anew, and would open a private one to everybody. */
function permissionsAfter(top: string, edits: readonly Change[]): [string, number][] {
  const look = looker(top);
  return edits.flatMap(({ path, after }): [string, number][] => {
    const info = look(path);
    if (typeof info !== "object" || !info.isFile || !after?.mode.startsWith("100")) return [];
    const mode = info.mode! & 0o777;
    const runs = after.mode === "100755";
    if (runs === Boolean(mode & 0o100)) return [[path, mode]];
    return [[path, runs ? mode | (mode & 0o444) >> 2 : mode & 0o666]];
  });
}
