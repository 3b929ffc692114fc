/** The one wording of a request: on a line, in full, and once it has been answered. */
import { describeActor } from "../protocol/actor.ts";
import type { DialogRequest, Option } from "../protocol/agent_messages.ts";
import type { ToolPart, TurnRequest } from "./record.ts";

/** A summary shares a row of a table, or a notification, with other things. */
const MAX_SUMMARY_LENGTH = 200;

type Asked = Omit<DialogRequest, "type" | "kind">;

/** `text` on one line, cut to `length`. */
export function oneLine(text: string, length: number = MAX_SUMMARY_LENGTH): string {
  const line = text.trim().slice(0, 8 * length).replace(/\s+/g, " ");
  return line.length > length ? `${line.slice(0, length).toWellFormed()}…` : line;
}

/** The shell command of a tool call, if it is one. Logs of earlier releases have only its input. */
export function shellCommandOf(call: Pick<ToolPart, "command" | "input">): string | undefined {
  const { command, cmd } = (call.input ?? {}) as Record<string, unknown>;
  const given = call.command ?? command ?? cmd;
  return Array.isArray(given) ? given.join(" ") : typeof given === "string" ? given : undefined;
}

/** What `request` is about, on one line. `call` is the tool call that it asks about. */
export function summaryOf(request: Asked, call?: ToolPart): string {
  const ofCall = call?.command === undefined ? undefined : `run: ${call.command}`;
  return oneLine(request.summary ?? ofCall ?? request.question);
}

/** All that a person must read before answering. */
export function requestText({ text, question }: Asked): string {
  return text.replace(/\s+/g, " ").includes(question) ? text : `${text}\n\n${question}`;
}

/** An option as a line of a list. */
export function describeOption({ id, label, kind, takesText }: Option): string {
  const remarks = [kind.endsWith("_always") && "lasts", takesText && "takes text"].filter(Boolean);
  return `${id}. ${label}${remarks.length > 0 ? `  [${remarks.join(", ")}]` : ""}`;
}

/** What a person must know about `request` beside its text. */
export function caveatsOf({ truncated, source, multiple, unmatched }: Asked): string[] {
  const caveats = [];
  if (truncated) caveats.push("This is cut short: attach to see all of it.");
  else if (source === "screen") {
    caveats.push("This is read from the screen, which may not show all of it.");
  }
  if (multiple) caveats.push("Several may be chosen, as 1,3.");
  if (unmatched) caveats.push(`No rule allows it: ${unmatched}.`);
  return caveats;
}

/** What came of `request`, and who chose. */
export function describeVerdict({ verdict, by, choice }: TurnRequest): string {
  if (!verdict) return "waits for an answer";
  const word = verdict === "unknown" ? "answered" : verdict;
  if (!by) return verdict === "unknown" ? "closed unanswered" : word;
  const how = choice === undefined ? " at the terminal" : `: "${choice}"`;
  return `${word} by ${describeActor(by)}${how}`;
}
