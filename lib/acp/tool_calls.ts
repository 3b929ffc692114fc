/** Tool calls and dialogs, in ACP's terms. */
import type { ToolCall, ToolCallContent } from "@agentclientprotocol/sdk";
import { beyondDiffs } from "../agent/requests/approval_text.ts";
import type { ToolPart } from "../turns/record.ts";
import { shellCommandOf } from "../turns/request_text.ts";
import { printable } from "../terminal/printable.ts";
import type { DialogRequest } from "../protocol/agent_messages.ts";
import { fenced } from "./content.ts";
import type { Question } from "./editor.ts";

const MAX_TITLE_LENGTH = 120;

/** `text` on one short line. */
export function titleOf(text: string): string {
  const line = printable(text.trim().slice(0, MAX_TITLE_LENGTH + 1));
  return line.length > MAX_TITLE_LENGTH ? `${line.slice(0, -2).toWellFormed()}…` : line;
}

function verbatim(text: string): ToolCallContent[] {
  return [{ type: "content", content: { type: "text", text: fenced(text) } }];
}

function diffsOf({ diffs = [] }: ToolPart): ToolCallContent[] {
  return diffs.map((diff) => ({ type: "diff", ...diff }));
}

/** How far `call` has got. An edit shows its diffs, unless it has failed. */
export function progressOf(call: ToolPart): Pick<ToolCall, "toolCallId" | "status" | "content"> {
  const { id, status, output } = call;
  const diffs = status === "failed" ? [] : diffsOf(call);
  return {
    toolCallId: id,
    status: status === "started" ? "in_progress" : status,
    content: diffs.length > 0 ? diffs : output ? verbatim(output) : undefined,
  };
}

export function toolCallOf(event: ToolPart): ToolCall {
  const { name, input, kind, title, paths, line } = event;
  return {
    ...progressOf(event),
    name,
    // The first release logged no titles.
    title: titleOf(title || shellCommandOf(event) || name),
    kind: kind === "delegate" ? "think" : kind ?? "other",
    locations: paths?.map((path, at) => at === 0 && line ? { path, line } : { path }),
    rawInput: input,
  };
}

const SCREEN_ONLY = "This is what the agent's screen shows, which may be cut short.";
const TRUNCATED = "This is too long to show whole, so it can be allowed only at the terminal.";

/** The permission request for `dialog`, which is about the call of `tool` if that is known. */
export function questionOf(dialog: DialogRequest, tool?: ToolPart): Question {
  const call = tool && toolCallOf(tool);
  const { source = "screen", kind, turn } = dialog;
  const subject = call ?? { toolCallId: dialog.request, title: dialog.question, kind: "other" };
  const caveat = dialog.truncated ? TRUNCATED : source === "screen" ? SCREEN_ONLY : undefined;
  const words = tool ? beyondDiffs(dialog.text, { ...tool, turn: "" }) : dialog.text;
  const content = [...call?.content ?? [], ...words ? verbatim(words) : []];
  if (caveat) content.push({ type: "content", content: { type: "text", text: caveat } });
  return {
    toolCall: { ...subject, status: "pending", content },
    // ACP has no neutral kind, and no field for words. An editor may choose a rejection to deny, or
    // `allow_once` to approve, without showing its label.
    options: dialog.options.filter(({ takesText }) => !takesText).map(({ id, label, kind }) => (
      { optionId: id, name: label, kind: kind === "other" ? "allow_always" : kind }
    )),
    _meta: { relaykit: { source, kind, turn } },
  };
}
