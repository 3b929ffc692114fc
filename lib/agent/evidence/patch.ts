/** Reads the patch format of the tool `apply_patch`, which OpenAI's models use in several CLIs. */
import { resolve } from "node:path";
import type { FileDiff } from "../../protocol/agent_messages.ts";

/** A patch and nothing else: by itself, or as the one here-document of the command `apply_patch`. */
const WHOLE =
  /^\s*(?:apply_patch <<(['"])(?<mark>\w+)\1\n)?\*\*\* Begin Patch\n(?<body>[^]*)\n\*\*\* End Patch(?:\n\k<mark>)?\s*$/;
const FILE = /^\*\*\* (?<action>Add|Update|Delete) File: (?<path>.+)$/;

/**
 * One diff for each hunk of `text`, with paths resolved from `dir`. It gives nothing for any text
 * that might do more than edit files, since an editor may approve an edit unasked.
 */
export function diffsInPatch(text: string, dir: string): FileDiff[] | undefined {
  const { body, mark } = WHOLE.exec(text)?.groups ?? {};
  if (body === undefined) return undefined;
  const diffs: FileDiff[] = [];
  for (const line of body.split("\n")) {
    const file = FILE.exec(line)?.groups;
    const last = diffs.at(-1);
    if (file) {
      const oldText = file.action === "Add" ? null : "";
      diffs.push({ path: resolve(dir, file.path), oldText, newText: "" });
    } else if (!last || line === mark || !/^([-+ ]|@@|\*\*\* End of File$|$)/.test(line)) {
      return undefined;
    } else if (line.startsWith("@@")) {
      if (last.oldText || last.newText) diffs.push({ path: last.path, oldText: "", newText: "" });
    } else if (!line.startsWith("*")) {
      if (line[0] !== "+" && last.oldText !== null) last.oldText += `${line.slice(1)}\n`;
      if (line[0] !== "-") last.newText += `${line.slice(1)}\n`;
    }
  }
  return diffs;
}
