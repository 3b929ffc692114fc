/** What the turns of a flow step add up to: its own, and those that people and messages add. */
import type { AgentEvent } from "../protocol/agent_messages.ts";
import type { TurnEnd } from "../protocol/turn_end.ts";

/** The most of the step's replies that is kept. An outcome must stay a small file. */
const MAX_REPLY_CHARS = 8 << 20;

export class StepTurns {
  /** Whether a person at the terminal has prompted, interrupted or refused the agent. */
  steered = false;
  /** Whether the agent was interrupted, and has not been told what to do instead. */
  awaitsCorrection = false;

  readonly #own: string;
  /** The turns that have begun and not ended, each with who prompted it. */
  readonly #open = new Map<string, "caller" | "person" | "agent">();
  /** The finished turns so far, as one. */
  #finished: TurnEnd | undefined;
  /** A turn that did not finish, and that nobody has made up for. */
  #setback: TurnEnd | undefined;
  /** Messages that were sent before the setback, and so are no answer to it. */
  #earlierMessages = 0;

  /** `own` is the id of the turn that the step was started for. */
  constructor(own: string) {
    this.#own = own;
  }

  /** How the step would end now. Absent until its own turn has ended, and during any turn. */
  get result(): TurnEnd | undefined {
    return this.#open.size > 0 ? undefined : this.#setback ?? this.#finished;
  }

  /** Takes in one event. `queued` is how many messages wait in the inbox. */
  follow(event: AgentEvent, queued: number): void {
    if (event.type === "prompt") {
      this.#open.set(event.turn, event.continues === undefined ? event.by : "caller");
      this.steered ||= event.by === "person";
    } else if (event.type === "end") {
      const by = this.#open.get(event.turn);
      this.#open.delete(event.turn);
      const hasBegun = event.turn === this.#own || (this.#finished ?? this.#setback) !== undefined;
      if (!hasBegun) return;
      if (event.result === "finished") this.#finish(event, by);
      else this.#setBack(event, queued);
    }
  }

  #setBack(end: TurnEnd, queued: number): void {
    this.#setback = end;
    this.awaitsCorrection = end.result === "cancelled" && end.cancelledBy !== "denial";
    this.steered ||= end.cancelledBy === "person" || end.cancelledBy === "denial";
    // Someone who queues a message and then interrupts means that message as the correction.
    this.#earlierMessages = this.awaitsCorrection ? 0 : queued;
  }

  #finish(end: TurnEnd, by: string | undefined): void {
    this.#finished = this.#finished ? joined(this.#finished, end) : end;
    if (by === "caller" && this.#earlierMessages-- > 0) return;
    // One of the CLI's own commands, or a report from the background, corrects nothing.
    if (by === "agent" || end.reply.trim() === "") return;
    this.#setback = undefined;
    this.awaitsCorrection = false;
  }
}

/** Two turns as one, whose reply is every message of both. */
function joined(first: TurnEnd, second: TurnEnd): TurnEnd {
  if (second.reply === "") return first;
  if (first.reply === "") return second;
  const whole = `${first.reply}\n\n${second.reply}`;
  const reply = whole.slice(-MAX_REPLY_CHARS).toWellFormed();
  const lastMessageLength = second.reply.length - (second.lastMessageAt ?? 0);
  return {
    ...second,
    reply,
    lastMessageAt: Math.max(0, reply.length - lastMessageLength),
    source: first.source === "exact" ? second.source : "screen",
    truncated: first.truncated || second.truncated || whole.length > reply.length || undefined,
  };
}
