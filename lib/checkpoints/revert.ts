/** Takes recorded changes back out of a checkout's files, keeping whatever was done since. */
import { dirname, join } from "../path.ts";
import { type Change, entriesOf, isMarker, isSame } from "./changes.ts";
import { type Merged, mergeInto } from "./merge.ts";
import { joinRecords } from "./names.ts";
import { readingGit } from "./repository.ts";
import type { View } from "./view.ts";
import { obstructed } from "./write_files.ts";

export interface Revert extends Merged {
  /** Files that would be deleted, but that Git will ignore. Such a file may have been there before. */
  readonly kept: string[];
}

/**
 * What to do to the checkout `top`, whose files are the tree `now`, to take `changes` back. A file
 * that has been renamed `since` that tree is followed.
 */
export async function planRevert(
  view: View,
  top: string,
  now: string,
  { changes, since }: { changes: readonly Change[]; since?: string },
): Promise<Revert> {
  const renamed = since ? await renamesBetween(view, since, now) : new Map<string, string>();
  const reversed = changes.map(({ path, before, after }) => ({
    path: renamed.get(path) ?? path,
    before: after,
    after: before,
  }));
  const merged = await mergeInto(view, now, reversed);
  const kept = new Set(await ignoredAfterwards(view, top, now, merged.edits));
  const edits = merged.edits.filter(({ path }) => !kept.has(path));
  const conflicts = [...merged.conflicts, ...await obstructed(view, top, edits)];
  return { edits, conflicts, kept: [...kept] };
}

/** What is left to do of `edits`, after a process was killed as it wrote them. */
export async function planRest(
  view: View,
  top: string,
  now: string,
  edits: readonly Change[],
): Promise<Merged> {
  const entries = await entriesOf(view.git, now);
  const rest = [];
  for (const edit of edits) {
    const present = entries.get(edit.path);
    const isTorn = !isSame(present, edit.before) && !isSame(present, edit.after) &&
      (!present || await isStartOf(view, present, edit.after));
    rest.push(isTorn ? { ...edit, before: present } : edit);
  }
  const merged = await mergeInto(view, now, rest);
  const blocked = await obstructed(view, top, merged.edits);
  return {
    edits: merged.edits.filter(({ path }) => !blocked.includes(path)),
    conflicts: [...merged.conflicts, ...blocked],
  };
}

/** Git removes a file and then writes it from its start, so a kill leaves none, or its beginning. */
async function isStartOf(
  view: View,
  part: NonNullable<Change["after"]>,
  whole: Change["after"],
): Promise<boolean> {
  if (!whole || isMarker(part)) return false;
  const [some, all] = await Promise.all([view.read(part.id), view.read(whole.id)]);
  return some.every((byte, at) => byte === all[at]);
}

/** The new path of each file that was renamed between two trees. */
async function renamesBetween(view: View, from: string, to: string): Promise<Map<string, string>> {
  const compare = ["diff-tree", "-r", "-z", "--find-renames", "--diff-filter=R", "--name-status"];
  // It fails if some contents are lost. A renamed file is then a conflict.
  const records = await view.git.records([...compare, from, to]).catch(() => []);
  const renamed = new Map<string, string>();
  for (let at = 0; at < records.length; at += 3) renamed.set(records[at + 1], records[at + 2]);
  return renamed;
}

/**
 * The files that `edits` delete, and that Git ignores once they are made. A turn that only stopped
 * ignoring `.env`, or added it by force, seems to have created it.
 */
async function ignoredAfterwards(
  view: View,
  top: string,
  now: string,
  edits: readonly Change[],
): Promise<string[]> {
  const deleted = edits.filter(({ after }) => !after).map(({ path }) => path);
  if (deleted.length === 0) return [];
  const entries = await entriesOf(view.git, now);
  for (const { path, after } of edits) {
    if (after) entries.set(path, after);
    else entries.delete(path);
  }
  const rules = view.path(`rules-${crypto.randomUUID()}`);
  Deno.mkdirSync(rules);
  for (const [path, entry] of entries) {
    if (!/(^|\/)\.gitignore$/.test(path) || !entry.mode.startsWith("100")) continue;
    Deno.mkdirSync(dirname(join(rules, path)), { recursive: true });
    await Deno.writeFile(join(rules, path), await view.read(entry.id));
  }
  const git = readingGit(top).with({ GIT_DIR: join(top, ".git"), GIT_WORK_TREE: rules }, rules);
  // Without the prefix, a name that starts with a colon would be read as a pattern.
  const input = joinRecords(deleted.map((path) => `./${path}`));
  const check = ["check-ignore", "--no-index", "-z", "--stdin"];
  return (await git.records(check, { input, alsoFine: 1 })).map((path) => path.slice(2));
}
