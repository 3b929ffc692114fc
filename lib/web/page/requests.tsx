/** What agents and human steps ask, in full, and what becomes of an answer. */
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Answered, OpenRequest } from "../../client/requests.ts";
import { messageOf } from "../../failure.ts";
import type { Option } from "../../protocol/agent_messages.ts";
import { call, pathOf } from "./api.tsx";
import { Patch } from "./patch.tsx";
import { Choices } from "./choices.tsx";
import { Markdown } from "./markdown.tsx";
import { tellFailure, tellInPassing } from "./notices.tsx";
import { linkTo } from "./place.tsx";
import { RuleOffer } from "./rule.tsx";
import { Age, visible } from "./text.tsx";

/** A host takes a few seconds at most to type an answer and see it taken. */
const ANSWER_TIMEOUT_MS = 20_000;

const keyOf = ({ name, request }: OpenRequest): string => `${name} ${request}`;

/** The requests that this page has sent an answer to. */
const answeredHere = new Set<string>();

export function Requests({ requests }: { requests: readonly OpenRequest[] }): ComponentChildren {
  // A card that goes just as a finger comes must not look as if that tap had answered it.
  const shown = useRef(requests);
  useEffect(() => {
    const open = new Set(requests.map(keyOf));
    for (const gone of shown.current.filter((request) => !open.has(keyOf(request)))) {
      if (answeredHere.delete(keyOf(gone))) continue;
      tellInPassing(
        gone.name,
        `${gone.name}: its request was settled elsewhere, not by this page.`,
      );
    }
    shown.current = requests;
  }, [requests.map(keyOf).join("\n")]);
  return requests.map((request) => <RequestCard key={keyOf(request)} request={request} />);
}

/** Sends an answer, and says what became of it. Its card is often gone by then. */
async function sendAnswer(asked: OpenRequest, chosen: Option[], text?: string): Promise<void> {
  const { name, request } = asked;
  // A human step's choices may themselves be numbers, which go before the numbers of their places.
  const option = chosen.map(({ id, label }) => asked.kind === "step" ? label : id).join(",");
  answeredHere.add(keyOf(asked));
  try {
    const path = pathOf("sessions", name, "answer");
    const answered = await call<Answered>(path, { request, option, text }, ANSWER_TIMEOUT_MS);
    if (!answered.waitsForResume) return;
    tellInPassing(keyOf(asked), `${name}: “${answered.choice}” is kept until the run is resumed.`);
  } catch (error) {
    const labels = chosen.map(({ label }) => label).join(", ");
    const message = messageOf(error).replace(/^./, (first) => first.toUpperCase()).replace(
      /\.?$/,
      ".",
    );
    const words = text ? ` You had written: ${text}` : "";
    tellFailure(keyOf(asked), `${name}, “${labels}”: ${message}${words}`);
  }
}

function RequestCard({ request }: { request: OpenRequest }): ComponentChildren {
  const { name, kind, askedAt } = request;
  const [isSending, setSending] = useState(false);
  const card = useRef<HTMLElement>(null);

  async function answer(chosen: Option[], text?: string): Promise<void> {
    // The card is about to go, and the keyboard's place in the page would go with it.
    if (card.current?.contains(document.activeElement)) {
      card.current.parentElement?.closest<HTMLElement>("[tabindex]")?.focus({
        preventScroll: true,
      });
    }
    setSending(true);
    await sendAnswer(request, chosen, text);
    setSending(false);
  }

  const link = kind === "step" ? linkTo("runs", name.split("/")[0]) : linkTo("sessions", name);
  return (
    <article class="request" aria-label={`${name} asks`} ref={card}>
      <header>
        <a href={link}>{name}</a>
        {isSending ? <span class="facts">Sending…</span> : <Age since={askedAt} />}
      </header>
      <Asked request={request} />
      {(request.truncated || request.source === "screen") && (
        <p class="note">
          {request.truncated
            ? "This is cut short."
            : "This is read from the screen, and may be cut."}{" "}
          <a href={linkTo("sessions", name, "terminal")}>See the terminal</a>
        </p>
      )}
      <Choices request={request} isOff={isSending} answer={answer} />
      <RuleOffer request={request} onSend={() => answeredHere.add(keyOf(request))} />
    </article>
  );
}

/** All that a person must read before answering. It is never folded. */
function Asked({ request }: { request: OpenRequest }): ComponentChildren {
  const { kind, question, text, summary = "" } = request;
  // The question has a line of its own, and is often the first or the last line of the text too.
  const lines = text.split("\n");
  const repeated = kind === "step" ? 0 : lines.length - 1;
  const rest = lines.filter((line, at) => at !== repeated || line.trim() !== question).join("\n")
    .replace(/^\n+/, "").trimEnd();
  const body = summary.startsWith("edit:")
    ? <Patch text={rest} />
    : summary.startsWith("plan")
    ? <Markdown text={rest} />
    : <pre>{visible(rest)}</pre>;
  return (
    <>
      <p class="question">{visible(question)}</p>
      {rest && body}
    </>
  );
}
