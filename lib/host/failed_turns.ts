/**
 * Keeps queued work from running past a turn that did not finish. A failed turn holds back what was
 * waiting until a person decides. One that a crash cut short is taken up first, if the agent
 * remembers it, and otherwise counts as failed.
 */
import type { AgentStatus } from "../protocol/agent_messages.ts";
import type { Inbox } from "../store/inbox.ts";
import type { FailedTurn } from "../store/inbox_failures.ts";
import type { TurnRecord } from "../turns/record.ts";
import type { Delivery } from "./delivery.ts";
import type { UsageLimit } from "./usage_limit.ts";

const WAKE = "You were restarted in the middle of this request. Check what is already done, " +
  "then finish it:\n\n";
const WAKE_ID = "wake-";

/** How things stand when an agent or its host has died, and the agent is to be started again. */
export interface Crash {
  /** The latest turn that reached the agent. */
  readonly last: TurnRecord | undefined;
  /** The id of the message that the last host was typing when it went. */
  readonly halfTyped?: string;
  /** Whether the agent can have its conversation back. */
  readonly remembers: boolean;
  /** The user's own words for taking up a turn. */
  readonly wake: string | undefined;
}

/** Whoever types `!ls` or `/model` sees what comes of it, and nothing that is queued builds on it. */
function isPersonsCommand({ kind, by }: TurnRecord): boolean {
  return kind !== undefined && by === "person";
}

export class FailedTurns {
  /** Changes that the inbox was too busy to take. Until it has, nobody may see the agent at rest. */
  #unwritten = 0;

  /** `tell` hears of each failure that now waits for a person. */
  constructor(
    private readonly delivery: Delivery,
    private readonly usageLimit: UsageLimit,
    private readonly tell: (failure: FailedTurn) => void,
  ) {}

  /** The driver's `status`, with an agent that is at rest after a failure shown as such. */
  complete(status: AgentStatus): AgentStatus {
    if (status.state !== "idle") return status;
    if (this.#unwritten > 0) return { ...status, state: "working" };
    const { failed } = this.delivery.summary;
    return failed ? { ...status, state: "failed", reason: failed.error } : status;
  }

  turnEnded(turn: TurnRecord): void {
    if (isPersonsCommand(turn)) return;
    const { id, prompt, from, result, error, interrupted, submitted } = turn;
    // Whether a turn that a crash cut short can be taken up is for `afterCrash` to say.
    if (result === "failed" && !(interrupted && submitted)) {
      const failure = { id, prompt, error: error ?? "the agent gave no reason" };
      this.hold(this.usageLimit.waitFor(turn) ?? failure);
    }
    // Work that nobody asked for, such as a report from the background, makes up for nothing.
    const wasAskedFor = from.kind !== "self" && from.kind !== "host";
    if (result === "finished" && wasAskedFor && this.delivery.summary.failed) {
      this.#write((inbox) => inbox.failures.supersede());
    }
  }

  /** Keeps back what waits now, until a person decides or a usage limit ends. */
  hold(failure: FailedTurn): void {
    this.#write((inbox) => inbox.failures.add(failure));
    if (failure.goesOnAt === undefined) this.tell(failure);
  }

  /** Decides what comes first when the agent is started again. */
  afterCrash({ last, halfTyped, remembers, wake }: Crash): void {
    const cut = last?.interrupted && !isPersonsCommand(last) ? last : undefined;
    if (halfTyped !== undefined && halfTyped !== cut?.id) {
      this.hold({ id: halfTyped, error: "its host went away while it was being typed" });
    }
    if (!cut) return;
    const { id, prompt, number, error = "it was cut short" } = cut;
    // An agent that dies each time it takes a turn up would otherwise be woken for ever.
    const canTakeUp = remembers && !cut.kind && !id.startsWith(WAKE_ID);
    const message = { id: WAKE_ID + crypto.randomUUID(), text: wake ?? WAKE + prompt };
    this.#write((inbox) => {
      if (inbox.failures.isNoted(number)) return;
      if (canTakeUp) return inbox.takeUp(id, number, message);
      inbox.failures.add({ id, prompt, error, number });
      this.tell({ id, error });
    });
  }

  #write(change: (inbox: Inbox) => void): void {
    this.#unwritten++;
    this.delivery.write((inbox) => {
      change(inbox);
      this.#unwritten--;
    });
  }
}
