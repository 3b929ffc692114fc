/** Reads a turn's reply off the screen, for when there is nothing better. */
import type { Followed } from "../../terminal/emulator.ts";
import { HISTORY_LINES, type Screen } from "../../terminal/screen.ts";
import type { Gained } from "../machine/state.ts";
import type { ScreenPatterns } from "../profiles/profile.ts";
import type { Reading } from "./reading.ts";
import {
  echoEnd,
  replyStart,
  stitch,
  unwrap,
  withoutEchoes,
  withoutTypeAhead,
} from "./reply_text.ts";
import { cursorLine, linesBetween, topLine, viewOf } from "./view.ts";

type Lines = Omit<Gained, "text" | "error"> & { readonly lines: readonly string[] };

/** Made just before a prompt is sent. */
export interface ScreenReply extends Disposable {
  /** Notes a frame that may be gone by the turn's end. */
  follow(reading: Reading): void;
  /** `typedAhead` is what a person has typed meanwhile, and the terminal itself has echoed. */
  read(reading: Reading, prompt: string, typedAhead: string): Lines;
  /** The prompt that a person has sent since, as the screen shows it. */
  typedPrompt(reading: Reading): string | undefined;
}

/** For a program that prints a prompt, reads a line and prints below it. */
class LineReply implements ScreenReply {
  readonly #screen: Screen;
  readonly #start: Followed;
  readonly #sign: string;
  #sawTyping = false;

  constructor(screen: Screen, reading: Reading) {
    const { beforeCursor, afterCursor } = viewOf(screen);
    const line = beforeCursor + afterCursor;
    const draft = reading.kind === "input" ? reading.draft : "";
    this.#screen = screen;
    this.#start = screen.emulator.follow(cursorLine(screen));
    this.#sign = draft ? line.slice(0, line.lastIndexOf(draft)) : beforeCursor;
  }

  follow(reading: Reading): void {
    this.#sawTyping ||= reading.kind !== "input" || reading.draft !== "";
  }

  read(reading: Reading, prompt: string, typedAhead: string): Lines {
    const cursor = cursorLine(this.#screen);
    const truncated = this.#start.line < this.#screen.emulator.oldestLine;
    const lines = linesBetween(this.#screen, this.#start.line, cursor);
    const cleared = !truncated && !lines[0]?.startsWith(this.#sign.trimEnd());
    if (cleared) {
      const shown = linesBetween(this.#screen, topLine(this.#screen), cursor);
      return { lines: shown, fresh: this.#sawTyping || cursor !== this.#start.line, truncated };
    }
    // Output with no final line break shares its line with the next prompt.
    const { beforeCursor } = viewOf(this.#screen);
    if (reading.kind === "input" && beforeCursor.endsWith(this.#sign)) {
      lines.push(beforeCursor.slice(0, -this.#sign.length));
    }
    if (truncated) return { lines, fresh: true, truncated };
    const { output, complete } = withoutEchoes(lines, this.#sign, prompt);
    return { lines: withoutTypeAhead(output, this.#sign, typedAhead), fresh: complete, truncated };
  }

  [Symbol.dispose](): void {
    this.#start[Symbol.dispose]();
  }

  typedPrompt(): string | undefined {
    const [line] = linesBetween(this.#screen, this.#start.line, cursorLine(this.#screen));
    return line?.startsWith(this.#sign) ? line.slice(this.#sign.length) : undefined;
  }
}

const SCROLL_BAR = / +[┃█]$/;

/** For a program that draws a conversation above an input box. */
class BoxReply implements ScreenReply {
  readonly #screen: Screen;
  readonly #patterns: ScreenPatterns;
  readonly #start: Followed;
  readonly #before: readonly string[];
  /** On the alternate screen, which has no history, the frames seen so far, joined. */
  #joined: string[];
  /** Where in them rows may last have gone by unseen. */
  #gapAt = -1;
  /** Whether the conversation has been seen to end differently than before. */
  #moved = false;

  constructor(screen: Screen, patterns: ScreenPatterns, reading: Reading) {
    this.#screen = screen;
    this.#patterns = patterns;
    this.#start = screen.emulator.follow(topLine(screen));
    this.#before = this.#conversation(reading) ?? [];
    this.#joined = [...this.#before];
  }

  follow(reading: Reading): void {
    const frame = this.#screen.modes.alternate && this.#conversation(reading);
    const { length } = this.#joined;
    if (frame && frame.at(-1) !== this.#before.at(-1)) this.#moved = true;
    if (frame && !stitch(this.#joined, frame, Math.max(this.#gapAt, 0))) this.#gapAt = length;
    if (this.#joined.length > 2 * HISTORY_LINES) {
      this.#joined = this.#joined.slice(-HISTORY_LINES);
      this.#gapAt = 0;
    }
  }

  read(reading: Reading, prompt: string): Lines {
    const all = this.#all(reading);
    const { echo, wrapMargin } = this.#patterns;
    const { from, repeats } = replyStart(this.#before, all, prompt, echo);
    const lines = wrapMargin === undefined
      ? all.slice(from)
      : unwrap(all.slice(from), this.#screen.size.cols - wrapMargin);
    const margin = this.#patterns.margin && new RegExp(this.#patterns.margin, "g");
    const text = lines.map((line) => margin ? line.replace(margin, "") : line);
    const forgotten = from === 0 && this.#start.line < this.#screen.emulator.oldestLine;
    return {
      lines: text,
      repeats,
      lacksEcho: !!echo && echoEnd(all, prompt, echo) === undefined,
      fresh: (!repeats || this.#moved) && text.some((line) => line.trim() !== ""),
      truncated: forgotten || this.#gapAt >= from,
    };
  }

  typedPrompt(reading: Reading): string | undefined {
    const { echo } = this.#patterns;
    const [now, before] = [this.#all(reading), this.#before]
      .map((lines) => lines.filter((line) => echo?.test(line)));
    return now.length > before.length ? now.at(-1)!.replace(echo!, "").trim() : undefined;
  }

  [Symbol.dispose](): void {
    this.#start[Symbol.dispose]();
  }

  #all(reading: Reading): readonly string[] {
    this.follow(reading);
    return this.#screen.modes.alternate ? this.#joined : this.#conversation(reading) ?? [];
  }

  /** The lines above the input box, if that shows. */
  #conversation(reading: Reading): string[] | undefined {
    if (!("top" in reading) || reading.top === undefined) return undefined;
    const top = topLine(this.#screen);
    const from = this.#screen.modes.alternate ? top : Math.min(this.#start.line, top);
    const { scrollBar = SCROLL_BAR } = this.#patterns;
    const lines = linesBetween(this.#screen, from, top + reading.top)
      .map((line) => line.replaceAll("\u00a0", " ").replace(scrollBar, ""))
      .filter((line) => !this.#patterns.ignore?.test(line));
    return lines.slice(0, lines.findLastIndex((line) => line !== "") + 1);
  }
}

/** Starts reading a reply from where `screen` is now. */
export function screenReply(screen: Screen, patterns: ScreenPatterns, now: Reading): ScreenReply {
  return patterns.prompt ? new LineReply(screen, now) : new BoxReply(screen, patterns, now);
}
