/** A session's events as a conversation for a person to read. Nothing in it can steer a terminal. */
import type { PlanEntry, ToolEvent } from "../protocol/agent_messages.ts";
import {
  describeActor,
  type EventOf,
  type SessionEvent,
  withoutRetracted,
} from "../protocol/events.ts";
import { printable, printableLines } from "../terminal/printable.ts";

const TOOL_LINE_LENGTH = 200;

export class ConversationText {
  /** Whether there has been nothing to show. */
  empty = true;
  readonly #held: SessionEvent[] = [];
  /** As much of the reply in progress as has been shown. */
  #said = "";
  #request: EventOf<"request"> | undefined;
  #atLineStart = true;

  /** The text that `event` adds. Unless it is wanted `now`, a turn's text comes at its end. */
  add(event: SessionEvent, now: boolean): string {
    this.#held.push(event);
    return now || event.type === "end" ? this.#release() : "";
  }

  finish(): string {
    return this.#release() + this.#endLine();
  }

  #release(): string {
    return withoutRetracted(this.#held.splice(0), this.#said.length)
      .map((event) => this.#show(event)).join("");
  }

  #show(event: SessionEvent): string {
    switch (event.type) {
      case "prompt": {
        const gap = this.empty ? "" : "\n";
        const quoted = printableLines(event.text).replace(/^/gm, "> ");
        const heading = printable(`--- ${timeOf(event.at)}, from ${describeActor(event.from)}`);
        this.#said = "";
        return this.#lines(`${gap}${heading}\n${quoted}`);
      }
      case "text":
        // Text from the screen may still change, and the turn's end has it whole.
        return event.source === "exact" ? this.#say(event.text) : "";
      case "retract":
        this.#said = this.#said.slice(0, event.keep);
        return this.#note("the agent dropped that last text");
      case "tool":
        if (event.status === "completed") return "";
        return this.#note(event.status === "failed" ? `${event.name} failed` : describeTool(event));
      case "request":
        this.#request = event;
        return this.#note(`asks: ${event.question}`);
      case "resolved":
        return this.#note(describeAnswer(this.#request, event));
      case "plan":
        return this.#lines(event.entries.map(describePlanEntry).join("\n") || "[no plan]");
      case "notice":
        return this.#note(event.text);
      case "end":
        return this.#end(event);
      default:
        return "";
    }
  }

  #end({ reply, result, error, truncated, from }: EventOf<"end">): string {
    const rest = reply.startsWith(this.#said) ? reply.slice(this.#said.length) : "";
    let text = this.#say(rest);
    if (truncated) text += this.#note("part of the reply is missing");
    if (result === "failed") text += this.#note(`failed: ${error}`);
    if (result === "cancelled") {
      text += this.#note(
        from.kind === "self" ? "cancelled" : `cancelled by ${describeActor(from)}`,
      );
    }
    return text + this.#endLine();
  }

  #say(text: string): string {
    this.#said += text;
    if (text === "") return "";
    this.empty = false;
    this.#atLineStart = text.endsWith("\n");
    return printableLines(text);
  }

  #note(text: string): string {
    return this.#lines(`[${printable(text)}]`);
  }

  #lines(text: string): string {
    this.empty = false;
    return `${this.#endLine()}${text}\n`;
  }

  #endLine(): string {
    const end = this.#atLineStart ? "" : "\n";
    this.#atLineStart = true;
    return end;
  }
}

/** The local date and time, to the second. */
export function timeOf(ms: number): string {
  const local = new Date(ms - new Date(ms).getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 19).replace("T", " ");
}

/** The shell command of a tool call, if it is one. The CLIs name that field in these ways. */
export function shellCommandOf({ input }: ToolEvent): string | undefined {
  const { command, cmd } = (input ?? {}) as Record<string, unknown>;
  const given = command ?? cmd;
  return Array.isArray(given) ? given.join(" ") : typeof given === "string" ? given : undefined;
}

function describePlanEntry({ text, status }: PlanEntry): string {
  const mark = { pending: " ", in_progress: ">", completed: "x" }[status];
  return `[${mark}] ${printable(text)}`;
}

function describeTool(event: ToolEvent): string {
  const line = `${event.name}: ${
    event.title ?? shellCommandOf(event) ?? JSON.stringify(event.input ?? {})
  }`;
  return line.length > TOOL_LINE_LENGTH
    ? `${line.slice(0, TOOL_LINE_LENGTH).toWellFormed()}…`
    : line;
}

/** Says what became of `request`, and who chose. */
export function describeAnswer(
  request: EventOf<"request"> | undefined,
  { option, from }: EventOf<"resolved">,
): string {
  if (option === undefined) {
    return from.kind === "person" ? "answered by a person at the terminal" : "closed unanswered";
  }
  const labels = option.split(",")
    .map((id) => request?.options.find((offered) => offered.id === id)?.label ?? id);
  return `answered "${labels.join(", ")}" by ${describeActor(from)}`;
}
