/** Tells a CLI's suggested next prompt, where that is not dim, from a person's draft. */
import type { Reading } from "./reading.ts";
import { DEFAULT_COLOUR } from "./view.ts";

/** Text that shows in the box this soon after a person's key may have come of that key. */
const ECHO_MS = 3000;

/**
 * A suggestion takes the place of the box's placeholder, and so has its colour, whatever the theme.
 * Without colours, it is text that has come by itself, and that the cursor has never passed.
 */
export class Suggestions {
  #hintColour = DEFAULT_COLOUR;
  /** The time of a person's last key, if there was one since the last prompt. */
  #keyedAt: number | undefined;
  #lastDraft = "";
  /** Whether the last reading was of the box. */
  #isShown = false;
  #suggested: string | undefined;

  /** A person has pressed a key that may put text into the box. */
  noteKey(now: number): void {
    this.#keyedAt = now;
  }

  /** A prompt is sent, by a person or by relaykit, which leaves nothing of theirs in the box. */
  noteSent(): void {
    this.#keyedAt = undefined;
  }

  /** `reading`, with an empty draft if the box holds only a suggestion. */
  without(reading: Reading, now: number): Reading {
    const wasShown = this.#isShown;
    this.#isShown = reading.kind === "input";
    if (reading.kind !== "input" || !reading.drawn) return reading;
    const { colour, isPlaceholder, followsCursor } = reading.drawn;
    const { draft } = reading;
    if (isPlaceholder) this.#hintColour = colour ?? DEFAULT_COLOUR;
    // What a person types while the agent works is first read when that is over.
    const mayBeTyped = this.#keyedAt !== undefined &&
      (!wasShown || this.#lastDraft !== "" || now - this.#keyedAt < ECHO_MS);
    // On a busy machine, the box may never be seen empty between a prompt and the suggestion.
    if (followsCursor && draft !== "" && !mayBeTyped) this.#suggested = draft;
    // The person has accepted it, or typed the same.
    if (!followsCursor && draft === this.#suggested) this.#suggested = undefined;
    this.#lastDraft = draft;

    const hasColours = this.#hintColour !== DEFAULT_COLOUR;
    const isSuggestion = hasColours
      ? colour === this.#hintColour
      : draft !== "" && draft === this.#suggested;
    return isSuggestion ? { ...reading, draft: "" } : reading;
  }
}
