/** A patch that a tool call or a request holds, which may be only a part of a file. */
import type { ComponentChildren } from "preact";
import { visible } from "./text.tsx";

/** A file's patch with more lines is shown without colours, which take an element for each. */
const MAX_COLOURED_LINES = 10_000;
const LINE_CLASSES: Readonly<Record<string, string>> = {
  "+": "added",
  "-": "removed",
  "@": "hunk",
};

/** The lines of a unified diff. */
export function Patch({ text }: { text: string }): ComponentChildren {
  const lines = visible(text).replace(/\n+$/, "").split("\n");
  if (lines.length > MAX_COLOURED_LINES) return <pre>{visible(text)}</pre>;
  const namesFile = (at: number): boolean =>
    Boolean(lines[at]?.startsWith("--- ") && lines[at + 1]?.startsWith("+++ "));
  const classOf = (at: number): string | undefined =>
    namesFile(at) || namesFile(at - 1) ? "hunk" : LINE_CLASSES[lines[at][0]];
  return (
    <pre class="patch">
      {lines.map((line, at) => <span key={at} class={classOf(at)}>{`${line}\n`}</span>)}
    </pre>
  );
}
