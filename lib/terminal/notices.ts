// deno-lint-ignore-file no-control-regex
/** What a program tells the person and not the screen: bells, notifications and the clipboard. */

const NOTICE = new RegExp(
  "^(?:" + [
    /\x07/,
    /\x1b\]9;(?!4;|9;)/, // a notification; 9;4 and 9;9 are settings
    /\x1b\](?:52|99|777);/, // the clipboard; kitty's and rxvt's notifications
    /\x1b\]1337;(?:RequestAttention|Copy=|StealFocus)/,
  ].map(({ source }) => source).join("|") + ")",
);

/** Room for the largest sequence that is inspected, twice. The oldest are forgotten. */
const MAX_NOTICES = 256, MAX_BYTES = 2 << 20;

interface Notice {
  /** Its end in the output. */
  end: number;
  readonly bytes: Uint8Array;
}

/** Whether `sequence`, which is no query, is a notice. */
export function isNotice(sequence: string): boolean {
  return NOTICE.test(sequence);
}

/** The recent notices, for clients that are painted and so never get the program's own bytes. */
export class Notices {
  readonly #kept: Notice[] = [];
  #bytes = 0;

  /** Keeps a copy of `bytes`, which end at the offset `end`. A run of bells is kept as one. */
  add(end: number, bytes: Uint8Array): void {
    const last = this.#kept.at(-1);
    if (bytes.length === 1 && last?.bytes.length === 1) return void (last.end = end);
    this.#kept.push({ end, bytes: bytes.slice() });
    this.#bytes += bytes.length;
    while (this.#kept.length > MAX_NOTICES || this.#bytes > MAX_BYTES) {
      this.#bytes -= this.#kept.shift()!.bytes.length;
    }
  }

  /** Those that a client has missed if it has the output up to `offset`. */
  after(offset: number): Uint8Array[] {
    return this.#kept.filter(({ end }) => end > offset).map(({ bytes }) => bytes);
  }
}
