/** The one text of a diff, for a person. What comes before the patch is a comment to `git apply`. */
import type { DiffFile, Patch } from "../protocol/diff.ts";
import { printable, printableLines } from "../terminal/printable.ts";
import type { TurnRecord } from "./record.ts";
import { summaryLines } from "./turn_text.ts";

/** What a session, or one of its turns, changed. */
export interface Diff extends Patch {
  /** The turns that it covers. */
  readonly turns: readonly TurnRecord[];
  /** Things that changed too, but whose contents are not recorded. The notes say why. */
  readonly leftOut: readonly string[];
  /** Why it may show more or less than the agent did. */
  readonly notes: readonly string[];
}

/** A line of a patch, with nothing in it that a terminal would obey. */
export interface PatchLine {
  readonly text: string;
  readonly kind: "heading" | "hunk" | "added" | "removed" | "context";
}

/** The SGR parameter for each kind of line that has one. */
export const PATCH_STYLES: Readonly<Partial<Record<PatchLine["kind"], string>>> = {
  heading: "1",
  hunk: "36",
  added: "32",
  removed: "31",
};

/** The widest bar of a summary, and the widest name that the others line up with. */
const BAR_WIDTH = 30, NAME_WIDTH = 50;

/** Who did what in each turn, the notes, and the count of files. None can pass for part of a patch. */
export function diffHeading(diff: Diff): string[] {
  return [
    ...diff.turns.flatMap((turn) => [...summaryLines(turn), ""]),
    ...noteLines(diff),
    describeCount(diff),
  ];
}

/** A line for each file, as `git diff --stat` has, and then the notes and the totals. */
export function statLines(diff: Diff): string[] {
  const { files } = diff;
  const names = files.map(({ path, from }) => printable(from ? `${from} => ${path}` : path));
  const width = Math.min(NAME_WIDTH, names.reduce((most, name) => Math.max(most, name.length), 0));
  const most = files.reduce((most, file) => Math.max(most, linesChanged(file)), 1);
  const bar = (mark: string, count = 0): string =>
    mark.repeat(Math.ceil(count * Math.min(1, BAR_WIDTH / most)));
  const rows = files.map((file, at) => {
    const count = `${linesChanged(file)}`.padStart(`${most}`.length);
    const size = `${count} ${bar("+", file.added)}${bar("-", file.removed)}`;
    return ` ${names[at].padEnd(width)} | ${file.added === undefined ? "binary" : size}`.trimEnd();
  });
  const sum = (field: "added" | "removed"): number =>
    files.reduce((total, file) => total + (file[field] ?? 0), 0);
  const totals = files.length > 0 ? `, +${sum("added")} -${sum("removed")}` : "";
  return [...rows, ...noteLines(diff), describeCount(diff) + totals];
}

/** Such as `2 files changed`. It says that nothing changed only if nothing is left out. */
export function describeCount({ files, leftOut }: Pick<Diff, "files" | "leftOut">): string {
  const count = files.length === 1 ? "1 file" : `${files.length || "No"} files`;
  if (leftOut.length === 0) return `${count} changed`;
  if (files.length > 0) return `${count} changed, and ${leftOut.length} left out`;
  return `${leftOut.length} changed, and left out`;
}

/** Inside a hunk, a line such as `--- a` is a removed one, and no heading. */
export function patchLines(patch: string): PatchLine[] {
  const kinds = { "+": "added", "-": "removed" } as const;
  let isInHunk = false;
  return patch.split("\n").slice(0, patch.endsWith("\n") || !patch ? -1 : undefined).map((line) => {
    // A lone carriage return is shown, since it would start a line that the patch does not have.
    const text = printableLines(line.replace(/\r$/, "").replaceAll("\r", "\u240d"));
    if (line.startsWith("diff --git ")) isInHunk = false;
    if (!line.startsWith("@@ ")) {
      return { text, kind: isInHunk ? kinds[line[0] as "+" | "-"] ?? "context" : "heading" };
    }
    isInHunk = true;
    return { text, kind: "hunk" };
  });
}

function noteLines({ notes }: Diff): string[] {
  return notes.map((note) => `Note: ${printable(note)}`);
}

function linesChanged({ added = 0, removed = 0 }: DiffFile): number {
  return added + removed;
}
