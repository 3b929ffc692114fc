/** The edits that a tool call makes, as diffs. */
import { structuredPatch } from "diff";
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { FileDiff } from "../../protocol/agent_messages.ts";
import { Patch } from "./patch.tsx";
import { visible } from "./text.tsx";

/** Comparing takes time that grows with the square of this. Texts that differ more are shown whole. */
const MAX_CHANGED_LINES = 2000;

/** A path in `cwd` is shown from there. */
export function Edits(
  { diffs, cwd }: { diffs: readonly FileDiff[]; cwd?: string },
): ComponentChildren {
  return useMemo(() =>
    diffs.map((diff, at) => (
      <div key={at}>
        <code>
          {visible(
            cwd && diff.path.startsWith(`${cwd}/`) ? diff.path.slice(cwd.length + 1) : diff.path,
          )}
        </code>
        <Patch text={patchOf(diff)} />
      </div>
    )), [diffs]);
}

/** The texts may be only a part of the file, so the patch has no line numbers. */
function patchOf({ oldText, newText }: FileDiff): string {
  const options = { maxEditLength: MAX_CHANGED_LINES };
  const patch = structuredPatch("", "", oldText ?? "", newText, "", "", options);
  const marked = (mark: string, text: string): string => text.replace(/^/gm, mark);
  if (!patch) return `${marked("-", oldText ?? "")}\n${marked("+", newText)}`;
  return patch.hunks.map(({ lines }) => lines.filter((line) => line[0] !== "\\").join("\n"))
    .join("\n@@\n");
}
