/** A session's Changes tab: what to compare, the diff, the comments on it, and what to do next. */
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Diff } from "../../../client/session.ts";
import type { SessionInfo } from "../../../protocol/session_info.ts";
import type { TurnRecord } from "../../../turns/record.ts";
import { call, pathOf, useAction, useFetched, useTicks } from "../api.tsx";
import { Disclosure } from "../disclosure.tsx";
import { tellInPassing } from "../notices.tsx";
import { linkTo, usePlace } from "../place.tsx";
import { SteadyButton } from "../steady.tsx";
import { ErrorNote, visible } from "../text.tsx";
import { Changes } from "./changes.tsx";
import { describeLines, reviewPrompt } from "./comments.ts";
import { ForkPanel } from "./fork.tsx";
import { LandPanel } from "./land.tsx";
import { UndoPanel } from "./undo.tsx";
import { type Review, useReview } from "./use_review.tsx";

/** Files change with no event while an agent works, so the diff is then read again this often. */
const CHANGES_MS = 3000;
/** An older turn is reached from the conversation. */
const LISTED_TURNS = 30;
const SEND_TIMEOUT_MS = 20_000;

type Panel = "Undo" | "Fork" | "Land";

export function ReviewView(
  { session, names }: { session: SessionInfo; names: readonly string[] },
): ComponentChildren {
  const { name, agent, since, seq, landed, step, task } = session;
  const isThere = !task?.isRemoved;
  const asked = usePlace()[3] ?? "";
  const scope = asked === "base" && !isThere ? "" : asked;
  const turn = /^[1-9]\d*$/.test(scope) ? Number(scope) : undefined;
  const query = turn ? `?turn=${turn}` : scope === "base" ? "?base=true" : "";
  const isAtWork = agent?.turn !== undefined;
  const tick = useTicks(isAtWork ? CHANGES_MS : undefined);
  const [changes, setChanges] = useState(0);
  // At rest, the log grows only by what may change the files, such as an undo from elsewhere.
  // A reading that the worktree's removal has cut short is made again.
  const version = `${since} ${isAtWork ? "" : seq} ${changes} ${isThere}`;
  const diff = useFetched<Diff>(pathOf("sessions", name, "diff") + query, `${version} ${tick}`);
  const recent = `${pathOf("sessions", name, "turns")}?last=${LISTED_TURNS}`;
  const { value: turns = [] } = useFetched<TurnRecord[]>(recent, version);
  const review = useReview(name);
  const [panel, setPanel] = useState<Panel>();
  // It stays what it was when its panel opened, whatever another device undoes meanwhile.
  const [undoing, setUndoing] = useState<{ turn: number; redo: boolean }>();
  const finish = (): void => {
    setPanel(undefined);
    setChanges((count) => count + 1);
  };

  const isUndone = (number: number): boolean =>
    turns.flatMap(({ undos = [] }) => undos).findLast(({ of }) => of === number)?.redo === false;
  const undoable = turn ??
    turns.findLast(({ number, changes }) =>
      changes?.after && changes.after.tree !== changes.before.tree && !isUndone(number)
    )?.number;
  const offered: Panel[] = [
    ...isThere && undoable ? ["Undo" as const] : [],
    "Fork",
    ...task && isThere && !step && !landed ? ["Land" as const] : [],
  ];
  const toggle = (chosen: Panel): void => {
    setPanel(panel === chosen ? undefined : chosen);
    if (undoable) setUndoing({ turn: undoable, redo: isUndone(undoable) });
  };
  return (
    <div class="review">
      {landed && <Landed {...landed} />}
      <div class="actions">
        <select
          aria-label="Changes of"
          value={turn ?? scope}
          onChange={({ currentTarget: { value } }) => {
            setPanel(undefined);
            location.replace(linkTo("sessions", name, "changes", value));
          }}
        >
          <option value="">The whole session</option>
          {isThere && <option value="base">Against {visible(task?.base ?? "its base")}</option>}
          {turn && !turns.some(({ number }) => number === turn) && (
            <option value={turn}>Turn {turn}</option>
          )}
          {turns.toReversed().map(({ number, prompt }) => (
            <option key={number} value={number}>
              Turn {number}
              {isUndone(number) && ", undone"}: {visible(prompt.slice(0, 60))}
            </option>
          ))}
        </select>
        {offered.map((each) => (
          <button
            key={each}
            type="button"
            aria-expanded={panel === each}
            onClick={() => toggle(each)}
          >
            {each === "Undo" && isUndone(undoable!) ? "Redo" : each}…
          </button>
        ))}
      </div>
      {panel === "Undo" && <UndoPanel session={session} {...undoing!} finish={finish} />}
      {panel === "Fork" && <ForkPanel session={session} turn={turn} names={names} />}
      {panel === "Land" && !landed && (
        <LandPanel session={session} unsent={review.comments.length} finish={finish} />
      )}
      <Changes
        key={query}
        diff={diff.value}
        error={diff.error}
        turn={turn}
        review={isThere ? review : undefined}
        blameIn={scope === "base" ? name : undefined}
      />
      {review.comments.length > 0 && <Gathered session={session} review={review} />}
    </div>
  );
}

function Landed(
  { into, commit, pullRequest }: NonNullable<SessionInfo["landed"]>,
): ComponentChildren {
  if (!pullRequest) {
    return <p class="note good">Landed on {visible(into)}, as {commit.slice(0, 7)}.</p>;
  }
  return (
    <p class="note good">
      Offered to {visible(into)} in {pullRequest.startsWith("https://")
        ? <a href={pullRequest} target="_blank" rel="noreferrer">{visible(pullRequest)}</a>
        : visible(pullRequest)}
    </p>
  );
}

/** Every comment, also one whose line is in no diff any more, and the button that sends them. */
function Gathered(
  { session, review }: { session: SessionInfo; review: Review },
): ComponentChildren {
  const { name, state } = session;
  const { comments, id } = review;
  const sending = useAction(name);
  const count = comments.length === 1 ? "1 comment" : `${comments.length} comments`;
  const send = (): void =>
    sending.run(async () => {
      await call(
        pathOf("sessions", name, "turns"),
        { id, text: reviewPrompt(comments) },
        SEND_TIMEOUT_MS,
      );
      review.settle(comments);
      tellInPassing(name, `Sent ${count} to ${name}.`);
    });
  return (
    <section class="gathered" aria-label="Your comments">
      <ErrorNote error={sending.error} />
      <Disclosure summary={`${count}, not sent`}>
        <ol class="scrolls" tabIndex={0}>
          {comments.map(({ id, path, lines, text }) => (
            <li key={id}>
              <code>{visible(path)}</code> <span class="facts">{describeLines(lines)}</span>
              <p>{visible(text)}</p>
              <button type="button" class="plain" onClick={() => review.remove(id)}>Remove</button>
            </li>
          ))}
        </ol>
      </Disclosure>
      <SteadyButton class="primary" disabled={sending.isBusy || state === "ended"} onPress={send}>
        {state === "ended"
          ? "Restart it to send"
          : sending.isBusy
          ? "Sending…"
          : "Send to the agent"}
      </SteadyButton>
    </section>
  );
}
