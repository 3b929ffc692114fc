/**
 * Follows Qwen Code's turns. Its stream tells them at once, but has prompts that a hook rejects and
 * text that a retry drops, writes an error as if the model had said it, and ends a cancelled answer
 * as any other. So a turn starts and finishes only when the transcript agrees.
 */
import { providerMessage, REPORT_GRACE_MS, type Signal } from "../../evidence/evidence.ts";
import { squash } from "../../screen/reply_text.ts";
import type { Response } from "./api_log.ts";
import type { StreamEvent } from "./stream.ts";
import { SubagentCalls } from "./subagents.ts";
import type { Entry } from "./transcript.ts";

/** How Qwen Code's own report of an error starts. It comes as one piece of text. */
const ERROR = /^(\[API Error: |Qwen OAuth (quota exceeded|free tier))/;
/** How long the transcript gets to show that such words were the model's after all. */
const ERROR_GRACE_MS = 300;

/** How long the transcript may trail the stream. It waits for the disk after each line. */
const TRANSCRIPT_GRACE_MS = 30_000;

const SHELL_TOOL = "run_shell_command";

type Answer = Extract<Entry, { type: "answer" }> & Pick<Response, "stopReason">;
type Prompt = Extract<Entry, { type: "prompt" }>;

/** What the model does with one prompt, be that a person's or a subagent's report. */
class Exchange {
  readonly answers: Answer[] = [];
  /** The message that is being streamed. */
  message = { id: crypto.randomUUID(), text: "" };
  /** The last piece of text, held back because it looks like an error. */
  error = "";
  isCalling = false;
  /** The calls of the shell, whose ends the transcript tells. */
  readonly commands = new Set<string>();
  /** The text that the stream ended with, while it has nothing open and no call to make. */
  lastWords: string | undefined;

  get isFinished(): boolean {
    const answer = this.answers.at(-1);
    if (!answer || answer.hasCalls || this.lastWords === undefined) return false;
    const text = squash(answer.text);
    return this.error === ""
      ? squash(this.lastWords).includes(text) && (text !== "" || this.lastWords.trim() === "")
      : text.endsWith(squash(this.error));
  }

  /**
   * The model's messages. Qwen Code drops an answer that has hit the limit of tokens, and asks again
   * with a higher one. If that is hit too, it keeps the answer and asks for the rest. It also drops
   * one whose stream ended early, which lacks the usage that the next one has.
   */
  get texts(): string[] {
    const isCut = (at: number): boolean => this.answers[at]?.stopReason === "max_tokens";
    const isDropped = (at: number): boolean => {
      const [answer, next] = this.answers.slice(at, at + 2);
      if (!next) return false;
      const endedEarly = !answer.hasCalls && !answer.tokens && !!next.tokens;
      return endedEarly || (isCut(at) && !isCut(at - 1));
    };
    return this.answers.filter(({ text }, at) => text !== "" && !isDropped(at))
      .map(({ text }) => text);
  }
}

export class QwenTurns {
  #exchange = new Exchange();
  /** The turn's messages from before the last report of a subagent. */
  #earlier: string[] = [];
  #subagents = new SubagentCalls();
  /** The calls whose subagents are at work in the background. */
  readonly #unreported = new Set<string>();
  #hasGoal = false;
  /** The last response that the provider ended early. */
  #cutShort: Response | undefined;
  /** A prompt that only one of the two files has shown yet, and what has followed it there. */
  #submitted: { text: string; events: StreamEvent[] } | undefined;
  #taken: { prompt: Prompt; entries: Entry[] } | undefined;

  *takeEvent(event: StreamEvent): Generator<Signal> {
    if (event.type === "submitted") {
      this.#submitted = { text: event.text, events: [] };
      yield* this.#beginIfAgreed();
    } else if (this.#submitted) this.#submitted.events.push(event);
    else yield* this.#onEvent(event);
  }

  *takeEntry(entry: Entry): Generator<Signal> {
    if (entry.type === "prompt") {
      this.#taken = { prompt: entry, entries: [] };
      yield* this.#beginIfAgreed();
    } else if (this.#taken) this.#taken.entries.push(entry);
    else yield* this.#onEntry(entry);
  }

  *takeResponse(response: Response): Generator<Signal> {
    if (response.stopReason) this.#cutShort = response;
    yield* this.#subagents.started(response.calls);
  }

  turnEnded(): void {
    this.#exchange = new Exchange();
    this.#earlier = [];
    this.#subagents = new SubagentCalls();
    this.#unreported.clear();
    this.#hasGoal = false;
  }

  *#beginIfAgreed(): Generator<Signal> {
    const [submitted, taken] = [this.#submitted, this.#taken];
    if (!submitted || !taken || !submitted.text.startsWith(taken.prompt.text)) return;
    this.#submitted = this.#taken = undefined;
    const { text, session: conversation, automatic } = taken.prompt;
    const joins = this.#exchange.isFinished && (automatic || this.#unreported.size > 0);
    if (joins) this.#earlier.push(...this.#exchange.texts);
    else this.turnEnded();
    this.#exchange = new Exchange();
    for (const id of this.#unreported) {
      if (automatic && text.includes(id)) this.#unreported.delete(id);
    }
    yield { type: "prompt", text, conversation, automatic };
    for (const event of submitted.events) yield* this.#onEvent(event);
    for (const entry of taken.entries) yield* this.#onEntry(entry);
  }

  *#onEvent(event: StreamEvent): Generator<Signal> {
    const exchange = this.#exchange;
    switch (event.type) {
      case "opened":
        exchange.message = { id: crypto.randomUUID(), text: "" };
        exchange.isCalling = false;
        exchange.lastWords = undefined;
        return;
      case "goal":
        this.#hasGoal = true;
        return yield { type: "delegated" };
      case "paused":
        exchange.message.id = crypto.randomUUID();
        return;
      case "text":
        return yield* this.#onText(event.text);
      case "thought":
        return yield { type: "thought", text: event.text };
      case "tool":
        exchange.isCalling ||= event.status === "started";
        this.#subagents.noteOwn(event);
        if (event.name === SHELL_TOOL) exchange.commands.add(event.id);
        else if (exchange.commands.has(event.id)) return;
        return yield event;
      case "closed":
        if (this.#hasGoal) yield { type: "delegated" };
        if (exchange.isCalling) return;
        exchange.lastWords = exchange.message.text;
        return yield* this.#stopIfOver();
    }
  }

  *#onText(piece: string): Generator<Signal> {
    const exchange = this.#exchange;
    const isError = ERROR.test(piece);
    const text = exchange.error + (isError ? "" : piece);
    exchange.error = isError ? piece : "";
    exchange.message.text += text;
    yield { type: "text", message: exchange.message.id, text };
  }

  *#onEntry(entry: Entry): Generator<Signal> {
    if (entry.type === "tokens") yield entry;
    if (entry.type === "result" && this.#exchange.commands.has(entry.call.id)) yield entry.call;
    if (entry.type === "background") this.#unreported.add(entry.id);
    if (entry.type === "called") yield* this.#subagents.ended(entry);
    if (entry.type === "goalOver" && this.#hasGoal) {
      this.#hasGoal = false;
      // A goal may end with a call, after which the model is not asked again.
      yield { type: "stop", graceMs: REPORT_GRACE_MS, mayBeCancel: true };
    }
    if (entry.type !== "answer") return;
    const { text, model, tokens, contextSize } = entry;
    const stopReason = this.#cutShort?.text === text ? this.#cutShort.stopReason : undefined;
    this.#exchange.answers.push({ ...entry, stopReason });
    yield { type: "answer", model, tokens, contextSize, stopReason };
    yield* this.#stopIfOver();
  }

  *#stopIfOver(): Generator<Signal> {
    const { isFinished, lastWords, error, texts, answers } = this.#exchange;
    // The transcript has a cancelled answer too, but without the usage that comes at a stream's end.
    const mayBeCancel = answers.at(-1)?.tokens === undefined;
    if (!isFinished && lastWords && error === "" && !this.#hasGoal) {
      return yield { type: "stop", graceMs: TRANSCRIPT_GRACE_MS, brokenOff: true };
    }
    if (!isFinished && (lastWords === undefined || error === "")) return;
    yield { type: "messages", texts: [...this.#earlier, ...texts] };
    if (!isFinished) yield { type: "stop", graceMs: ERROR_GRACE_MS, error: providerMessage(error) };
    else if (this.#unreported.size > 0 || this.#hasGoal) yield { type: "delegated" };
    else yield { type: "stop", graceMs: 0, mayBeCancel };
  }
}
