/** A patch as the page draws it: each file's lines, with their numbers. */
import type { DiffFile, Patch } from "../../../protocol/diff.ts";
import { type PatchLine, patchLines } from "../../../turns/diff_text.ts";

export interface FilePatch extends DiffFile {
  /** Absent if the patch was cut before this file. */
  readonly text?: string;
}

export interface NumberedLine extends PatchLine {
  /** In the file as it was for a removed line, and otherwise as it became. Only code has one. */
  readonly number?: number;
}

/** These say nothing that the file's name does not. */
const PLAIN_HEADING =
  /^(diff --git |index |--- |\+\+\+ |similarity |rename |(new|deleted) file mode 100644)/;

export function splitPatch({ files, patch }: Patch): FilePatch[] {
  const parts: string[] = [];
  let lastHeading: string | undefined;
  for (const part of patch.split(/(?<=\n)(?=diff --git )/).filter(Boolean)) {
    const heading = part.slice(0, part.indexOf("\n"));
    // A file that became a link has two patches.
    parts.push(heading === lastHeading ? parts.pop() + part : part);
    lastHeading = heading;
  }
  return files.map((file, at) => ({ ...file, text: parts[at] }));
}

export function numberedLines(patch: string): NumberedLine[] {
  let [before, after] = [0, 0];
  return patchLines(patch).flatMap((line): NumberedLine[] => {
    const { kind, text } = line;
    if (kind === "heading") return PLAIN_HEADING.test(text) ? [] : [line];
    if (kind === "hunk") {
      [before, after] = /^@@ -(\d+)\S* \+(\d+)/.exec(text)!.slice(1).map(Number);
      return [line];
    }
    if (text.startsWith("\\")) return [{ text, kind: "heading" }];
    const number = kind === "removed" ? before : after;
    if (kind !== "added") before++;
    if (kind !== "removed") after++;
    return [{ ...line, number }];
  });
}
