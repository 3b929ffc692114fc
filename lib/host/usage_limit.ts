/** Waits out a provider's usage limit. At its end the cut task goes on, once, and then the queue. */
import type { AgentStatus } from "../protocol/agent_messages.ts";
import type { FailedTurn } from "../store/inbox_failures.ts";
import type { TurnRecord } from "../turns/record.ts";
import type { Delivery } from "./delivery.ts";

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

  /** `recent` gives the last few turns, oldest first. */
  constructor(private readonly delivery: Delivery, private readonly recent: () => TurnRecord[]) {}

  /** What to hold, and until when, if `turn` has failed at a limit that is to be waited out. */
  waitFor(turn: TurnRecord): FailedTurn | undefined {
    const { id, prompt, limit, from, parts, error = "a usage limit is reached" } = turn;
    // These follow their own turn, and have been told that it failed.
    if (!limit || ["editor", "flow", "agent"].includes(from.kind)) return undefined;
    const earlier = this.recent().slice(0, -1);
    const tries = earlier.length - 1 - earlier.findLastIndex((each) => !each.limit);
    const isKnown = limit.resetAt !== undefined && (limit.resetAt > Date.now() || tries === 0);
    if (!isKnown && tries >= MAX_TRIES) return undefined;
    const goesOnAt = isKnown ? limit.resetAt! + MARGIN_MS : Date.now() + FIRST_WAIT_MS * 2 ** tries;
    if (limit.waits) this.#leftToCli ??= id;
    const hasWorked = parts.some(({ type }) => type === "tool") && !prompt.startsWith(GO_ON);
    return {
      id,
      error,
      goesOnAt: Math.ceil(goesOnAt),
      prompt: hasWorked ? GO_ON + prompt : prompt,
    };
  }

  /** A turn has begun. If the CLI has taken the cut one up, that must not be sent again. */
  turnBegan({ by }: TurnRecord): void {
    const id = this.#leftToCli;
    const { goesOnAt = Infinity } = this.delivery.summary.failed ?? {};
    if (id === undefined || by !== "agent" || Date.now() < goesOnAt - 2 * MARGIN_MS) return;
    this.#leftToCli = undefined;
    this.delivery.write((inbox) => {
      inbox.failures.drop(id);
      inbox.endLimit();
    });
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
}
