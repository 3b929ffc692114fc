/** A session's conversation, which grows as the agent works. */
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { SessionEvent } from "../../protocol/events.ts";
import type { SessionInfo } from "../../protocol/session_info.ts";
import { TurnFold } from "../../turns/fold.ts";
import type { TurnRecord, TurnRequest } from "../../turns/record.ts";
import { call, pathOf, useAction, useFetched } from "./api.tsx";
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
  const { name } = session;
  const path = pathOf("sessions", name, "turns");
  const latest = useFetched<TurnRecord[]>(`${path}?last=${TURNS_AT_A_TIME}`);
  const [earlier, setEarlier] = useState<TurnRecord[]>([]);
  const paging = useAction(name);
  const list = useFollowingEnd();
  const before = ((earlier[0] ?? latest.value?.[0])?.number ?? 1) - 1;

  function showEarlier(): void {
    const first = Math.min(before, TURNS_AT_A_TIME);
    paging.run(async () => {
      setEarlier([
        ...await call<TurnRecord[]>(`${path}?after=${before - first}&first=${first}`),
        ...earlier,
      ]);
    });
  }

  const isInGit = session.branch !== undefined;
  return (
    <section class="conversation" aria-label="Conversation" ref={list} tabIndex={-1}>
      {before > 0 && (
        <button type="button" data-stops-following disabled={paging.isBusy} onClick={showEarlier}>
          Show earlier turns
        </button>
      )}
      <ErrorNote error={paging.error ?? latest.error} />
      {useMemo(
        () => earlier.map((turn) => <TurnView key={turn.seq} {...{ name, turn, isInGit }} />),
        [earlier, isInGit],
      )}
      {latest.value && <LiveTurns session={session} first={latest.value[0]} />}
      {children}
    </section>
  );
}

/** The turns from `first` on, as they grow. */
function LiveTurns(
  { session, first }: { session: SessionInfo; first?: TurnRecord },
): ComponentChildren {
  const { entries, error } = useRecords(session, first);
  return (
    <>
      {!first && entries.length === 0 && (
        <p class="empty">
          No turns yet.{" "}
          {session.state === "ended" ? "Restart it to go on." : "Send a prompt below."}
        </p>
      )}
      {entries.map((entry) => <EntryView key={entry.seq} {...{ entry, session }} />)}
      <ErrorNote error={error} />
    </>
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

function useRecords(
  { name, cwd }: SessionInfo,
  first?: TurnRecord,
): { entries: Entry[]; error?: string } {
  const entries = useMemo(() => new Map<object, Entry>(), []);
  const [, setDrawn] = useState(0);
  const [error, setError] = useState<string>();
  useEffect(() => {
    const fold = new TurnFold({
      directory: first?.directory ?? cwd,
      count: (first?.number ?? 1) - 1,
    });
    // What came before the very first turn, such as a question of trust, is shown too.
    let seq = first && first.number > 1 ? first.seq - 1 : undefined;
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
      if ((target as Element).closest("summary, button.plain, [data-stops-following]")) {
        isFollowing = false;
      }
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
