/** Gives the program the answers to its queries, in order, even those that wait for a terminal. */
import { type Answer, schemeReport } from "../terminal/answers.ts";
import { type Facts, isLight } from "../terminal/facts.ts";

/** A program that asks its terminal questions and never reads gets no answers past these. */
const MAX_UNREAD_REPLIES = 4096;

/** A real terminal that can be asked. */
export interface Askable {
  /** Resolves to whether it answered in time. Gives nothing if it is not worth waiting for. */
  ask(queries: readonly string[]): Promise<boolean> | undefined;
}

export class Replies {
  /** The terminal of the driver who has the program's size, if there is one. */
  terminal: Askable | undefined;
  #facts: Facts;
  #unread = 0;
  /** The last of the answers that are waiting. */
  #waiting: Promise<void> | undefined;

  /** `write` types a reply. `light` is the theme until a terminal has said. */
  constructor(
    facts: Facts,
    private readonly light: boolean,
    private readonly write: (text: string) => Promise<unknown>,
  ) {
    this.#facts = facts;
  }

  /** What the last driver's terminal said of itself. */
  get facts(): Facts {
    return this.#facts;
  }

  give(answer: Answer): void {
    if (this.#unread >= MAX_UNREAD_REPLIES) return;
    this.#unread++;
    const asked = answer.ask?.length ? this.terminal?.ask(answer.ask) : undefined;
    if (!asked && !this.#waiting) return this.#type(answer.text(this.#facts));
    const waiting = Promise.all([asked, this.#waiting]).then(([answered]) => {
      if (this.#waiting === waiting) this.#waiting = undefined;
      this.#type(answered && answer.relayed ? "" : answer.text(this.#facts));
    });
    this.#waiting = waiting;
  }

  /** Takes a terminal's `facts`. Says whether they turn the theme from light to dark, or back. */
  learn(facts: Facts): boolean {
    const wasLight = this.#isLight;
    this.#facts = facts;
    return this.#isLight !== wasLight;
  }

  /** Tells the program that the theme has changed. */
  reportTheme(): void {
    this.give({ text: () => schemeReport(this.#isLight) });
  }

  get #isLight(): boolean {
    return isLight(this.#facts) ?? this.light;
  }

  #type(text: string): void {
    if (text) this.write(text).then(() => this.#unread--);
    else this.#unread--;
  }
}
