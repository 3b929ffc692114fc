/** Waits out a provider's usage limit. At its end the cut task goes on, once, and then the queue. */
import type { AgentEvent, AgentStatus } from "../protocol/agent_messages.ts";
import type { TurnEnd } from "../protocol/turn_end.ts";
import type { Inbox } from "../store/inbox.ts";
import type { FailedTurn } from "../store/inbox_failures.ts";
import type { TurnRecord } from "../turns/record.ts";
import type { Delivery } from "./delivery.ts";
import type { Reporter } from "./reporter.ts";

const GO_ON =
  "A usage limit interrupted this request. Check what is already done, then finish it:\n\n";
/** With no known reset, the waits double from this. Seven tries span two hours. */
const FIRST_WAIT_MS = 60_000;
const MAX_TRIES = 7;
/** The provider's clock and ours differ a little. */
const MARGIN_MS = 2000;
/** Claude Code goes on about a minute after the reset. If it has not by now, it will not. */
const CLI_GRACE_MS = 300_000;

export class UsageLimit {
  /** The turn that the CLI has said it will take up by itself. */
  #leftToCli: string | undefined;

  constructor(private readonly delivery: Delivery, private readonly reporter?: Reporter) {}

  /** One of the driver's events, with what a limit means for it. Followers go by that. */
  see(event: AgentEvent): AgentEvent {
    if (event.type === "end" && event.limit) return { ...event, goesOnAt: this.#nextTry(event) };
    if (event.type !== "prompt" || event.by !== "agent") return event;
    const { goesOnAt = Infinity } = this.delivery.summary.failed ?? {};
    return Date.now() < goesOnAt - 2 * MARGIN_MS ? event : { ...event, continues: this.#leftToCli };
  }

  /** What to hold, and until when, if `turn` has failed at a limit that is to be waited out. */
  waitFor(turn: TurnRecord): FailedTurn | undefined {
    const { id, prompt, limit, goesOnAt, parts, error = "a usage limit is reached" } = turn;
    if (goesOnAt === undefined) return undefined;
    if (limit?.waits) this.#leftToCli ??= id;
    const hasWorked = parts.some(({ type }) => type === "tool") && !prompt.startsWith(GO_ON);
    return { id, error, goesOnAt, prompt: hasWorked ? GO_ON + prompt : prompt };
  }

  /** A turn has begun. If the CLI has taken the cut one up, that must not be sent again. */
  turnBegan({ continues }: TurnRecord): void {
    if (continues === undefined) return;
    this.#leftToCli = undefined;
    this.delivery.write((inbox) => {
      inbox.failures.drop(continues);
      inbox.endLimit();
    });
  }

  /** Logs each cut turn that `inbox` is no longer to try again, whoever has decided so. */
  inspect(inbox: Inbox): void {
    for (const { id, goesOnAt } of this.#recent) {
      if (goesOnAt === undefined || inbox.willDeliver(id)) continue;
      this.reporter?.event({ type: "given-up", turn: id }, { kind: "host" });
    }
  }

  /** Goes on if it is time. It asks the wall clock, since timers stand still while a laptop sleeps. */
  checkClock(): void {
    const { goesOnAt } = this.delivery.summary.failed ?? {};
    if (goesOnAt === undefined) this.#leftToCli = undefined;
    else if (Date.now() >= goesOnAt + (this.#leftToCli ? CLI_GRACE_MS : 0)) {
      this.delivery.write((inbox) => inbox.endLimit());
    }
  }

  /** Ends the wait for the turn `id`, if there is one. */
  cancel(id: string): void {
    const { failed } = this.delivery.summary;
    if (failed?.id === id) this.delivery.write((inbox) => inbox.failures.endWait());
  }

  /** `status`, shown as `limited` while this or the CLI itself waits. */
  complete(status: AgentStatus): AgentStatus {
    const { goesOnAt } = this.delivery.summary.failed ?? {};
    if (status.state === "failed" && goesOnAt !== undefined) {
      return { ...status, state: "limited", limit: { ...status.limit, resetAt: goesOnAt } };
    }
    return status.limit && status.state === "working" && status.turn
      ? { ...status, state: "limited" }
      : status;
  }

  /** The last few turns, oldest first. */
  get #recent(): TurnRecord[] {
    return this.reporter?.turns.recent ?? [];
  }

  /** When to try again the turn that is ending so, if at all. */
  #nextTry({ turn: id, limit: { resetAt } = {} }: TurnEnd): number | undefined {
    const turn = this.reporter?.turns.turn(id);
    // Whoever sits at an editor is told at once, and decides. So does whoever typed a command.
    if (!turn || turn.from.kind === "editor" || (turn.kind && turn.by === "person")) {
      return undefined;
    }
    const tries = this.reporter!.turns.limitsInARow;
    if (resetAt !== undefined && (resetAt > Date.now() || tries === 0)) {
      return Math.ceil(resetAt + MARGIN_MS);
    }
    return tries < MAX_TRIES ? Date.now() + FIRST_WAIT_MS * 2 ** tries : undefined;
  }
}
