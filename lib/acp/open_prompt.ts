/** One `session/prompt`, from its arrival to its one answer. */
import type { PromptResponse, RequestError } from "@agentclientprotocol/sdk";
import type { SessionInfo } from "../protocol/session_info.ts";
import type { TurnEnd } from "../protocol/turn_end.ts";
import { rpcError } from "./errors.ts";

/** How long an agent gets to stop before the editor is told `cancelled` all the same. */
const CANCEL_GRACE_MS = 4000;
/** Obstacles come and go as a CLI starts or clears its input. One that lasts this long is real. */
const PATIENCE_MS = 3000;

/** What holds a prompt up. With an `error`, waiting is no use. */
interface Obstacle {
  readonly text: string;
  readonly error?: "login" | "failed";
}

export interface PromptSurroundings {
  /** The command that takes over the session's terminal. */
  readonly attach: string;
  /** Asks the host to interrupt or unqueue the turn. */
  interrupt(): void;
  /** The agent has not stopped for a cancel. */
  ignoredCancel(): void;
  tell(message: string): void;
  /** Whether a failed turn's `error` says that the agent is not signed in. */
  asksToSignIn(error: string): boolean;
  /** Called once, as the answer is settled. */
  answered(): void;
}

function obstacleTo(turn: string, info: SessionInfo, cancelIgnored: boolean): Obstacle | undefined {
  const { agent, obstacle } = info;
  if (obstacle?.kind === "login") return { text: "the agent is not signed in", error: "login" };
  if (cancelIgnored) {
    return { text: "the agent has not stopped for the last cancel", error: "failed" };
  }
  if (obstacle?.kind === "screen") return { text: `the agent needs a person (${agent?.reason})` };
  // The editor is asked about a request itself, and is told at once of a host that has gone.
  if (obstacle?.kind === "failed" && !info.inbox?.behindFailure) return undefined;
  if (obstacle && obstacle.kind !== "request" && obstacle.kind !== "down") return obstacle;
  if (!agent?.turn || agent.turn === turn) return undefined;
  return { text: "the agent is in a turn that was started elsewhere" };
}

export class OpenPrompt {
  readonly turn: string = crypto.randomUUID();
  readonly #answer = Promise.withResolvers<PromptResponse>();
  readonly #told = new Set<string>();
  #state: "unsent" | "sent" | "cancelling" | "answered" = "unsent";
  #obstacle: string | undefined;
  /** Times the obstacle, or else the cancel. */
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly around: PromptSurroundings) {}

  get answer(): Promise<PromptResponse> {
    return this.#answer.promise;
  }

  get sent(): boolean {
    return this.#state !== "unsent";
  }

  /** Whether the host has the prompt, and the editor still wants it run. */
  get wanted(): boolean {
    return this.#state === "sent";
  }

  /** Calls `send`, unless the prompt was answered while the agent was starting. */
  send(send: () => void): void {
    if (this.sent) return;
    this.#state = "sent";
    send();
  }

  /** Follows the agent's status. `cancelIgnored` is for one that is still at a cancelled turn. */
  watch(info: SessionInfo, cancelIgnored: boolean): void {
    const obstacle = obstacleTo(this.turn, info, cancelIgnored);
    if (!this.wanted || obstacle?.text === this.#obstacle) return;
    this.#obstacle = obstacle?.text;
    clearTimeout(this.#timer);
    if (obstacle) this.#timer = setTimeout(() => this.#report(obstacle), PATIENCE_MS);
  }

  cancel(): void {
    if (!this.sent) return this.#settle(this.#cancelled());
    if (!this.wanted) return;
    this.#state = "cancelling";
    this.around.interrupt();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.around.ignoredCancel();
      this.around.tell(`the agent has not stopped yet; see it with \`${this.around.attach}\``);
      this.#settle(this.#cancelled());
    }, CANCEL_GRACE_MS);
  }

  /** Gives the turn up, and answers `error` unless the editor has cancelled. */
  fail(error: RequestError): void {
    if (this.wanted) this.around.interrupt();
    this.#settle(this.#state === "cancelling" ? this.#cancelled() : error);
  }

  /** Gives the turn up, and answers `cancelled` at once. */
  drop(): void {
    this.cancel();
    this.#settle(this.#cancelled());
  }

  end(end: TurnEnd): void {
    const { turn, result, source, truncated, cancelledBy, stopReason } = end;
    if (truncated) {
      this.around.tell("part of the reply is missing: too long, or scrolled by unseen");
    }
    if (result === "failed" && this.wanted && !stopReason) {
      const sequel = end.limit?.waits ? "; the CLI goes on by itself when the limit ends" : "";
      return this.#settle(this.#failure((end.error ?? "the turn failed") + sequel));
    }
    // A refused approval is an answer that the turn came to, and no interruption.
    const stopped = !this.wanted || (result === "cancelled" && cancelledBy !== "denial");
    this.#settle({
      stopReason: stopped ? "cancelled" : stopReason ?? "end_turn",
      _meta: { relaykit: { turn, source, truncated, cancelledBy } },
    });
  }

  #failure(error: string): RequestError {
    if (!this.around.asksToSignIn(error)) return rpcError("failed", error);
    const remedy = `run \`${this.around.attach}\`, then send this again`;
    return rpcError("login", `the agent is not signed in (${error}); ${remedy}`);
  }

  #report({ text, error }: Obstacle): void {
    const attach = `\`${this.around.attach}\``;
    if (error) return this.fail(rpcError(error, `${text}; run ${attach}, then send this again`));
    if (!this.#told.has(text)) this.around.tell(`waiting, since ${text}; ${attach} takes over`);
    this.#told.add(text);
  }

  #cancelled(): PromptResponse {
    return { stopReason: "cancelled", _meta: { relaykit: { turn: this.turn } } };
  }

  #settle(answer: PromptResponse | RequestError): void {
    if (this.#state === "answered") return;
    this.#state = "answered";
    clearTimeout(this.#timer);
    this.around.answered();
    if (answer instanceof Error) this.#answer.reject(answer);
    else this.#answer.resolve(answer);
  }
}
