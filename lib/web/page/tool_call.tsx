/** A tool call on one line, which opens to its whole input and output. */
import type { ComponentChildren } from "preact";
import type { ToolEvent } from "../../protocol/agent_messages.ts";
import { Disclosure } from "./disclosure.tsx";
import { Badge, Block, visible } from "./text.tsx";

const GIST_LENGTH = 200;

export function ToolCall(
  { call, isOver }: { call: ToolEvent; isOver: boolean },
): ComponentChildren {
  const { name, status, input, output } = call;
  const gist = Object.values(input ?? {}).find((value) => typeof value === "string") ?? "";
  const summary = (
    <>
      <strong>{visible(name)}</strong>
      <code class="gist">{visible(gist.slice(0, GIST_LENGTH))}</code>
      {status === "failed" && <Badge tone="bad">failed</Badge>}
      {status === "started" && (
        <Badge tone={isOver ? "quiet" : "busy"}>{isOver ? "no result" : "started"}</Badge>
      )}
    </>
  );
  return (
    <Disclosure summary={summary}>
      {input !== undefined && <Block value={input} />}
      {output && <Block value={output} />}
    </Disclosure>
  );
}
