/** The terminal while `top` has it. Only the rows that have changed are written. */
import { encode } from "../bytes.ts";
import { makeRaw } from "../terminal/libc.ts";
import { BEGIN_UPDATE, END_UPDATE, moveTo } from "../terminal/sequences.ts";

/** The alternate screen, with no cursor and no wrapping, and pastes marked as such. */
const TAKE = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h";
const GIVE_BACK = "\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";

function write(text: string): void {
  try {
    for (let bytes = encode(text); bytes.length > 0;) {
      bytes = bytes.subarray(Deno.stdout.writeSync(bytes));
    }
  } catch {
    // The terminal has hung up, which the reader of its keys sees.
  }
}

export class Display implements Disposable {
  readonly #raw = makeRaw(0, false);
  #shown: readonly string[] = [];

  constructor() {
    write(TAKE);
  }

  show(rows: readonly string[]): void {
    const changes = rows.map((row, y) =>
      row === this.#shown[y] ? "" : `${moveTo(0, y)}\x1b[2K${row}`
    ).join("");
    this.#shown = rows;
    if (changes !== "") write(BEGIN_UPDATE + changes + END_UPDATE);
  }

  /** After a resize, nothing on the screen can be trusted. */
  forget(): void {
    this.#shown = [];
  }

  [Symbol.dispose](): void {
    write(GIVE_BACK);
    this.#raw[Symbol.dispose]();
  }
}
