/** The files that a session, or one of its turns, changed, each of which opens to its diff. */
import type { ComponentChildren } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Diff } from "../../../client/session.ts";
import { describeCount } from "../../../turns/diff_text.ts";
import { pathOf, useFetched } from "../api.tsx";
import { Disclosure } from "../disclosure.tsx";
import { linkTo } from "../place.tsx";
import { Badge, ErrorNote, visible } from "../text.tsx";
import { FileDiff } from "./file_diff.tsx";
import { type FilePatch, splitPatch } from "./patch_files.ts";
import { type Review, useReview } from "./use_review.tsx";

/** With more than this, the files start folded, as a list that a phone can draw at once. */
const MAX_OPEN_LENGTH = 60_000, MAX_OPEN_FILES = 20;
const LISTED_FILES = 50;

/** One turn's changes, in the conversation. They are fetched again whenever `version` changes. */
export function TurnChanges(
  { name, turn, version }: { name: string; turn: number; version?: unknown },
): ComponentChildren {
  const { value, error } = useFetched<Diff>(
    `${pathOf("sessions", name, "diff")}?turn=${turn}`,
    version,
  );
  const review = useReview(name);
  const count = review.comments.length;
  return (
    <>
      <Changes diff={value} error={error} turn={turn} review={review} />
      <a href={linkTo("sessions", name, "changes", `${turn}`)}>
        {count > 0
          ? `Send your ${count === 1 ? "comment" : `${count} comments`}`
          : "Undo it, or fork from it"}
      </a>
    </>
  );
}

interface Props {
  readonly diff?: Diff;
  readonly error?: string;
  readonly turn?: number;
  readonly review?: Review;
  readonly blameIn?: string;
}

export function Changes({ diff, error, turn, review, blameIn }: Props): ComponentChildren {
  const [filter, setFilter] = useState("");
  const [showsAll, showAll] = useState(false);
  const files = useMemo(() => diff ? splitPatch(diff) : [], [diff]);
  if (!diff) return error ? <ErrorNote error={error} /> : <p class="facts">Comparing…</p>;
  const startsOpen = diff.patch.length <= MAX_OPEN_LENGTH && files.length <= MAX_OPEN_FILES;
  const matching = files.filter(({ path }) => path.toLowerCase().includes(filter.toLowerCase()));
  const shown = showsAll ? matching : matching.slice(0, LISTED_FILES);
  const sum = (field: "added" | "removed"): number =>
    files.reduce((total, file) => total + (file[field] ?? 0), 0);
  return (
    <div class="changes">
      {diff.notes.map((note) => <p key={note} class="note">Note: {visible(note)}</p>)}
      <p class="facts">
        {describeCount(diff)}.{" "}
        {files.length > 0 && <Counts added={sum("added")} removed={sum("removed")} />}
        {review && files.length > 0 && " Press a line to comment on it."}
      </p>
      {(files.length > MAX_OPEN_FILES || filter) && (
        <input
          type="search"
          aria-label="Find a file"
          placeholder="Find a file"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      )}
      {shown.map((file) => (
        <Disclosure
          key={file.path}
          startsOpen={startsOpen}
          summary={<FileName file={file} review={review} />}
        >
          {file.text === undefined
            ? <p class="facts">The patch is too large to hold this file.</p>
            : <FileDiff path={file.path} patch={file.text} {...{ turn, review, blameIn }} />}
        </Disclosure>
      ))}
      {shown.length < matching.length && (
        <button
          type="button"
          class="plain"
          onClick={() => showAll(true)}
        >
          Show all {matching.length} files
        </button>
      )}
    </div>
  );
}

function FileName({ file, review }: { file: FilePatch; review?: Review }): ComponentChildren {
  const { path, from, change, added, removed } = file;
  const comments = review?.comments.filter((comment) => comment.path === path).length;
  return (
    <span class="file">
      <code>{visible(from ? `${from} → ${path}` : path)}</code>{" "}
      <span class="facts">
        {change !== "modified" && `${change} `}
        {added === undefined ? "binary" : <Counts added={added} removed={removed ?? 0} />}
      </span>
      {!!comments && (
        <Badge tone="busy">{comments === 1 ? "1 comment" : `${comments} comments`}</Badge>
      )}
    </span>
  );
}

function Counts({ added, removed }: { added: number; removed: number }): ComponentChildren {
  return (
    <span class="counts">
      {added > 0 && <span class="good">+{added}</span>}{" "}
      {removed > 0 && <span class="bad">−{removed}</span>}
    </span>
  );
}
