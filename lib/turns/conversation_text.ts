/** A log as a conversation for a person: whole turns from the past, then each event as it comes. */
import type { SessionEvent } from "../protocol/events.ts";
import { printableLines } from "../terminal/printable.ts";
import { type Touched, TurnFold } from "./fold.ts";
import type { TurnRecord } from "./record.ts";
import { describeVerdict } from "./request_text.ts";
import {
  closingLines,
  describeCall,
  describeUndo,
  headingLines,
  planLines,
  remark,
  turnLines,
} from "./turn_text.ts";

export class ConversationText {
  /** Whether there has been nothing to show. */
  empty = true;
  readonly #fold = new TurnFold();
  /** The turn in the middle of which the reading began. Its prompt is not known. */
  #headless: TurnRecord | undefined;
  #isLive = false;
  #atLineStart = true;

  /** The text that `event` adds. Until `goLive`, a turn's text comes at its end. */
  add(event: SessionEvent): string {
    if (this.#fold.count === 0 && event.type !== "prompt") this.#joinTurn(event);
    const said = event.type === "end" ? this.#fold.turn(event.turn)?.reply ?? "" : "";
    const touched = this.#fold.add(event);
    if (event.type === "undo") return this.#lines([remark(describeUndo(event))]);
    if (this.#isLive || !touched.turn) return this.#show(event, touched, said);
    return event.type === "end" ? this.#whole(touched.turn) : "";
  }

  /** The turns in progress as they stand. From here on, every event is shown at once. */
  goLive(): string {
    if (this.#isLive) return "";
    this.#isLive = true;
    return this.#fold.open.map((turn) => this.#whole(turn)).join("");
  }

  finish(): string {
    return this.goLive() + this.#lines([]);
  }

  #joinTurn(event: SessionEvent): void {
    const turn = "turn" in event ? event.turn : undefined;
    if (turn === undefined || event.type === "checkpoint") return;
    const { seq, at, from } = event;
    const prompt = { type: "prompt", turn, text: "", by: "caller", seq, at, from } as const;
    this.#headless = this.#fold.add(prompt).turn;
  }

  #whole(turn: TurnRecord): string {
    const lines = turnLines(turn);
    if (turn === this.#headless) return this.#lines(lines.slice(headingLines(turn).length));
    const last = turn.parts.at(-1);
    const text = this.#lines(this.empty ? lines : ["", ...lines]);
    const isInMidLine = !turn.result && last?.type === "text" && !last.text.endsWith("\n") &&
      turn.requests.at(-1)?.position !== turn.parts.length;
    this.#atLineStart = !isInMidLine;
    return isInMidLine ? text.slice(0, -1) : text;
  }

  /** `said` is the reply as it stood before an `end`. */
  #show(event: SessionEvent, { turn, part, request }: Touched, said: string): string {
    if (request) {
      const text = event.type === "request" ? `asks: ${request.summary}` : describeVerdict(request);
      return this.#lines([remark(text)]);
    }
    if (event.type === "notice") return this.#lines([remark(event.text)]);
    if (!turn) return "";
    if (part?.type === "plan") return this.#lines(planLines(part.entries));
    if (part?.type === "tool" && part.status !== "completed") {
      const failed = part.status === "failed" ? " (failed)" : "";
      return this.#lines([remark(describeCall(part) + failed)]);
    }
    switch (event.type) {
      case "prompt":
        return this.#lines([...this.empty ? [] : [""], ...headingLines(turn)]);
      case "text":
        return this.#say(event.text);
      case "retract":
        return this.#lines([remark("the agent dropped that last text")]);
      case "end": {
        const rest = turn.reply.startsWith(said)
          ? turn.reply.slice(said.length)
          : `\n${turn.reply}`;
        return this.#say(rest) + this.#lines(closingLines(turn));
      }
      default:
        return "";
    }
  }

  #say(text: string): string {
    if (text === "") return "";
    this.empty = false;
    this.#atLineStart = text.endsWith("\n");
    return printableLines(text);
  }

  /** Ends the line in progress, and adds whole ones. */
  #lines(lines: readonly string[]): string {
    const start = this.#atLineStart ? "" : "\n";
    this.empty &&= lines.length === 0;
    this.#atLineStart = true;
    return start + lines.map((line) => `${line}\n`).join("");
  }
}
