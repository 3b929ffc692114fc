/** The terminal of one driver, as its client reports it. */
import { ATTRIBUTES, type Facts, factsFrom } from "../terminal/facts.ts";
import { within } from "../wait.ts";
import type { Channel } from "../wire/channel.ts";
import type { Askable } from "./replies.ts";

/** Programs wait as little as 100 ms, so an earlier answer is used if no new one comes at once. */
const REFRESH_MS = 50;
/** With no earlier answer, a terminal at the end of a slow link is worth waiting for. */
const ANSWER_MS = 1000;

export class DriverTerminal implements Askable {
  facts: Facts = {};
  readonly #attachedAt = performance.now();
  readonly #asked = new Map<number, (answered: boolean) => void>();
  #lastId = 0;

  constructor(private readonly channel: Channel) {}

  /** Adds the terminal's latest replies to its facts. */
  learn(replies: readonly string[]): void {
    this.facts = { ...this.facts, ...factsFrom(replies) };
  }

  /** Notes that the terminal has said all that it will about the questions numbered `id`. */
  answered(id: number): void {
    this.#asked.get(id)?.(true);
  }

  ask(queries: readonly string[]): Promise<boolean> | undefined {
    const silent = !this.facts[ATTRIBUTES] && performance.now() - this.#attachedAt > ANSWER_MS;
    if (silent || this.channel.unsent > 0) return undefined;
    const id = ++this.#lastId;
    const { promise, resolve } = Promise.withResolvers<boolean>();
    this.#asked.set(id, resolve);
    this.channel.send({ type: "ask", id, queries: [...queries] });
    const ms = queries.some((query) => this.facts[query]) ? REFRESH_MS : ANSWER_MS;
    return within(ms, promise).then((answered) => {
      this.#asked.delete(id);
      return answered ?? false;
    });
  }
}
