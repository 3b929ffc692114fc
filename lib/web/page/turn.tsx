/** Draws the record of one turn. */
import type { ComponentChildren } from "preact";
import { describeActor } from "../../protocol/actor.ts";
import type { Part, TurnRecord, TurnRequest } from "../../turns/record.ts";
import { describeVerdict } from "../../turns/request_text.ts";
import { describeResult, describeUsage, inOrder } from "../../turns/turn_text.ts";
import { Disclosure } from "./disclosure.tsx";
import { Markdown } from "./markdown.tsx";
import { TurnChanges } from "./review/changes.tsx";
import { State } from "./states.tsx";
import { Badge, Block, Folded, visible } from "./text.tsx";
import { ToolCall } from "./tool_call.tsx";

const KINDS = { shell: "A shell command from", command: "A command of the CLI from" } as const;

interface Props {
  readonly name: string;
  readonly turn: TurnRecord;
  readonly isInGit: boolean;
}

export function TurnView({ name, turn, isInGit }: Props): ComponentChildren {
  const { number, kind, from, at, prompt, result, changes } = turn;
  const lastPlan = turn.parts.findLast(({ type }) => type === "plan");
  const pieces = inOrder(turn)
    .filter((piece) => !("type" in piece && piece.type === "plan") || piece === lastPlan);
  return (
    <div class="turn">
      <div class="asked">
        <p class="facts">
          {kind ? KINDS[kind] : "From"} {describeActor(from)}, {new Date(at).toLocaleString()}
        </p>
        <Folded text={prompt} draw={(text) => <p class="words">{visible(text)}</p>} />
      </div>
      {pieces.map((piece, at) =>
        "type" in piece
          ? <PartView key={at} part={piece} turn={turn} />
          : <Verdict key={at} request={piece} />
      )}
      {result ? <Ending turn={turn} /> : <p class="facts">In progress…</p>}
      {result && isInGit && (
        <Disclosure summary={`Changes in turn ${number}`}>
          <TurnChanges name={name} turn={number} version={changes?.after?.tree} />
        </Disclosure>
      )}
    </div>
  );
}

function PartView({ part, turn }: { part: Part; turn: TurnRecord }): ComponentChildren {
  switch (part.type) {
    case "text":
      // A screen shows Markdown already rendered, in rows that mean something only as they are.
      return turn.source === "exact" ? <Markdown text={part.text} /> : <Block value={part.text} />;
    case "tool":
      return <ToolCall call={part} cwd={turn.directory} isOver={turn.result !== undefined} />;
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
    case "notice":
      return <p class="note">{visible(part.text)}</p>;
  }
}

/** What came of a request. One that is still open has a card of its own. */
export function Verdict({ request }: { request: TurnRequest }): ComponentChildren {
  if (!request.verdict) return null;
  return (
    <p class="facts">
      {visible(request.summary)} — <strong>{visible(describeVerdict(request))}</strong>
    </p>
  );
}

function Ending({ turn }: { turn: TurnRecord }): ComponentChildren {
  const { result, truncated, typedBy, usage = [] } = turn;
  const remarks = [
    result !== "finished" && describeResult(turn).replace(/^(failed: |cancelled ?)/, ""),
    truncated && "part of the reply is missing",
    ...typedBy.map((typist) => `${describeActor(typist)} typed at the terminal`),
    ...usage.map(describeUsage),
  ].filter(Boolean).join("; ");
  if (result === "finished" && !remarks) return null;
  return (
    <p class="facts">
      {result !== "finished" && <Badge tone={result === "failed" ? "bad" : "quiet"}>{result}
      </Badge>} {visible(remarks)}
    </p>
  );
}
