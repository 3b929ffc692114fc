/** What agents and human steps ask, in full, with a button for each answer. */
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Answered, OpenRequest } from "../../client/requests.ts";
import type { Option } from "../../protocol/agent_messages.ts";
import type { Listed } from "../../protocol/session_info.ts";
import { call, pathOf, useAction } from "./api.tsx";
import { Edits, useEditsOf } from "./edits.tsx";
import { linkTo } from "./place.tsx";
import { Age, Block, ErrorNote, visible } from "./text.tsx";

/** A card that has just come or moved takes no answer, since the tap was meant for what was there. */
const SETTLE_MS = 600;

const keyOf = ({ name, request }: OpenRequest): string => `${name} ${request}`;
const cwdOf = (session?: Listed): string | undefined =>
  session?.state === "running" ? session.cwd : undefined;

interface Props {
  readonly requests: readonly OpenRequest[];
  readonly sessions: readonly Listed[];
}

export function Requests({ requests, sessions }: Props): ComponentChildren {
  const [unresumed, setUnresumed] = useState<string>();
  const keys = requests.map(keyOf);
  return (
    <>
      {requests.map((request, at) => (
        <RequestCard
          key={keys[at]}
          request={request}
          cwd={cwdOf(sessions.find(({ name }) => name === request.name))}
          place={keys.slice(0, at).join()}
          onAnswered={({ waitsForResume }) =>
            setUnresumed(waitsForResume ? request.name.split("/")[0] : undefined)}
        />
      ))}
      {unresumed && (
        <p class="note" role="status">
          The answer is kept until the run goes on: <code>relaykit flows resume {unresumed}</code>
        </p>
      )}
    </>
  );
}

interface CardProps {
  readonly request: OpenRequest;
  readonly cwd?: string;
  /** Changes when the card moves. */
  readonly place: string;
  onAnswered(answered: Answered): void;
}

function RequestCard({ request, cwd, place, onAnswered }: CardProps): ComponentChildren {
  const { name, kind, question, text, askedAt } = request;
  const action = useAction();
  const diffs = useEditsOf(name, request.tool);
  const [settledAt, settle] = useState<string>();
  useEffect(() => {
    if (!diffs) return;
    const timer = setTimeout(() => settle(place), SETTLE_MS);
    return () => clearTimeout(timer);
  }, [place, !diffs]);

  function answer(option: string, text?: string): void {
    const body = { request: request.request, option, text };
    action.run(async () => onAnswered(await call(pathOf("sessions", name, "answer"), body)));
  }

  // The question has a line of its own, and is often the first or the last line of the text too.
  const lines = text.split("\n");
  const repeated = kind === "step" ? 0 : lines.length - 1;
  const rest = lines.filter((line, at) => at !== repeated || line.trim() !== question).join("\n");
  const link = kind === "step" ? linkTo("runs", name.split("/")[0]) : linkTo("sessions", name);
  return (
    <article class="request" aria-label={`${name} asks`}>
      <header>
        <a href={link}>{name}</a> <Age since={askedAt} />
      </header>
      <p class="question">{visible(question)}</p>
      {diffs && <Edits diffs={diffs} cwd={cwd} />}
      {rest.trim() && <Block value={rest.replace(/^\n+/, "").trimEnd()} />}
      {(request.truncated || request.source === "screen") && (
        <p class="note">
          {request.truncated
            ? "This is cut short."
            : "This is read from the screen, and may be cut."}{" "}
          <a href={linkTo("sessions", name, "terminal")}>See the terminal</a>
        </p>
      )}
      <Choices request={request} isOff={action.isBusy || settledAt !== place} answer={answer} />
      <ErrorNote error={action.error} />
    </article>
  );
}

interface ChoicesProps {
  readonly request: OpenRequest;
  readonly isOff: boolean;
  answer(option: string, text?: string): void;
}

function Choices({ request, isOff, answer }: ChoicesProps): ComponentChildren {
  const { kind, options, multiple } = request;
  const [text, setText] = useState("");
  const [ticked, setTicked] = useState<Option[]>([]);
  const isTickable = (option: Option): boolean =>
    Boolean(multiple) && option.kind !== "reject_once";
  const lacksText = (chosen: Option[]): boolean => !text && chosen.some((each) => each.takesText);

  function choose(chosen: Option[]): void {
    const takesText = kind === "step" || chosen.some((option) => option.takesText);
    answer(chosen.map(({ id }) => id).join(","), takesText && text ? text : undefined);
  }

  function toggle(option: Option): void {
    const others = ticked.filter(({ id }) => id !== option.id);
    setTicked(others.length < ticked.length ? others : [...others, option]);
  }

  const textOption = options.find((option) => option.takesText);
  return (
    <div class="fields">
      {options.filter(isTickable).map((option) => (
        <label key={option.id} class="tick">
          <input type="checkbox" onChange={() => toggle(option)} /> {visible(option.label)}
        </label>
      ))}
      {(kind === "step" || textOption) && (
        <label>
          {textOption ? `Text for “${visible(textOption.label)}”` : "Note (optional)"}
          <input value={text} onInput={(event) => setText(event.currentTarget.value)} />
        </label>
      )}
      <div class="actions">
        {multiple && (
          <button
            type="button"
            class="primary"
            disabled={isOff || ticked.length === 0 || lacksText(ticked)}
            onClick={() => choose(ticked)}
          >
            Answer
          </button>
        )}
        {options.filter((option) => !isTickable(option)).map((option) => (
          <button
            key={option.id}
            type="button"
            class={kind === "approval" && option.kind === "allow_once" ? "primary" : undefined}
            disabled={isOff || lacksText([option])}
            onClick={() => choose([option])}
          >
            {visible(option.label)}
            {option.kind.endsWith("_always") && <span class="badge attention">lasts</span>}
          </button>
        ))}
      </div>
    </div>
  );
}
