/** The driver's eyes: reads the screen once for each change, and follows a reply across frames. */
import { decode } from "../../bytes.ts";
import type { Screen } from "../../terminal/screen.ts";
import { BLANK, type Gained } from "../machine/state.ts";
import type { ScreenPatterns } from "../profiles/profile.ts";
import { type Reading, readScreen, stillRows } from "./reading.ts";
import { joinLines, squash } from "./reply_text.ts";
import { type ScreenReply, screenReply } from "./screen_reply.ts";
import { Suggestions } from "./suggestions.ts";
import { viewOf } from "./view.ts";

/** The longest pause within one frame, and the largest frame, that are waited for. */
const FRAME_MS = 500, FRAME_BYTES = 32 << 10;
const NOTHING: Gained = { text: "", fresh: false, truncated: false };

export class Watcher {
  /** Whether frames are worth keeping for a reply. */
  following = false;
  /** What a person has typed since the mark, while the terminal itself was echoing. */
  typedAhead = "";
  readonly suggestions: Suggestions = new Suggestions();
  readonly #screen: Screen;
  readonly #patterns: ScreenPatterns;
  readonly #quoted = new Set<string>();
  /** The rows of the last screen with an empty input, and of the last such before the mark. */
  #atRest: readonly string[] = [];
  #beforeMark: readonly string[] = [];
  #frame = "";
  #reading: Reading = BLANK;
  #reply: ScreenReply | undefined;
  #gained: Gained | undefined;
  #startedAt = 0;
  #still = { text: "", since: 0 };

  constructor(screen: Screen, patterns: ScreenPatterns) {
    this.#screen = screen;
    this.#patterns = patterns;
  }

  /** A new child has started. Until it prints, the screen is the last child's. */
  restart(): void {
    this.#startedAt = this.#screen.output.end;
    this.#reply?.[Symbol.dispose]();
    this.#reply = undefined;
  }

  read(): Reading {
    const { output, size } = this.#screen;
    if (output.end === this.#startedAt) return BLANK;
    const frame = `${output.end} ${size.cols} ${size.rows}`;
    if (frame === this.#frame || this.#inMidFrame()) return this.#reading;
    this.#frame = frame;
    this.#gained = undefined;
    const view = viewOf(this.#screen);
    for (const row of this.#quoted) if (!view.rows.includes(row)) this.#quoted.delete(row);
    const shown = readScreen(this.#patterns, view, this.#quoted);
    this.#reading = this.suggestions.without(shown, performance.now());
    if (this.#reading.kind === "input" && this.#reading.draft === "") this.#atRest = view.rows;
    if (this.#patterns.ticking) {
      const text = stillRows(this.#patterns, view).join("\n");
      if (text !== this.#still.text) this.#still = { text, since: this.#screen.lastOutputAt };
    }
    if (this.following) this.#reply?.follow(this.#reading);
    return this.#reading;
  }

  /** When the child last printed, other than to redraw what the profile says ticks by itself. */
  get lastActiveAt(): number {
    return this.#patterns.ticking ? this.#still.since : this.#screen.lastOutputAt;
  }

  /** The row that passes for a sign of work is only part of the conversation. */
  ignoreSign(sign: string): void {
    this.#quoted.add(sign);
    this.#frame = "";
  }

  /** A prompt is about to be sent: what is on the screen now is not its reply. */
  mark(): void {
    const reading = this.read();
    this.#reply?.[Symbol.dispose]();
    this.#reply = screenReply(this.#screen, this.#patterns, reading);
    this.#beforeMark = this.#atRest;
    this.typedAhead = "";
    this.#gained = undefined;
    this.following = true;
  }

  gained(prompt: string): Gained {
    const reading = this.read();
    if (!this.#reply) return NOTHING;
    if (this.#gained) return this.#gained;
    const { lines, ...rest } = this.#reply.read(reading, prompt, this.typedAhead);
    const text = joinLines(lines);
    return this.#gained = { ...rest, text, error: this.#patterns.error?.exec(text)?.[0] };
  }

  /** The same for a command. Where that has no echo, the list of commands may have hidden old rows. */
  gainedByCommand(command: string): Gained {
    const gained = this.gained(command);
    if (!gained.lacksEcho) return gained;
    const old = squash(this.#beforeMark.join("").replace(/[│┃█]/g, ""));
    const isNew = (line: string): boolean => !old.includes(squash(line.replace(/[│┃█]/g, "")));
    const text = joinLines(gained.text.split("\n").filter(isNew));
    return { ...gained, text, truncated: false, error: this.#patterns.error?.exec(text)?.[0] };
  }

  /** Whether a row above the input is the echo of a prompt, other than of a command. */
  showsPrompts(): boolean {
    const reading = this.read();
    const { echo } = this.#patterns;
    const above = this.#screen.lines().slice(0, "top" in reading ? reading.top : undefined);
    return !echo || above.some((row) => echo.test(row) && !row.replace(echo, "").startsWith("/"));
  }

  typedPrompt(): string | undefined {
    return this.#reply?.typedPrompt(this.read());
  }

  /** Whether the child has begun a synchronized update, and is likely to finish it. */
  #inMidFrame(): boolean {
    const { output, lastOutputAt } = this.#screen;
    if (performance.now() - lastOutputAt > FRAME_MS) return false;
    const recent = decode(output.view(Math.max(output.end - FRAME_BYTES, 0), output.end));
    return recent.lastIndexOf("\x1b[?2026h") > recent.lastIndexOf("\x1b[?2026l");
  }
}
