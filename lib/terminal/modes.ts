// deno-lint-ignore-file no-control-regex
/** The settings that a program makes in its terminal, which outlast any screenful of text. */

/** The final bytes of the CSI sequences that {@linkcode Modes} reads. */
export const MODE_FINALS = "hlmpqrstu";

const MOUSE_MODES = ["?9", "?1000", "?1002", "?1003"];
/** The keypad's mode, which terminals know better as `ESC =` and `ESC >`. */
const KEYPAD = "?66";
const ON_BY_DEFAULT = ["?7", "?25"];
const TRACKED = new Set([
  ...MOUSE_MODES,
  ...ON_BY_DEFAULT,
  KEYPAD,
  ..."4 20 ?1 ?5 ?12 ?45 ?67 ?1004 ?1005 ?1006 ?1007 ?1015 ?1016 ?1034 ?1036 ?1039".split(" "),
  ..."?1042 ?1043 ?2004 ?2027 ?2031 ?2048 ?7727 ?9001".split(" "),
]);
const SOFT_RESET = ["4", "?1", "?7", "?25", "?45", KEYPAD];
const ALTERNATE_SCREEN = ["?47", "?1047", "?1049"];
/** As deep as kitty's own stack of keyboard flags. */
const MAX_KEYBOARD_DEPTH = 8;
const MAX_TITLE_LENGTH = 1024;
/** As deep as xterm's own stack of titles. */
const MAX_TITLE_DEPTH = 10;
/** Variables are named by the program, so there has to be a limit to the settings that are kept. */
const MAX_SETTINGS = 512, MAX_SETTING_LENGTH = 4096;

/**
 * The commands whose effect lasts, with what undoes each. The part that a pattern matches names the
 * setting. The shell sets a directory anew at its next prompt, so that needs no undoing.
 */
const LASTING: readonly [pattern: RegExp, undo: string][] = [
  [/^(?:1|7|9;9);/, ""], // the tab's name; the working directory, in two ways
  [/^9;4;/, "\x1b]9;4;0\x07"], // progress
  [/^22;/, "\x1b]22;\x07"], // the pointer's shape
  [/^1337;(?:CurrentDir|RemoteHost|SetUserVar=[^=]*)=/, ""],
  [/^1337;SetBadgeFormat=/, "\x1b]1337;SetBadgeFormat=\x07"],
];

function switchMode(mode: string, on: boolean): string {
  if (mode === KEYPAD) return on ? "\x1b=" : "\x1b>";
  return `\x1b[${mode}${on ? "h" : "l"}`;
}

/** Follows a stream's escape sequences, and can make or unmake their settings in a terminal. */
export class Modes {
  title = "";
  alternate = false;
  /** For each setting that is not at its default, by name, the sequence that makes it. */
  readonly #current = new Map<string, string>();
  /** For each setting that was ever made, the sequence that restores its default. */
  readonly #undo = new Map<string, string>();
  /** The kitty keyboard protocol keeps a stack of flags for each screen. */
  readonly #stacks = { normal: [] as number[], alternate: [] as number[] };
  readonly #titles: string[] = [];
  /** The modes that the program has saved, to restore later. */
  readonly #saved = new Map<string, boolean>();
  #usedAlternate = false;
  #usedKeyboard = false;

  /** The stack of keyboard flags of the screen in use. */
  get keyboard(): readonly number[] {
    return this.#stack;
  }

