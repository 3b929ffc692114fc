/** What a session, or one of its turns, changed in its checkout. */
import type { ComponentChildren } from "preact";
import type { Diff } from "../../client/session.ts";
import { describeCount } from "../../turns/diff_text.ts";
import { pathOf, useFetched } from "./api.tsx";
import { Disclosure } from "./disclosure.tsx";
import { ErrorNote, visible } from "./text.tsx";

/** A larger patch starts with its files folded, so that a phone can draw it. */
const MAX_OPEN_LENGTH = 100_000;
/** A file's patch with more lines is shown without colours, which take an element for each. */
const MAX_COLOURED_LINES = 10_000;
const LINE_CLASSES: Readonly<Record<string, string>> = {
  "+": "added",
  "-": "removed",
  "@": "hunk",
};

interface Props {
  readonly name: string;
  readonly turn?: number;
  /** It is fetched again whenever this changes. */
  readonly version?: unknown;
}

export function Changes({ name, turn, version }: Props): ComponentChildren {
  const path = pathOf("sessions", name, "diff") + (turn ? `?turn=${turn}` : "");
  const { value: diff, error } = useFetched<Diff>(path, version);
  if (!diff) return error ? <ErrorNote error={error} /> : <p class="facts">Comparing…</p>;
  const patches = diff.patch.split(/^(?=diff --git )/m).filter(Boolean);
  // A file that became a link has two patches, and a patch that was cut lacks some files.
  const linesUp = patches.length === diff.files.length;
  return (
    <div class="changes">
      {diff.notes.map((note) => <p key={note} class="note">Note: {visible(note)}</p>)}
      <p class="facts">{describeCount(diff)}.</p>
      {patches.map((patch, at) => {
        const file = linesUp ? diff.files[at] : { path: patch.split("\n", 1)[0], change: "" };
        const hunks = file.change === "renamed" ? 0 : Math.max(0, patch.search(/^@@ /m));
        return (
          <Disclosure
            key={file.path}
            startsOpen={diff.patch.length <= MAX_OPEN_LENGTH}
            summary={
              <>
                <code>{visible(file.path)}</code> <span class="facts">{file.change}</span>
              </>
            }
          >
            <Patch text={patch.slice(/^old mode /m.test(patch) ? 0 : hunks)} />
          </Disclosure>
        );
      })}
    </div>
  );
}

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
