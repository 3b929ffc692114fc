/** Reduces a terminal's output to its text, a piece at a time and in constant memory. */

type Within = "text" | "escape" | "csi" | "string";

// deno-lint-ignore no-control-regex
const ENDS = { text: /[\0-\x08\x0b-\x1f\x7f]/g, csi: /[^ -?]/g, string: /[\x07\x18\x1a\x1b]/g };

/** Drops escape sequences and control characters, and ends every line with LF. */
export class PlainText {
  #within: Within = "text";
  /** A carriage return has been seen, and no text since. */
  #returned = false;
  #lineHasText = false;

  /** The text in the next piece of output. Where the pieces were cut makes no difference. */
  push(piece: string): string {
    let text = "";
    for (let at = 0; at < piece.length; at++) {
      if (this.#within === "escape") {
        this.#within = afterEscape(piece[at]);
        continue;
      }
      const end = ENDS[this.#within];
      end.lastIndex = at;
      const stop = end.test(piece) ? end.lastIndex - 1 : piece.length;
      if (this.#within === "text" && stop > at) text += this.#print(piece.slice(at, stop));
      at = stop;
      if (at === piece.length) break;
      if (piece[at] === "\r") this.#returned = true;
      this.#within = piece[at] === "\x1b" ? "escape" : "text";
    }
    return text;
  }

  /** Text that overwrites its line, as a progress bar does, gets a line of its own. */
  #print(run: string): string {
    const overwrites = this.#returned && this.#lineHasText && !run.startsWith("\n");
    this.#returned = false;
    this.#lineHasText = !run.endsWith("\n");
    return overwrites ? `\n${run}` : run;
  }
}

function afterEscape(char: string): Within {
  if (char === "[") return "csi";
  if ("]PX^_".includes(char)) return "string";
  return char === "\x1b" || (char >= " " && char <= "/") ? "escape" : "text";
}
