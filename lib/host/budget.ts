/** Starts no further turn once a conversation, with its workers, has spent its budget. */
import { messageOf } from "../failure.ts";
import type { AgentStatus } from "../protocol/agent_messages.ts";
import { describeCost, isSpent } from "../turns/cost.ts";

export interface BudgetOptions {
  readonly dataDir: string;
  readonly name: string;
  /** The status, and whether a message may be typed, may have changed. */
  changed(): void;
  warn(message: string): void;
}

export class Budget {
  #limit: string | undefined;
  /** Why no turn may start, if none may. */
  #spent: string | undefined;
  #counts = 0;
  #counting: Promise<void> = Promise.resolve();
  #hasWarned = false;

  constructor(private readonly options: BudgetOptions) {}

  /** Whether messages must wait: the budget is spent, or what the last turn cost is being added. */
  get isHolding(): boolean {
    return this.#counts > 0 || this.#spent !== undefined;
  }

  set(limit: string | undefined): Promise<void> {
    this.#limit = limit ?? this.#limit;
    return this.recount();
  }

  /** Works out what has been spent. Call it when a turn has ended, or has told of more tokens. */
  recount(): Promise<void> {
    if (this.#limit === undefined) return this.#counting;
    this.#counts++;
    return this.#counting = this.#counting.then(async () => {
      this.#spent = await this.#whySpent(this.#limit!)
        .catch((error) => `what it has spent cannot be counted: ${messageOf(error)}`);
      this.#counts--;
      this.options.changed();
    });
  }

  complete(status: AgentStatus): AgentStatus {
    if (status.state !== "idle" || !this.isHolding) return status;
    if (this.#counts > 0) return { ...status, state: "working" };
    return { ...status, state: "attention", need: "budget", reason: this.#spent };
  }

  async #whySpent(limit: string): Promise<string | undefined> {
    const { dataDir, name, warn } = this.options;
    const cost = await (await import("../client/local/spending.ts")).spentBy(dataDir, name);
    if (limit.startsWith("$") && cost.unpriced && !this.#hasWarned) {
      this.#hasWarned = true;
      warn(
        `the budget of ${limit} leaves out ${cost.unpriced.join(", ")}, which has no known price`,
      );
    }
    if (isSpent(limit, cost)) return `its budget of ${limit} is spent: ${describeCost(cost)}`;
  }
}
