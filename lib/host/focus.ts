/** Tells the program whether anyone is looking: it has the focus while any driver's terminal has. */
import { decode, encode } from "../bytes.ts";
import type { Key } from "../terminal/keys.ts";
import type { Child } from "./child.ts";

const FOCUS_MODE = "?1004";
const FOCUS_IN = "\x1b[I", FOCUS_OUT = "\x1b[O";
// deno-lint-ignore no-control-regex
const SIZE_REPORT = /^\x1b\[48;[\d;:]+t$/;

export class Focus {
  readonly #focused = new Set<object>();
  /** What the program was last told. */
  #told: boolean | undefined;

  constructor(private readonly child: Child) {}

  /** Notes that a driver has arrived or left. A terminal that someone attaches from is in front. */
  set(driver: object, focused: boolean): void {
    if (focused) this.#focused.add(driver);
    else if (!this.#focused.delete(driver)) return;
    if (this.#isNews()) this.child.write(encode(this.#told ? FOCUS_IN : FOCUS_OUT));
  }

  /**
   * Takes out of a driver's `keys` the reports that are not true of the program's terminal: a change
   * of focus that changes nothing for it, and a size, which the host reports itself.
   */
  sift(driver: object, keys: Key[]): Key[] {
    return keys.filter(({ kind, bytes }) => {
      if (kind !== "reply" && kind !== "event") return true;
      const report = decode(bytes);
      if (report !== FOCUS_IN && report !== FOCUS_OUT) return !SIZE_REPORT.test(report);
      if (report === FOCUS_IN) this.#focused.add(driver);
      else this.#focused.delete(driver);
      return this.#isNews() || !this.child.screen.modes.isOn(FOCUS_MODE);
    });
  }

  /** Whether the program wants to know of the focus, and has yet to be told how it is now. */
  #isNews(): boolean {
    const before = this.#told;
    this.#told = this.child.screen.modes.isOn(FOCUS_MODE) ? this.#focused.size > 0 : undefined;
    return this.#told !== undefined && this.#told !== before;
  }
}
