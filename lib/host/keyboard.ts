/** The way from every person's keys to the child. */
import { findMenu, looksLikeDialog } from "../agent/dialog.ts";
import { bytesOf, isTyping, type Key } from "../terminal/keys.ts";
import type { Child } from "./child.ts";
import { draftAfter } from "./draft.ts";

/** Input that the child has not read. Past this the host stops reading from whoever types. */
const MAX_UNREAD_BYTES = 16 << 20;

export class Keyboard {
  #draft = 0;
  #holds = 0;
  #held: Key[][] = [];
  #heldBytes = 0;

  constructor(private readonly child: Child) {}

  /** Whether someone seems to have a half-typed line. */
  get drafting(): boolean {
    return this.#draft > 0;
  }

  get full(): boolean {
    return (this.child.pty?.unwritten ?? 0) + this.#heldBytes > MAX_UNREAD_BYTES;
  }

  clearDraft(): void {
    this.#draft = 0;
  }

  type(keys: Key[]): void {
    if (this.#holds > 0) {
      this.#held.push(keys);
      for (const { bytes } of keys) this.#heldBytes += bytes.length;
      return;
    }
    if (!this.child.pty) return;
    this.child.write(bytesOf(keys));
    const draft = keys.reduce(draftAfter, this.#draft);
    if (this.#draft > 0 || draft === 0 || !this.#menuTakesKeys()) this.#draft = draft;
    const typed = keys.filter(isTyping);
    if (typed.length > 0) this.child.agent?.typed(bytesOf(typed));
    this.child.pty.awaitEcho();
  }

  /** In a menu, a digit or an arrow chooses at once and is left on no line. */
  #menuTakesKeys(): boolean {
    const { pty, screen } = this.child;
    const lines = pty?.lineLimit ? [] : screen.lines();
    return findMenu(lines) !== undefined && looksLikeDialog(lines);
  }

  /** Keeps keys back until disposed, so that they do not land inside a message being typed. */
  hold(): Disposable {
    this.#holds++;
    return {
      [Symbol.dispose]: (): void => {
        if (--this.#holds > 0) return;
        this.#heldBytes = 0;
        for (const keys of this.#held.splice(0)) this.type(keys);
      },
    };
  }
}
