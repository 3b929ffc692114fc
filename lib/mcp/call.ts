/** A tool call that may take long: what ends it, and how the CLI is kept from giving up on it. */
import type { ServerContext } from "@modelcontextprotocol/server";
import type { Session } from "../client/session.ts";
import { Failure } from "../failure.ts";

/** Clients that time a call from its last progress allow 60 s, and some less. */
const PROGRESS_MS = 5000;

/** The reason of a call's `signal` when its own timeout has passed. */
export class TimedOut extends Failure {}

export class LongCall implements Disposable {
  /** Aborts when the client cancels the call, the lead's turn is cut short, or the time is up. */
  readonly signal: AbortSignal;
  /** What the progress notifications say. */
  status = "working";
  readonly #ended = new AbortController();
  readonly #timeout: ReturnType<typeof setTimeout>;
  readonly #progress: ReturnType<typeof setInterval>;

  constructor({ mcpReq }: ServerContext, lead: Session | undefined, seconds: number) {
    this.signal = AbortSignal.any([mcpReq.signal, this.#ended.signal]);
    const timedOut = new TimedOut(`it was not done in ${seconds} s`);
    this.#timeout = setTimeout(() => this.#ended.abort(timedOut), seconds * 1000);
    const progressToken = mcpReq._meta?.progressToken;
    let progress = 0;
    this.#progress = setInterval(() => {
      if (progressToken === undefined) return;
      const params = { progressToken, progress: ++progress, message: this.status };
      mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
    }, PROGRESS_MS);
    if (lead) this.#followTurn(lead).catch(() => {}); // A lead that is gone takes this process along.
  }

  [Symbol.dispose](): void {
    clearTimeout(this.#timeout);
    clearInterval(this.#progress);
    this.#ended.abort();
  }

  /** Not every CLI cancels a tool call when its turn is cancelled. */
  async #followTurn(lead: Session): Promise<void> {
    const { seq, agent } = await lead.info();
    for await (const event of lead.events({ after: seq, signal: this.signal })) {
      if (event.type !== "end" || (agent?.turn && event.turn !== agent.turn)) continue;
      // A CLI may move a long call to the background, and finish its turn without it.
      if (event.result !== "finished") this.#ended.abort(new Failure("your turn was cancelled"));
      return;
    }
  }
}
