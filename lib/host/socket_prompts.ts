/**
 * Prompts that came on the socket and wait in the inbox. The socket's clients are told of one at
 * once, as its protocol promises. Like any message, it is in the log only once it is being typed.
 */
import type { AgentEvent } from "../protocol/agent_messages.ts";
import type { TurnEnd } from "../protocol/turn_end.ts";

export class SocketPrompts {
  readonly #texts = new Map<string, string>();

  constructor(private readonly send: (event: AgentEvent) => void) {}

  get ids(): string[] {
    return [...this.#texts.keys()];
  }

  announce(turn: string, text: string): void {
    this.#texts.set(turn, text);
    queuedEvents(turn, text).forEach(this.send);
  }

  /** The events that tell a new client of those that wait. */
  catchUp(): AgentEvent[] {
    return [...this.#texts].flatMap(([turn, text]) => queuedEvents(turn, text));
  }

  /** Tells clients that one will never be typed. */
  withdraw(turn: string, ending: Pick<TurnEnd, "result" | "error" | "interrupted">): void {
    if (!this.#texts.delete(turn)) return;
    const cancelledBy = ending.result === "cancelled" ? "caller" : undefined;
    this.send({ type: "end", turn, reply: "", source: "screen", cancelledBy, ...ending });
  }

  /** Sends one of the agent's events, unless clients have had it as part of an announcement. */
  broadcast(event: AgentEvent): void {
    if (event.type === "prompt" && this.#texts.has(event.turn)) return;
    if (event.type !== "turn" || !this.#texts.delete(event.turn)) this.send(event);
  }
}

function queuedEvents(turn: string, text: string): AgentEvent[] {
  return [{ type: "prompt", turn, text, by: "caller" }, { type: "turn", turn, state: "queued" }];
}
