/** A tool call on one line, which opens to its edits, its whole input and its output. */
import type { ComponentChildren } from "preact";
import type { ToolPart } from "../../turns/record.ts";
import { Disclosure } from "./disclosure.tsx";
import { Edits } from "./edits.tsx";
import { Badge, Block, visible } from "./text.tsx";

const GIST_LENGTH = 200;

export function ToolCall(
  { call, cwd, isOver }: { call: ToolPart; cwd: string; isOver: boolean },
): ComponentChildren {
  const { name, title, status, diffs, input, output } = call;
  const fields = Object.entries(input instanceof Object ? input : input ? { input } : {});
  const gist = title ?? fields.map(([, value]) => value).find((value) => typeof value === "string");
  const summary = (
    <>
      <strong>{visible(name)}</strong>
      <code class="gist">{visible(gist?.slice(0, GIST_LENGTH) ?? "")}</code>
      {status === "failed" && <Badge tone="bad">failed</Badge>}
      {status === "started" && (
        <Badge tone={isOver ? "quiet" : "busy"}>{isOver ? "no result" : "started"}</Badge>
      )}
    </>
  );
  return (
    <Disclosure summary={summary}>
      {diffs && <Edits diffs={diffs} cwd={cwd} />}
      {fields.length > 0 && <Block value={fields.map(fieldText).join("\n")} />}
      {output && <Block value={output} isOutput />}
    </Disclosure>
  );
}

function fieldText([name, value]: [string, unknown]): string {
  const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
  return `${name}:${text.includes("\n") ? "\n" : " "}${text}`;
}
