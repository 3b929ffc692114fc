/** Tool calls and dialogs, in ACP's terms. */
import type { ToolCall, ToolCallContent, ToolKind } from "@agentclientprotocol/sdk";
import { isAbsolute } from "node:path";
import * as z from "zod/mini";
import { printable } from "../terminal/printable.ts";
import type { DialogRequest, ToolEvent } from "../protocol/agent_messages.ts";
import { fenced } from "./content.ts";
import type { Question } from "./editor.ts";

const MAX_TITLE_LENGTH = 120;

/** Whole names only: some editors approve a call by its kind, so no kind is guessed. */
const KINDS: readonly (readonly [ToolKind, RegExp])[] = [
  ["execute", /^(bash|shell|shell_command|exec_command|run_shell_command)$/i],
  ["read", /^(read|read_file|view)$/i],
  ["edit", /^(edit|write|write_file|create|replace|apply_patch)$/i],
  ["search", /^(grep|grep_search|glob)$/i],
  ["fetch", /^web_?fetch$/i],
];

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
    kind: KINDS.find(([, names]) => names.test(name))?.[0] ?? "other",
    locations: path && isAbsolute(path) ? [{ path }] : undefined,
    rawInput: input,
  };
}

/** The permission request for `dialog`, which is about `call` if that is known. */
export function questionOf(dialog: DialogRequest, call?: ToolCall): Question {
  const subject = call ?? { toolCallId: dialog.request, title: dialog.question, kind: "other" };
  return {
    toolCall: { ...subject, status: "pending", content: verbatim(dialog.text) },
    // ACP has no neutral kind. As a rejection, such an option could be an editor's way to deny.
    options: dialog.options.map(({ id, label, kind }) => (
      { optionId: id, name: label, kind: kind === "other" ? "allow_once" : kind }
    )),
    _meta: { relaykit: { source: "screen", kind: dialog.kind, turn: dialog.turn } },
  };
}
