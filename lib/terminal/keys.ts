// deno-lint-ignore-file no-control-regex
/** Splits what a terminal sends into keys, pastes and reports, changing no byte. */
import { concat, encode } from "../bytes.ts";
import { latinKey } from "./layouts.ts";
import { PASTE_END, PASTE_START } from "./sequences.ts";

const ESC = 0x1b, DEL = 0x7f;
const PASTE_END_BYTES = encode(PASTE_END);
/** Longer than any key or reply to a query. */
const MAX_SEQUENCE_BYTES = 1024;
/** How long the rest of a sequence may take. ESC alone is also a key, so it cannot wait long. */
const ESCAPE_WAIT_MS = 50, SEQUENCE_WAIT_MS = 500;

const WHOLE =
  /^\x1b(?:\[M[^]{3}|\[(?!M)[0-?]*[ -/]*[@-~]|O[ -~]|[\]P_][ -~]*(?:\x07|\x1b\\)|[^\x00-\x1f[O\]P_]|\r)/;
const BEGUN = /^\x1b(?:\[M[^]{0,2}|\[[0-?]*[ -/]*|O|[\]P_][ -~]*\x1b?)?$/;
const REPLY = /^\x1b(?:[\]P_].|\[[?>=].*|\[[\d;]+(?:[Rnt]|\$y)$)/s;
const FOCUS_OR_MOUSE = /^\x1b\[(?:[IO]$|M|<|[\d;]+M$)/;
const KITTY_KEY = /^\x1b\[(\d*)(?::(\d*))?(?::(\d*))?(?:;(\d*)(?::(\d))?)?(?:;[\d:]*)?([u~A-S])$/;
const OTHER_KEY = /^\x1b\[27;(\d+);(\d+)~$/;
const SHIFT = 1, CTRL = 4, LOCKS = 0xc0;
/** kitty numbers its function keys from here, and reports shift, control and the locks among them. */
const FIRST_FUNCTION_KEY = 57344;
/** The keypad's keys that stand for characters, in the order of kitty's numbers for them. */
const KEYPAD = "0123456789./*-+\r=", FIRST_KEYPAD_KEY = 57399;
/** Enter on the keypad, when a program has asked for the keypad's application mode. */
const APPLICATION_ENTER = "\x1bOM";

export interface Key {
  /**
   * `text` is a run of characters, and `key` any other key. A `reply` answers a query. An `event`
   * is focus, the mouse, a key's release or a modifier alone.
   */
  readonly kind: "text" | "paste" | "key" | "reply" | "event";
  readonly bytes: Uint8Array;
  /** What a plain terminal would send for this key, if that is one character: 3 for Ctrl+C. */
  readonly code?: number;
  /** The character that this key has on a US keyboard, if the terminal says that it differs. */
  readonly base?: number;
}

/** Whether a person did this at the keyboard. */
export function isTyping({ kind }: Key): boolean {
  return kind !== "reply" && kind !== "event";
}

/** The bytes of `keys`, as they came. */
export function bytesOf(keys: readonly Key[]): Uint8Array {
  return keys.length === 1 ? keys[0].bytes : concat(keys.map(({ bytes }) => bytes));
}

/** A key as kitty's protocol, or xterm's `modifyOtherKeys`, describes it. 0 is for not given. */
interface Described {
  readonly key: number;
  readonly modifiers: number;
  readonly shifted?: number;
  /** The key in the same place on a US keyboard. */
  readonly base?: number;
}

function plainCode({ key: given, modifiers, shifted, base }: Described): number | undefined {
  const held = (Math.max(modifiers, 1) - 1) & ~LOCKS;
  const key = KEYPAD[given - FIRST_KEYPAD_KEY]?.charCodeAt(0) ?? given;
  if (key >= FIRST_FUNCTION_KEY) return undefined;
  if (held === 0) return key;
  if (held === CTRL) return controlCode(key) ?? controlCode(base || latinKey(key));
  // Some layouts need Shift for a character such as `_` or `^`.
  if (held === CTRL + SHIFT) {
    return "@[\\]^_".includes(String.fromCharCode(shifted || key))
      ? controlCode(shifted || key)
      : undefined;
  }
  if (held !== SHIFT || key < 0x20) return undefined;
  return shifted || (key === 0x2f ? 0x3f : key);
}

function controlCode(key: number): number | undefined {
  return key === 0x20 || (key >= 0x40 && key < DEL) ? key & 0x1f : undefined;
}

function classify(sequence: string, bytes: Uint8Array): Key {
  if (sequence === PASTE_START) return { kind: "paste", bytes };
  if (sequence === "\x1b") return { kind: "key", bytes, code: ESC };
  if (sequence === APPLICATION_ENTER) return { kind: "key", bytes, code: 0x0d };
  if (REPLY.test(sequence)) return { kind: "reply", bytes };
  if (FOCUS_OR_MOUSE.test(sequence)) return { kind: "event", bytes };
  const other = OTHER_KEY.exec(sequence);
  if (other) {
    return { kind: "key", bytes, code: plainCode({ key: +other[2], modifiers: +other[1] }) };
  }
  const [, key, shifted = 0, base = 0, modifiers = 1, event, final] = KITTY_KEY.exec(sequence) ??
    [];
  const described = { key: +key, modifiers: +modifiers, shifted: +shifted, base: +base };
  const code = final === "u" ? plainCode(described) : undefined;
  const modifierAlone = +key >= 57441 && +key <= 57454 || +key >= 57358 && +key <= 57360;
  return {
    kind: event === "3" || modifierAlone ? "event" : "key",
    bytes,
    code,
    ...+base > 0 ? { base: +base } : {},
  };
}

const letterKeys: Key[] = new Array(DEL);

/** The key for one ASCII character. It is made once, since making an array of bytes is slow. */
function letterKey(byte: number): Key {
  return letterKeys[byte] ??= { kind: "text", bytes: Uint8Array.of(byte) };
}

/** Splits a stream that may be cut anywhere. It holds back only the start of a sequence. */
export class KeySplitter {
  #held: Uint8Array = new Uint8Array();
  /** In a paste, how much of its end marker has been seen. */
  #pasteEnd: number | undefined;

  /** How long to wait for the rest of what is held back, if anything is. */
  get patienceMs(): number | undefined {
    if (this.#held.length === 0) return undefined;
    return this.#held.length === 1 || this.#held[1] !== 0x5b ? ESCAPE_WAIT_MS : SEQUENCE_WAIT_MS;
  }

  push(chunk: Uint8Array): Key[] {
    // One letter is by far the most common input, and someone is waiting for its echo.
    const alone = chunk.length === 1 && this.#held.length === 0 && this.#pasteEnd === undefined;
    if (alone && chunk[0] >= 0x20 && chunk[0] < DEL) return [letterKey(chunk[0])];
    const bytes = concat([this.#held, chunk]);
    const keys: Key[] = [];
    let at = 0;
    for (let key; at < bytes.length && (key = this.#next(bytes.subarray(at)));) {
      keys.push(key);
      at += key.bytes.length;
    }
    this.#held = bytes.subarray(at);
    return keys;
  }

  /** Gives up waiting: what is held back was a key of its own. */
  flush(): Key[] {
    const bytes = this.#held;
    this.#held = new Uint8Array();
    return bytes.length ? [{ kind: "key", bytes, code: bytes.length === 1 ? ESC : undefined }] : [];
  }

  #next(bytes: Uint8Array): Key | undefined {
    if (this.#pasteEnd !== undefined) return this.#restOfPaste(bytes, this.#pasteEnd);
    if (bytes[0] === ESC) return this.#sequence(bytes);
    const control = bytes.findIndex((byte) => byte < 0x20 || byte === DEL);
    if (control === 0) return { kind: "key", bytes: bytes.subarray(0, 1), code: bytes[0] };
    return { kind: "text", bytes: control < 0 ? bytes : bytes.subarray(0, control) };
  }

  #sequence(bytes: Uint8Array): Key | undefined {
    let text = "";
    for (const byte of bytes.subarray(0, MAX_SEQUENCE_BYTES)) {
      text += String.fromCharCode(byte);
      if (text.length > 1 && !BEGUN.test(text)) break;
    }
    if (text.length === bytes.length && BEGUN.test(text)) return undefined;
    const sequence = WHOLE.exec(text)?.[0] ?? "\x1b";
    if (sequence === PASTE_START) this.#pasteEnd = 0;
    return classify(sequence, bytes.subarray(0, sequence.length));
  }

  #restOfPaste(bytes: Uint8Array, matched: number): Key {
    let at = 0;
    while (at < bytes.length && matched < PASTE_END_BYTES.length) {
      const byte = bytes[at++];
      matched = byte === PASTE_END_BYTES[matched] ? matched + 1 : byte === ESC ? 1 : 0;
    }
    this.#pasteEnd = matched < PASTE_END_BYTES.length ? matched : undefined;
    return { kind: "paste", bytes: bytes.subarray(0, at) };
  }
}

/** Splits a stream into keys as it comes, waiting a moment for the rest of a split sequence. */
export class KeyReader {
  readonly #splitter = new KeySplitter();
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly onKeys: (keys: Key[]) => void) {}

  push(chunk: Uint8Array): void {
    this.#deliver(this.#splitter.push(chunk));
    const wait = this.#splitter.patienceMs;
    if (wait) this.#timer = setTimeout(() => this.end(), wait);
  }

  /** Delivers what is held back. */
  end(): void {
    this.#deliver(this.#splitter.flush());
  }

  #deliver(keys: Key[]): void {
    if (this.#timer) clearTimeout(this.#timer);
    this.#timer = undefined;
    if (keys.length > 0) this.onKeys(keys);
  }
}
