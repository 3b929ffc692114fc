/**
 * Finds the reply to one prompt. The server's "last reply" has no tie to a prompt, and stays the
 * previous one until another appears. So it is taken only if the screen shows it below this prompt.
 */
import { linesBetween, topLine } from "../agent/screen/view.ts";
import type { Mirror } from "./mirror.ts";

/** This much of a prompt's start is enough to know its echo by. */
const ECHO_LETTERS = 40;
/** What agents show in place of a long paste. */
const FOLDED_PASTE = /\[Pasted /i;

/** What the screen has gained since a prompt was sent. */
export interface Gained {
  /** What stands below the prompt's echo. */
  readonly text: string;
  /** Whether the agent has been seen to take the prompt. */
  readonly echoed: boolean;
  /** The error that the agent shows there. */
  readonly error?: string;
  readonly truncated?: boolean;
}

/** `text` as it is whatever wraps it, indents it or draws a box round it. */
function letters(text: string): string {
  return text.replace(/[^\p{L}\p{N}]/gu, "") || text.replace(/\s/g, "");
}

/** Whether the server's `reply` is among what was `gained`. */
export function belongs(reply: string, gained: Gained): boolean {
  const haystack = /[\p{L}\p{N}]/u.test(reply)
    ? letters(gained.text)
    : gained.text.replace(/\s/g, "");
  return gained.echoed && reply.trim() !== "" && haystack.includes(letters(reply));
}

/** The lines that follow the echo of `prompt` among `lines`, if they hold one. */
export function afterEcho(
  lines: readonly string[],
  prompt: string,
  which: "first" | "last",
): string[] | undefined {
  const own = prompt.split("\n").filter((line) => line.trim());
  const hasLetters = /[\p{L}\p{N}]/u.test(own[0] ?? "");
  const head = hasLetters
    ? letters(own[0]).slice(0, ECHO_LETTERS)
    : own[0]?.trim().slice(0, ECHO_LETTERS);
  const isEcho = (line: string): boolean =>
    (hasLetters ? letters(line) : line).includes(head) || FOLDED_PASTE.test(line);
  const at = which === "first" ? lines.findIndex(isEcho) : lines.findLastIndex(isEcho);
  if (at < 0) return undefined;
  // The rest of a long prompt may quote an earlier reply.
  const rest = letters(prompt);
  const goesOn = (line: string): boolean => rest.includes(letters(line));
  const isLong = own.length > 1 || !letters(lines[at]).includes(rest);
  const end = lines.findIndex((line, index) => index > at && !(isLong && goesOn(line)));
  return end < 0 ? [] : lines.slice(end);
}

/** Made just before a prompt is sent. */
export class ReplyReader {
  readonly #top: number;
  readonly #before: readonly string[];
  #echoed = false;

  constructor(private readonly mirror: Mirror, private readonly prompt: string) {
    this.#top = topLine(mirror.screen);
    this.#before = this.#lines();
    mirror.known?.watcher.mark();
  }

  gained(): Gained {
    const { known, screen } = this.mirror;
    if (known) {
      const { text, fresh, error, truncated } = known.watcher.gained(this.prompt);
      return {
        text: fresh ? text : "",
        echoed: fresh,
        error: fresh ? error : undefined,
        truncated,
      };
    }
    const lines = this.#lines();
    const changedAt = lines.findIndex((line, at) => line !== this.#before[at]);
    const changed = changedAt < 0 ? [] : lines.slice(changedAt);
    // A full-screen agent draws earlier turns again, and one of them may have had the same prompt.
    const below = afterEcho(changed, this.prompt, screen.modes.alternate ? "last" : "first");
    this.#echoed ||= below !== undefined;
    // An echo that was there and no longer is has been pushed off the screen by the reply.
    return { text: (below ?? (this.#echoed ? changed : [])).join("\n"), echoed: this.#echoed };
  }

  #lines(): string[] {
    const { screen } = this.mirror;
    return linesBetween(screen, screen.modes.alternate ? topLine(screen) : this.#top, Infinity);
  }
}
