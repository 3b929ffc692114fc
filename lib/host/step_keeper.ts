/**
 * Decides when a flow step's agent is done. That is the end of its turn, unless a person is steering
 * it or a message waits. The host decides, because the step must also end when its runner is dead.
 */
import type { AgentEvent, AgentStatus } from "../protocol/agent_messages.ts";
import type { TurnEnd } from "../protocol/turn_end.ts";
import { setClosing } from "../store/closing.ts";
import type { HostContext } from "./context.ts";
import { StepTurns } from "./step_turns.ts";

const RECHECK_MS = 100;
/** A CLI keeps what was typed during a turn, and starts on it within this long of the turn's end. */
const SETTLE_MS = 1500;

/** Why a step stays open although its agent is at rest, in words for each of its readers. */
const HOLDS = {
  correction: {
    brief: "interrupted: type a correction",
    text: "it was interrupted; give it a correction, or stop the step",
  },
  driver: {
    brief: "detach to end the step",
    text: "the step ends when its driver detaches",
  },
  inbox: {
    brief: "a message waits",
    text: "a message in its inbox is undelivered; see 'relaykit inbox'",
  },
} as const;
type Hold = keyof typeof HOLDS;

export class StepKeeper implements Disposable {
  readonly #context: HostContext;
  readonly #finish: (end: TurnEnd) => void;
  readonly #turns: StepTurns;
  #status: AgentStatus | undefined;
  #hold: Hold | undefined;
  #lastEndAt = 0;
  #timer: ReturnType<typeof setInterval> | undefined;
  #over = false;

  constructor(context: HostContext, finish: (end: TurnEnd) => void) {
    this.#context = context;
    this.#finish = finish;
    this.#turns = new StepTurns(context.identity.id);
    setClosing(context.spec.dir, false);
  }

  /** For a driver's status line: why the step is still open, if that is not plain to see. */
  get held(): string | undefined {
    return this.#hold && HOLDS[this.#hold].brief;
  }

  /** The step's result, if only a driver keeps it open. It stands if the agent exits or times out. */
  get finishedWork(): TurnEnd | undefined {
    const { result } = this.#turns;
    const { pending, uncertain } = this.#context.delivery.status;
    return result?.result === "finished" && pending + uncertain === 0 ? result : undefined;
  }

  /** Takes in one of the agent's events, and gives it as it is to be reported. */
  follow(event: AgentEvent): AgentEvent {
    if (event.type === "status") return this.#withHold(this.#status = event);
    if (event.type === "end" && event.interrupted) this[Symbol.dispose]();
    // What waits behind a failed turn is held back, so it cannot be taken for a correction.
    const letsQueueOn = event.type === "end" && event.result !== "failed";
    const queued = letsQueueOn ? this.#context.delivery.recount().queued : 0;
    this.#turns.follow(event, queued);
    if (event.type === "prompt") this.#setHold(undefined);
    if (event.type === "end" && !this.#over) {
      this.#lastEndAt = performance.now();
      this.#timer ??= setInterval(() => this.#check(), RECHECK_MS);
      queueMicrotask(() => this.#check());
    }
    return event;
  }

  [Symbol.dispose](): void {
    this.#over = true;
    clearInterval(this.#timer);
  }

  #check(): void {
    const { spec: { dir }, delivery, drivers, keyboard } = this.#context;
    const { result, awaitsCorrection, steered } = this.#turns;
    if (this.#over || !result) return;
    if (delivery.summary.failed?.goesOnAt !== undefined) return this.#setHold(undefined);
    const { pending, behindFailure = 0, uncertain, hold } = delivery.status;
    const drafting = keyboard.drafting || this.#status?.draft === true;
    if (pending > behindFailure) return this.#setHold(hold || drafting ? "inbox" : undefined);
    if (awaitsCorrection) return this.#setHold("correction");
    if (uncertain > 0) return this.#setHold("inbox");
    if (drivers.present && (steered || drafting)) return this.#setHold("driver");
    const lastSignAt = Math.max(this.#lastEndAt, keyboard.typedAt);
    if (keyboard.typedAt > -Infinity && performance.now() - lastSignAt < SETTLE_MS) return;

    // A sender queues and then looks for this flag, so one of the two sees the other.
    setClosing(dir, true);
    if (delivery.recount().queued > 0) return setClosing(dir, false);
    this[Symbol.dispose]();
    this.#setHold(undefined);
    this.#finish(result);
  }

  #setHold(hold: Hold | undefined): void {
    this.#hold = hold;
    if (this.#status) this.#context.reporter?.event(this.#withHold(this.#status));
    this.#context.clients.statusChanged();
  }

  /** A hold needs someone's attention, unless someone is there already. */
  #withHold(status: AgentStatus): AgentStatus {
    if (!this.#hold || status.state !== "idle") return status;
    const { text } = HOLDS[this.#hold];
    if (this.#context.drivers.present) return { ...status, waiting: text };
    return { ...status, state: "attention", need: "unknown", reason: text };
  }
}
