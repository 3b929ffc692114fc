/** How many lines had scrolled into the history by each point in a child's output. */
export class ScrollLog {
  /** Pairs: from the offset `#ends[i]` on, the count was `#counts[i]`. */
  #ends = [0];
  #counts = [0];

  /** `history` is how many lines the screen keeps. Each entry stands for at least one line. */
  constructor(private readonly history: number) {}

  /** Notes that the count is `scrolled` at the offset `end`. */
  note(end: number, scrolled: number): void {
    if (scrolled === this.#counts[this.#counts.length - 1]) return;
    this.#ends.push(end);
    this.#counts.push(scrolled);
    const needed = this.history + 2;
    if (this.#ends.length < 2 * needed) return;
    this.#ends = this.#ends.slice(-needed);
    this.#counts = this.#counts.slice(-needed);
  }

  /**
   * The count at `offset`, which is exact at the end of a chunk. For an offset too old to be known,
   * it is the count at a later one whose lines have also left the history.
   */
  at(offset: number): number {
    return this.#counts[Math.max(this.#ends.findLastIndex((end) => end <= offset), 0)];
  }
}
