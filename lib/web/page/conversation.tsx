/** A session's conversation, which grows as the agent works. */
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { SessionEvent } from "../../protocol/events.ts";
import type { SessionInfo } from "../../protocol/session_info.ts";
import { TurnFold } from "../../turns/fold.ts";
import type { TurnRecord, TurnRequest } from "../../turns/record.ts";
import { pathOf } from "./api.tsx";
import { follow } from "./follow.tsx";
import { scrollPageTo } from "./steady.tsx";
import { ErrorNote, visible } from "./text.tsx";
import { TurnView, Verdict } from "./turn.tsx";

const TURNS_AT_A_TIME = 20;
/** Events come in bursts, such as a whole log at first, and each burst is drawn once. */
const DRAW_GAP_MS = 30;
/** A reader who is this near the end is taken to be following it. */
const NEAR_END_PX = 80;

interface Props {
  readonly session: SessionInfo;
  /** What follows the last turn. */
  readonly children: ComponentChildren;
}

export function Conversation({ session, children }: Props): ComponentChildren {
  const { entries, error } = useRecords(session);
  const [count, setCount] = useState(TURNS_AT_A_TIME);
  const list = useFollowingEnd();
  return (
    <section class="conversation" aria-label="Conversation" ref={list} tabIndex={-1}>
      {entries.length > count && (
        <button
          type="button"
          onClick={() => setCount(count + TURNS_AT_A_TIME)}
        >
          Show earlier turns
        </button>
      )}
      {entries.length === 0 && (
        <p class="empty">
          No turns yet.{" "}
          {session.state === "ended" ? "Restart it to go on." : "Send a prompt below."}
        </p>
      )}
      {entries.slice(-count).map((entry) => <EntryView key={entry.seq} {...{ entry, session }} />)}
      <ErrorNote error={error} />
      {children}
    </section>
  );
}

/** A turn; or a request or a notice that came outside any. */
interface Entry {
  readonly seq: number;
  readonly turn?: TurnRecord;
  readonly request?: TurnRequest;
  readonly notice?: string;
  changes: number;
}

function useRecords({ name, cwd }: SessionInfo): { entries: Entry[]; error?: string } {
  const entries = useMemo(() => new Map<object, Entry>(), []);
  const [, setDrawn] = useState(0);
  const [error, setError] = useState<string>();
  useEffect(() => {
    const fold = new TurnFold({ directory: cwd });
    let seq: number | undefined;
    let drawing: ReturnType<typeof setTimeout> | undefined;
    return follow<SessionEvent>({
      path: () => `${pathOf("sessions", name, "events")}?after=${seq ?? "conversation"}`,
      onNews(event): void {
        seq = event.seq;
        const { turn, request, part } = fold.add(event);
        const subject = turn ?? request ?? part;
        if (!subject) return;
        const notice = part?.type === "notice" ? part.text : undefined;
        if (!entries.has(subject)) entries.set(subject, { seq, turn, request, notice, changes: 0 });
        entries.get(subject)!.changes++;
        drawing ??= setTimeout(() => {
          drawing = undefined;
          setDrawn(seq!);
          setError(undefined);
        }, DRAW_GAP_MS);
      },
      onLost: setError,
    }).stop;
  }, []);
  return { entries: [...entries.values()], error };
}

/** Keeps the end of the page in view as the element grows, until the reader scrolls or opens a part. */
function useFollowingEnd(): { current: HTMLElement | null } {
  const element = useRef<HTMLElement>(null);
  // A plain effect would end a frame after the view, and scroll the next one.
  useLayoutEffect(() => {
    const page = document.documentElement;
    const listening = new AbortController();
    let isFollowing = true;
    let lastTop = scrollY;
    addEventListener("scroll", () => {
      const isNearEnd = page.scrollHeight - scrollY - innerHeight < NEAR_END_PX;
      if (isNearEnd || scrollY < lastTop) isFollowing = isNearEnd;
      lastTop = scrollY;
    }, listening);
    element.current!.addEventListener("click", ({ target }) => {
      if ((target as Element).closest("summary")) isFollowing = false;
    }, listening);
    // Whoever has just sent a prompt wants to see what comes of it.
    addEventListener(
      "submit",
      () => (isFollowing = true, scrollPageTo(page.scrollHeight)),
      listening,
    );
    const growth = new ResizeObserver(() => isFollowing && scrollPageTo(page.scrollHeight));
    growth.observe(element.current!);
    return () => {
      listening.abort();
      growth.disconnect();
    };
  }, []);
  return element;
}

function EntryView({ entry, session }: { entry: Entry; session: SessionInfo }): ComponentChildren {
  const { turn, request, notice } = entry;
  const isInGit = session.branch !== undefined;
  // The fold changes its records in place, so only this count tells that one must be drawn again.
  return useMemo(() => {
    if (turn) return <TurnView name={session.name} turn={turn} isInGit={isInGit} />;
    return request ? <Verdict request={request} /> : <p class="note">{visible(notice ?? "")}</p>;
  }, [entry.changes, isInGit]);
}
