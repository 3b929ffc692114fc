/**
 * The hyperlinks that cells refer to by number.
 *
 * xterm.js ties each link to its line with a marker, and tells every marker of every scroll: a
 * listing with a link a line takes minutes. This table only forgets its oldest links.
 */

/** About one link for each line of history, at a usual length. */
const MAX_LINKS = 10_000, MAX_CHARACTERS = 2 << 20;

export interface Link {
  readonly id?: string;
  readonly uri: string;
}

/** Has the methods of xterm's link service. */
export class Links {
  readonly #numbers = new Map<string, number>();
  readonly #keys = new Map<number, string>();
  #next = 1;
  #characters = 0;

  readonly registerLink = ({ id = "", uri }: Link): number => {
    const key = `${id};${uri}`;
    if (this.#numbers.has(key)) return this.#numbers.get(key)!;
    this.#numbers.set(key, this.#next);
    this.#keys.set(this.#next, key);
    this.#characters += key.length;
    while (this.#keys.size > MAX_LINKS || this.#characters > MAX_CHARACTERS) {
      this.#forget(this.#next - this.#keys.size + 1);
    }
    return this.#next++;
  };

  readonly addLineToLink = (): void => {};

  readonly getLinkData = (number: number): Link | undefined => {
    const key = this.#keys.get(number);
    const cut = key?.indexOf(";");
    return key === undefined ? undefined : { id: key.slice(0, cut), uri: key.slice(cut! + 1) };
  };

  #forget(number: number): void {
    const key = this.#keys.get(number)!;
    this.#keys.delete(number);
    this.#numbers.delete(key);
    this.#characters -= key.length;
  }
}