  get #stack(): number[] {
    return this.alternate ? this.#stacks.alternate : this.#stacks.normal;
  }

  /** Whether a mode, such as `?2004` for bracketed paste, is on. */
  isOn(mode: string): boolean {
    return this.#current.has(mode) !== ON_BY_DEFAULT.includes(mode);
  }

  /** Whether the state of `mode` is followed. */
  tracks(mode: string): boolean {
    return TRACKED.has(mode);
  }

  /** The level of xterm's `modifyOtherKeys`. */
  get otherKeys(): number {
    return Number(/;(\d+)m/.exec(this.#current.get("otherKeys") ?? "")?.[1] ?? 0);
  }

  /** The colour that the program gave a slot: `10` to `19`, or `4;N`. */
  colour(slot: string): string | undefined {
    return this.#current.get(`colour ${slot}`)?.slice(slot.length + 3, -1);
  }

  observe(sequence: string): void {
    let match: RegExpExecArray | null;
    if ((match = /^\x1b\[(\??)([\d;]+)([hl])$/.exec(sequence))) {
      for (const mode of match[2].split(";")) this.#switch(match[1] + +mode, match[3] === "h");
    } else if ((match = /^\x1b\[([<=>])(\d*)(?:;(\d*))?u$/.exec(sequence))) {
      this.#changeKeyboard(match[1], +match[2], +match[3]);
    } else if ((match = /^\x1b\[(\d*) q$/.exec(sequence))) {
      this.#set("cursor", +match[1] ? sequence : undefined, "\x1b[0 q");
    } else if ((match = /^\x1b\[>4(?:;(\d*))?m$/.exec(sequence))) {
      this.#set("otherKeys", +match[1] ? sequence : undefined, "\x1b[>4m");
    } else if ((match = /^\x1b\[\?([\d;]+)([sr])$/.exec(sequence))) {
      for (const mode of match[1].split(";")) this.#saveOrRestore(`?${+mode}`, match[2] === "s");
    } else if ((match = /^\x1b\[2([23])(?:;[02]?(?:;0)?)?t$/.exec(sequence))) {
      if (match[1] === "3") this.title = this.#titles.pop() ?? this.title;
      else if (this.#titles.push(this.title) > MAX_TITLE_DEPTH) this.#titles.shift();
    } else if ((match = /^\x1b\](\d+);?([^\x00-\x1f]*)/.exec(sequence))) {
      this.#operatingSystemCommand(+match[1], match[2]);
    } else if (sequence === "\x1b=" || sequence === "\x1b>") {
      this.#switch(KEYPAD, sequence === "\x1b=");
    } else if (sequence === "\x1b[!p") {
      for (const mode of SOFT_RESET) this.#current.delete(mode);
    } else if (sequence === "\x1bc") {
      this.#current.clear();
      this.alternate = false;
      this.#stacks.normal.length = this.#stacks.alternate.length = 0;
    }
  }

  /** Makes the settings in a terminal that is at its defaults. Keyboard flags are apart. */
  apply(): string {
    return [...this.#current.values()].join("") + (this.title && `\x1b]0;${this.title}\x07`);
  }

  /** Pushes the keyboard flags of one screen. */
  applyKeyboard(screen: "normal" | "alternate"): string {
    return this.#stacks[screen].map((flags) => `\x1b[>${flags}u`).join("");
  }

  /** Restores the defaults in a terminal that has seen the whole stream. */
  undo(): string {
    const pop = ({ length }: number[]): string => length ? `\x1b[<${length}u` : "";
    const { normal, alternate } = this.#stacks;
    const leave = this.alternate
      ? `${pop(alternate)}\x1b[?1049l`
      : alternate.length
      ? `\x1b[?1049h${pop(alternate)}\x1b[?1049l`
      : "";
    return leave + pop(normal) + [...this.#undo.values()].join("");
  }

  /** Restores the defaults in a terminal that has seen only some of it. May move the cursor. */
  undoFromAnywhere(): string {
    const pop = this.#usedKeyboard ? `\x1b[<${MAX_KEYBOARD_DEPTH}u` : "";
    return (this.#usedAlternate ? `${pop}\x1b[?1049l` : "") + pop +
      [...this.#undo.values()].join("");
  }

  #set(name: string, sequence: string | undefined, undo: string): void {
    this.#current.delete(name);
    if (sequence === undefined) return;
    this.#current.set(name, sequence);
    this.#undo.set(name, undo);
  }

  #switch(mode: string, on: boolean): void {
    if (ALTERNATE_SCREEN.includes(mode)) {
      this.alternate = on;
      this.#usedAlternate ||= on;
    }
    if (!TRACKED.has(mode)) return;
    if (MOUSE_MODES.includes(mode)) MOUSE_MODES.forEach((other) => this.#current.delete(other));
    const byDefault = ON_BY_DEFAULT.includes(mode);
    this.#set(
      mode,
      on === byDefault ? undefined : switchMode(mode, on),
      switchMode(mode, byDefault),
    );
  }

  #saveOrRestore(mode: string, save: boolean): void {
    if (!TRACKED.has(mode)) return;
    if (save) this.#saved.set(mode, this.isOn(mode));
    else if (this.#saved.has(mode)) this.#switch(mode, this.#saved.get(mode)!);
  }

  #changeKeyboard(action: string, value: number, how: number): void {
    const stack = this.#stack;
    if (action === "<") return void stack.splice(-(value || 1));
    const old = action === "=" ? stack.pop() ?? 0 : 0;
    stack.push((how === 2 ? old | value : how === 3 ? old & ~value : value) & 0x1f);
    stack.splice(0, stack.length - MAX_KEYBOARD_DEPTH);
    this.#usedKeyboard = true;
  }

  #operatingSystemCommand(code: number, text: string): void {
    const words = text.split(";");
    if (code === 0 || code === 2) {
      this.title = text.slice(0, MAX_TITLE_LENGTH).replace(/[\x7f-\x9f]/g, "");
    } else if (code >= 10 && code <= 19) {
      for (const [i, word] of words.slice(0, 20 - code).entries()) {
        this.#setColour(`${code + i}`, word);
      }
    } else if (code >= 110 && code <= 119) this.#current.delete(`colour ${code - 100}`);
    else if (code === 4) {
      for (let i = 0; i + 1 < words.length; i += 2) {
        if (/^\d+$/.test(words[i]) && +words[i] < 256) {
          this.#setColour(`4;${+words[i]}`, words[i + 1]);
        }
      }
    } else if (code === 104) {
      const slots = text ? words : Array.from({ length: 256 }, (_, index) => index);
      for (const slot of slots) this.#current.delete(`colour 4;${slot}`);
    } else this.#keepIfLasting(`${code};${text}`);
  }

  #keepIfLasting(command: string): void {
    const [pattern, undo = ""] = LASTING.find(([pattern]) => pattern.test(command)) ?? [];
    const name = pattern?.exec(command)?.[0];
    if (!name || command.length > MAX_SETTING_LENGTH) return;
    if (this.#undo.size >= MAX_SETTINGS && !this.#undo.has(name)) return;
    const sequence = `\x1b]${command}\x07`;
    this.#set(name, /^9;4;0\b/.test(command) ? undefined : sequence, undo);
  }

  #setColour(slot: string, colour: string): void {
    if (!/^[\w#:/. ]{1,64}$/.test(colour)) return;
    const reset = slot.startsWith("4;") ? `10${slot}` : `1${slot}`;
    this.#set(`colour ${slot}`, `\x1b]${slot};${colour}\x07`, `\x1b]${reset}\x07`);
  }
}
