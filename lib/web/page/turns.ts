/** Folds a session's events into what the page shows of each turn. */
import { type EventOf, type SessionEvent, withoutRetracted } from "../../protocol/events.ts";

/** A prompt and its events; or what happened outside any turn. */
export interface Turn {
  /** The `seq` of its first event. */
  readonly key: number;
  /** From 1, as `diff` counts. */
  readonly number?: number;
  readonly events: SessionEvent[];
}

export type Part =
  | { type: "text"; text: string; isExact: boolean }
  | EventOf<"prompt" | "tool" | "thought" | "plan" | "notice" | "end">
  | { type: "answer"; question: string; choice?: string; from: SessionEvent["from"] };

export class Transcript {
  readonly turns: Turn[] = [];
  readonly #byId = new Map<string, Turn>();
  #count = 0;
  /** The turn that has the latest request, and so its answer. */
  #asking: Turn | undefined;

  add(event: SessionEvent): void {
    if (event.type === "prompt") {
      this.#byId.set(event.turn, this.#begin(event, ++this.#count));
    } else if (event.type === "resolved") this.#asking?.events.push(event);
    else if (event.type !== "status" && event.type !== "turn") {
      const turn = "turn" in event && event.turn ? this.#byId.get(event.turn) : undefined;
      turn?.events.push(event);
      if (event.type === "request") this.#asking = turn ?? this.#begin(event);
      if (event.type === "notice") this.#begin(event);
    }
  }

  #begin(event: SessionEvent, number?: number): Turn {
    const turn = { key: event.seq, number, events: [event] };
    this.turns.push(turn);
    return turn;
  }
}

export function partsOf({ events }: Turn): Part[] {
  const parts: Part[] = [];
  const tools = new Map<string, EventOf<"tool">>();
  const end = events.find((event) => event.type === "end");
  // What was read from the screen on the way may differ from the reply, which has the last word.
  const replyIsWhole = end !== undefined &&
    (end.source === "screen" || !events.some((event) => event.type === "text"));
  const plan = events.findLast((event) => event.type === "plan");
  let request: EventOf<"request"> | undefined;

  for (const event of withoutRetracted(events)) {
    const last = parts.at(-1);
    if (event.type === "text" && !replyIsWhole) {
      if (last?.type === "text") last.text += event.text;
      else parts.push({ type: "text", text: event.text, isExact: event.source === "exact" });
    } else if (event.type === "tool") {
      const call = tools.get(event.id);
      if (call) Object.assign(call, event);
      else parts.push(tools.set(event.id, { ...event }).get(event.id)!);
    } else if (event.type === "thought") {
      if (last?.type === "thought") last.text += event.text;
      else parts.push({ ...event });
    } else if (event.type === "plan") {
      if (event === plan) parts.push(event);
    } else if (event.type === "request") request = event;
    else if (event.type === "resolved" && request && event.from.kind !== "self") {
      const chosen = event.option?.split(",");
      const labels = request.options.filter(({ id }) => chosen?.includes(id)).map((o) => o.label);
      const choice = chosen && labels.join(", ");
      parts.push({ type: "answer", question: request.question, choice, from: event.from });
    } else if (event.type === "end") {
      const isExact = event.source === "exact";
      if (replyIsWhole && event.reply) parts.push({ type: "text", text: event.reply, isExact });
      parts.push(event);
    } else if (event.type === "prompt" || event.type === "notice") parts.push(event);
  }
  return parts;
}
