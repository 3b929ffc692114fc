// deno-lint-ignore-file no-control-regex
/**
 * Makes a child's output fit for a person's real terminal.
 *
 * It takes out queries, which that terminal would answer a second time. It keeps the child off the
 * rows below its own, and off the keyboard flags that the terminal had before. And it passes on
 * only whole sequences, so that something else can be written between any two calls.
 */
import { concat, decode, encode } from "../bytes.ts";
import { EscapeScanner } from "./escape_scanner.ts";
import { MODE_FINALS, Modes } from "./modes.ts";
import { isQuery, QUERY_FINALS } from "./queries.ts";
import { RESET_DRAWING, scrollRegion, WHOLE_SCREEN_SCROLLS } from "./sequences.ts";

/** The finals of the sequences that go to a row: CUP, HVP and VPA. */
const TO_ROW = [0x48, 0x66, 0x64];
const FINALS = `${MODE_FINALS}${QUERY_FINALS}HfdJrs`;
const MAX_INSPECTED_BYTES = 8 << 10;

const NOTHING = new Uint8Array();

const REGION = /^\x1b\[(\d*)(?:;(\d*))?r$/;
const SWITCHES_SCREEN = /^\x1b\[\?(?:\d+;)*(?:47|1047|1049)(?:;\d+)*[hl]$/;
const ERASES = /^\x1b(?:\[\??[02]?J|#8|c)$/;
const USES_SAVED_CURSOR = /^\x1b(?:[78]|\[[su])$/;

export class OutputFilter {
  readonly modes: Modes = new Modes();
  /** How many rows the child has, if the terminal has more. */
  rows: number | undefined;
  /** Let queries through, for a server that does not answer them itself. */
  passQueries = false;
  /** Set when the rows below the child's have been erased. */
  erasedBelow = false;
  /** Set when the child saves or restores its cursor. */
  usedSavedCursor = false;

  #scanner = this.#newScanner();
  /** The bytes not yet passed on, and the offset in the stream of the first. */
  #bytes: Uint8Array = new Uint8Array();
  #base = 0;
  #parts: Uint8Array[] = [];

  /** Whether the terminal is inside a sequence that was too long to hold back. */
  get midSequence(): boolean {
    return this.#scanner.overlong;
  }

  /** Gives what to write for `chunk`: the chunk itself, if nothing in it has to change. */
  push(chunk: Uint8Array): Uint8Array {
    this.#bytes = this.#bytes.length > 0 ? concat([this.#bytes, chunk]) : chunk;
    this.#scanner.scan(chunk);
    const untouched = this.#parts.length === 0 && this.#bytes === chunk;
    if (untouched && this.#scanner.boundary === this.#base + chunk.length) {
      this.#base += chunk.length;
      this.#bytes = NOTHING;
      return chunk;
    }
    this.#parts.push(this.#take(this.#scanner.boundary));
    this.#bytes = this.#bytes.slice();
    return concat(this.#parts.splice(0));
  }

  /** Fits `text`, which only moves the cursor and sets the region, to the child's rows. */
  aside(text: string): string {
    return this.rows ? text.replace(WHOLE_SCREEN_SCROLLS, scrollRegion(0, this.rows - 1)) : text;
  }

  /** Forgets a half-received sequence, and gives what ends one that was partly passed on. */
  cut(): string {
    const cancel = this.midSequence ? "\x18" : "";
    this.#scanner = this.#newScanner();
    this.#bytes = new Uint8Array();
    this.#base = 0;
    return cancel;
  }

  /** What takes the terminal back to how it was, with the cursor left where it is. */
  undo(): string {
    const undo = this.cut() + this.modes.undo() + RESET_DRAWING;
    this.modes.observe("\x1bc");
    return undo;
  }

  #newScanner(): EscapeScanner {
    return new EscapeScanner(FINALS, (start, end) => this.#visit(start, end));
  }

  #take(to: number): Uint8Array {
    const taken = this.#bytes.subarray(0, Math.max(to - this.#base, 0));
    this.#bytes = this.#bytes.subarray(taken.length);
    this.#base += taken.length;
    return taken;
  }

  #visit(start: number, end: number): void {
    const [bytes, from, to] = [this.#bytes, start - this.#base, end - this.#base];
    if (from < 0) return;
    // A full-screen program moves its cursor so often that this must not need a string.
    const toRow = bytes[from + 1] === 0x5b && TO_ROW.includes(bytes[to - 1]);
    if (toRow && numberAt(bytes, from + 2) <= (this.rows ?? Infinity)) return;
    const sequence = decode(bytes.subarray(from, Math.min(to, from + MAX_INSPECTED_BYTES)));
    const instead = toRow ? sequence.replace(/\d+/, `${this.rows}`) : this.#rewrite(sequence);
    if (instead === sequence) return;
    this.#parts.push(this.#take(start), encode(instead));
    this.#take(end);
  }

  #rewrite(sequence: string): string {
    if (isQuery(sequence)) return this.passQueries ? sequence : "";
    const { modes, rows } = this;
    const [depth, wasAlternate] = [modes.keyboard.length, modes.alternate];
    modes.observe(sequence);
    if (/^\x1b\[<\d*u$/.test(sequence)) {
      const popped = depth - modes.keyboard.length;
      return popped > 0 ? `\x1b[<${popped}u` : "";
    }
    if (depth === 0 && /^\x1b\[=[\d;]*u$/.test(sequence)) return `\x1b[>${modes.keyboard[0]}u`;
    this.usedSavedCursor ||= USES_SAVED_CURSOR.test(sequence);
    this.erasedBelow ||= ERASES.test(sequence) || SWITCHES_SCREEN.test(sequence);
    if (rows === undefined) return sequence;

    const [region, top, bottom] = REGION.exec(sequence) ?? [];
    if (region) return `\x1b[${top || 1};${Math.min(+bottom || rows, rows)}r`;
    const losesRegion = sequence === "\x1bc" || sequence === "\x1b[!p" ||
      (modes.alternate && !wasAlternate);
    return losesRegion ? `${sequence}\x1b7${scrollRegion(0, rows - 1)}\x1b8` : sequence;
  }
}

function numberAt(bytes: Uint8Array, at: number): number {
  let value = 0;
  while (bytes[at] >= 0x30 && bytes[at] <= 0x39) value = value * 10 + bytes[at++] - 0x30;
  return value;
}
