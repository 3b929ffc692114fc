/** A session's conversation, which grows as the agent works. */
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { describeActor, type EventOf, type SessionEvent } from "../../protocol/events.ts";
import type { SessionInfo } from "../../protocol/session_info.ts";
import { pathOf } from "./api.tsx";
import { Changes } from "./changes.tsx";
import { Disclosure } from "./disclosure.tsx";
import { follow } from "./follow.tsx";
import { Markdown } from "./markdown.tsx";
import { State } from "./states.tsx";
import { Badge, Block, ErrorNote, visible } from "./text.tsx";
import { ToolCall } from "./tool_call.tsx";
import { type Part, partsOf, Transcript, type Turn } from "./turns.ts";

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
  const { turns, error } = useTranscript(session.name);
  const [count, setCount] = useState(TURNS_AT_A_TIME);
  const list = useFollowingEnd();
  return (
    <section class="conversation" aria-label="Conversation" ref={list}>
      {turns.length > count && (
        <button
          type="button"
          onClick={() => setCount(count + TURNS_AT_A_TIME)}
        >
          Show earlier turns
        </button>
      )}
      {turns.length === 0 && (
        <p class="empty">
          No turns yet.{" "}
          {session.state === "ended" ? "Restart it to go on." : "Send a prompt below."}
        </p>
      )}
      {turns.slice(-count).map((turn) => <TurnView key={turn.key} {...{ turn, session }} />)}
      <ErrorNote error={error} />
      {children}
    </section>
  );
}

function useTranscript(name: string): { turns: Turn[]; error?: string } {
  const transcript = useMemo(() => new Transcript(), []);
  const [, setDrawn] = useState(0);
  const [error, setError] = useState<string>();
  useEffect(() => {
    let seq: number | undefined;
    let drawing: ReturnType<typeof setTimeout> | undefined;
    return follow<SessionEvent>({
      path: () => `${pathOf("sessions", name, "events")}?after=${seq ?? "conversation"}`,
      onNews(event): void {
        seq = event.seq;
        transcript.add(event);
        drawing ??= setTimeout(() => {
          drawing = undefined;
          setDrawn(seq!);
          setError(undefined);
        }, DRAW_GAP_MS);
      },
      onLost: setError,
    }).stop;
  }, []);
  return { turns: transcript.turns, error };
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
    const growth = new ResizeObserver(() => isFollowing && scrollTo(0, page.scrollHeight));
    growth.observe(element.current!);
    return () => {
      listening.abort();
      growth.disconnect();
    };
  }, []);
  return element;
}

function TurnView({ turn, session }: { turn: Turn; session: SessionInfo }): ComponentChildren {
  const { name, cwd, branch } = session;
  return useMemo(() => {
    const parts = partsOf(turn);
    const hasEnded = parts.some(({ type }) => type === "end");
    return (
      <div class="turn">
        {parts.map((part, at) => <PartView key={at} {...{ part, cwd, hasEnded }} />)}
        {turn.number && !hasEnded && <p class="facts">In progress…</p>}
        {turn.number && hasEnded && branch !== undefined && (
          <Disclosure summary={`Changes in turn ${turn.number}`}>
            <Changes name={name} turn={turn.number} />
          </Disclosure>
        )}
      </div>
    );
  }, [turn.events.length, branch]);
}

function PartView(
  { part, cwd, hasEnded }: { part: Part; cwd: string; hasEnded: boolean },
): ComponentChildren {
  switch (part.type) {
    case "prompt":
      return (
        <div class="asked">
          <p class="facts">From {describeActor(part.from)}, {new Date(part.at).toLocaleString()}</p>
          <p class="words">{visible(part.text)}</p>
        </div>
      );
    case "text":
      // A screen shows Markdown already rendered, in rows that mean something only as they are.
      return part.isExact ? <Markdown text={part.text} /> : <Block value={part.text} />;
    case "tool":
      return <ToolCall call={part} cwd={cwd} isOver={hasEnded} />;
    case "thought":
      return (
        <Disclosure summary={<span class="facts">Thinking</span>}>
          <Markdown text={part.text} />
        </Disclosure>
      );
    case "plan":
      return (
        <ul class="plan" aria-label="Plan">
          {part.entries.map(({ text, status }, at) => (
            <li key={at}>
              <State state={status} /> {visible(text)}
            </li>
          ))}
        </ul>
      );
    case "answer":
      return (
        <p class="facts">
          {visible(part.question)}{" "}
          <strong>{visible(part.choice ?? "Answered at the terminal")}</strong> (by{" "}
          {describeActor(part.from)})
        </p>
      );
    case "notice":
      return <p class="note">{visible(part.text)}</p>;
    case "end":
      return <Ending end={part} />;
  }
}

function Ending({ end }: { end: EventOf<"end"> }): ComponentChildren {
  const remarks = [
    end.error,
    end.cancelledBy === "denial" && "An approval was refused.",
    end.truncated && "Part of the reply is missing.",
    end.typed && "A person typed at the terminal during this turn.",
  ].filter(Boolean).join(" ");
  if (end.result === "finished" && !remarks) return null;
  return (
    <p class="facts">
      <Badge tone={end.result === "failed" ? "bad" : "quiet"}>{end.result}</Badge>{" "}
      {visible(remarks)}
    </p>
  );
}
