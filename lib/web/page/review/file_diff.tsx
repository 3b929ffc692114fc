/** One file's diff. A press on a line starts a comment, and one on another line makes that a range. */
import { type ComponentChildren, Fragment } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { visible } from "../text.tsx";
import { Author, useAuthors } from "./authors.tsx";
import { type Comment, describeLines, endsAt } from "./comments.ts";
import { highlight, type Token } from "./highlight.ts";
import { type NumberedLine, numberedLines } from "./patch_files.ts";
import { newId, type Review } from "./use_review.tsx";

/** How many lines are drawn at first, and with each press for more. */
const PAGE_LINES = 400;
/** The rest of a longer line, as of minified code, would fill many screens. */
const SHOWN_LENGTH = 2000;

interface Props {
  readonly path: string;
  readonly patch: string;
  readonly turn?: number;
  /** Absent where there is nobody to send comments to. */
  readonly review?: Review;
  /** The session in whose checkout the added lines are, if each is to name its turn. */
  readonly blameIn?: string;
}

/** The comment that is being written, and the lines between which it lies. */
interface Editing {
  readonly id: string;
  readonly anchor: number;
  readonly end: number;
  /** The diff stays as it was meanwhile, although the agent may go on changing the file. */
  readonly patch: string;
}

export function FileDiff({ path, patch: latest, turn, review, blameIn }: Props): ComponentChildren {
  const [editing, setEditing] = useState<Editing>();
  const [count, setCount] = useState(PAGE_LINES);
  const [focused, setFocused] = useState<number>();
  const box = useRef<HTMLDivElement>(null);
  const patch = editing?.patch ?? latest;
  const all = useMemo(() => numberedLines(patch), [patch]);
  const lines = useMemo(() => all.slice(0, count), [all, count]);
  const tokens = useMemo(() => highlight(path, lines), [lines]);
  const authors = useAuthors(blameIn, path, patch);
  const comments = review?.comments.filter((comment) => comment.path === path) ?? [];
  const draft = comments.find(({ id }) => id === editing?.id);
  const [first, last] = editing ? [editing.anchor, editing.end].sort((a, b) => a - b) : [-1, -1];

  /** Each letter is stored as it is typed. A comment without any is none. */
  function save({ id, anchor, end }: Editing, text: string): void {
    const range = lines.slice(Math.min(anchor, end), Math.max(anchor, end) + 1)
      .filter(({ number }) => number !== undefined);
    if (text === "") review!.remove(id);
    else review!.put({ id, path, turn, lines: range, text });
  }

  function choose(at: number): void {
    // Someone who is selecting text to copy means no comment.
    if (!review || !getSelection()?.isCollapsed) return;
    const next = editing ? { ...editing, end: at } : { id: newId(), anchor: at, end: at, patch };
    setEditing(next);
    if (draft) save(next, draft.text);
  }

  function edit({ id, lines: own }: Comment, at: number): void {
    const [start] = own;
    const anchor = lines.findIndex(({ number, text }) =>
      number === start.number && text === start.text
    );
    setEditing({ id, anchor: anchor < 0 ? at : anchor, end: at, patch });
  }

  function finish(keeps: boolean): void {
    if (!keeps || !draft?.text.trim()) review!.remove(editing!.id);
    setEditing(undefined);
    box.current?.querySelector<HTMLElement>(`[data-at="${last}"]`)?.focus({ preventScroll: true });
  }

  /** Tab comes to one line of a file, and the arrows lead to the others. */
  function moveFocus(event: KeyboardEvent): void {
    const buttons = [...box.current!.querySelectorAll<HTMLElement>("button.number")];
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    buttons[buttons.indexOf(event.target as HTMLElement) + step]?.focus();
  }
  const tabStop = lines[focused ?? -1]?.number ? focused : lines.findIndex(({ number }) => number);

  if (lines.length === 0) return <p class="facts">No lines differ.</p>;
  return (
    <div
      ref={box}
      class="code"
      style={{ "--digits": `${lines.findLast(({ number }) => number)?.number}`.length }}
    >
      {lines.map((line, at) => (
        <Fragment key={at}>
          <Author {...{ authors, lines, at }} />
          <div
            class={`line ${line.kind}${first <= at && at <= last ? " chosen" : ""}`}
            onClick={line.number === undefined ? undefined : () => choose(at)}
          >
            {review && line.number !== undefined
              ? (
                <button
                  type="button"
                  class="number"
                  data-at={at}
                  data-number={line.number}
                  aria-label={`Comment on ${describeLines([line])}`}
                  tabIndex={at === tabStop ? 0 : -1}
                  onFocus={() => setFocused(at)}
                  onKeyDown={moveFocus}
                />
              )
              : <span class="number" data-number={line.number} />}
            <Code line={line} tokens={tokens.get(line)} />
          </div>
          {comments.filter((each) => each !== draft && endsAt(each, path, line)).map((comment) => (
            <div key={comment.id} class="comment">
              <p>{visible(comment.text)}</p>
              <button
                type="button"
                class="plain"
                onClick={() => edit(comment, at)}
              >
                Edit
              </button>
            </div>
          ))}
          {editing && at === last && (
            <Editor
              key={editing.id}
              label={`Your comment on ${
                describeLines(lines.slice(first, last + 1).filter(({ number }) => number))
              }`}
              text={draft?.text ?? ""}
              write={(text) =>
                save(editing, text)}
              finish={finish}
            />
          )}
        </Fragment>
      ))}
      {all.length > count && (
        <button
          type="button"
          class="plain more"
          onClick={() => setCount(count + 5 * PAGE_LINES)}
        >
          Show more of the {all.length - count} lines that follow
        </button>
      )}
    </div>
  );
}

function Code({ line, tokens }: { line: NumberedLine; tokens?: Token[] }): ComponentChildren {
  const { text } = line;
  const rest = text.length - SHOWN_LENGTH;
  if (!tokens) {
    const end = rest > 0 && <span class="facts">… and {rest} more characters</span>;
    return <code>{visible(text.slice(0, SHOWN_LENGTH))}{end}</code>;
  }
  return (
    <code>
      {text[0]}
      {tokens.map(({ text, style }, at) => <span key={at} class={style}>{visible(text)}</span>)}
    </code>
  );
}

interface EditorProps {
  readonly label: string;
  readonly text: string;
  write(text: string): void;
  finish(keeps: boolean): void;
}

function Editor({ label, text, write, finish }: EditorProps): ComponentChildren {
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => field.current!.focus(), []);
  const finishByKey = (event: KeyboardEvent): void => {
    const isDone = event.key === "Escape" ||
      (event.key === "Enter" && (event.ctrlKey || event.metaKey));
    if (isDone) finish(true);
  };
  return (
    <div class="comment fields">
      <label>
        {label}
        <textarea
          ref={field}
          value={text}
          placeholder="Press another line to make a range"
          onInput={(event) => write(event.currentTarget.value)}
          onKeyDown={finishByKey}
        />
      </label>
      <div class="actions">
        <button type="button" class="primary" onClick={() => finish(true)}>Done</button>
        <button type="button" onClick={() => finish(false)}>Discard</button>
      </div>
    </div>
  );
}
