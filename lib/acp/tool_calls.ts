/** Tool calls and dialogs, in ACP's terms. */
import type { ToolCall, ToolCallContent } from "@agentclientprotocol/sdk";
import { isAbsolute } from "node:path";
import * as z from "zod/mini";
import { printable } from "../terminal/printable.ts";
import type { DialogRequest, ToolEvent } from "../protocol/agent_messages.ts";
import { fenced } from "./content.ts";
import type { Question } from "./editor.ts";

const MAX_TITLE_LENGTH = 120;

const Text = z.catch(z.optional(z.string()), undefined);
/** The names that CLIs give to what a tool acts on. */
const Subject = z.object({ command: Text, cmd: Text, file_path: Text, filePath: Text, path: Text });

/** `text` on one short line. */
export function titleOf(text: string): string {
  const line = printable(text.trim().slice(0, MAX_TITLE_LENGTH + 1));
  return line.length > MAX_TITLE_LENGTH ? `${line.slice(0, -2).toWellFormed()}…` : line;
}

function verbatim(text: string): ToolCallContent[] {
  return [{ type: "content", content: { type: "text", text: fenced(text) } }];
}

/** What `event` says of its call's progress. */
export function progressOf(
  { id, status, output }: ToolEvent,
): Pick<ToolCall, "toolCallId" | "status" | "content"> {
  return {
    toolCallId: id,
    status: status === "started" ? "in_progress" : status,
    content: output ? verbatim(output) : undefined,
  };
}

export function toolCallOf(event: ToolEvent): ToolCall {
  const { name, input } = event;
  const fields = Subject.safeParse(input).data;
  const path = fields?.file_path ?? fields?.filePath ?? fields?.path;
  const subject = fields?.command ?? fields?.cmd ?? path;
  return {
    ...progressOf(event),
    name,
    title: titleOf(subject ? `${name}: ${subject}` : name),
    kind: event.kind === "delegate" ? "think" : event.kind ?? "other",
    locations: path && isAbsolute(path) ? [{ path }] : undefined,
    rawInput: input,
  };
}

const SCREEN_ONLY = "This is what the agent's screen shows, which may be cut short.";
const TRUNCATED = "This is too long to show whole, so it can be allowed only at the terminal.";

/** The permission request for `dialog`, which is about `call` if that is known. */
export function questionOf(dialog: DialogRequest, call?: ToolCall): Question {
  const { source = "screen", kind, turn } = dialog;
  const subject = call ?? { toolCallId: dialog.request, title: dialog.question, kind: "other" };
  const caveat = dialog.truncated ? TRUNCATED : source === "screen" ? SCREEN_ONLY : undefined;
  const content = verbatim(dialog.text);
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
