/** The way from every person's keys to the child. */
import { findMenu, looksLikeDialog } from "../agent/screen/dialog.ts";
import type { Actor } from "../protocol/actor.ts";
import { bytesOf, isTyping, type Key } from "../terminal/keys.ts";
import { AFTER_KEY_MS, attend } from "../terminal/poller.ts";
import { groupHasEnded } from "../terminal/process_tree.ts";
import type { Child } from "./child.ts";
import { draftAfter, NO_DRAFT } from "./draft.ts";
import { Suspension } from "./suspension.ts";

/** Input that the child has not read. Past this the host stops reading from whoever types. */
const MAX_UNREAD_BYTES = 16 << 20;
/** By now the last key has had its echo. */
const ECHO_MS = 300;
const ENTERS = [0x0d, 0x0a];
const CTRL_Z = 0x1a;

export class Keyboard {
  /** When a person last typed, by `performance.now()`. */
  typedAt = -Infinity;
  /** May give something to put before the first key of a line. */
  beforeDraft: ((key: Key) => Key | undefined) | undefined;
  readonly #suspension = new Suspension();
  #draft = NO_DRAFT;
  /** The cursor's row before the draft, and whether the draft has been seen to echo in it. */
  #emptyRow = { text: "", echoed: false };
  #reader: number | undefined;
  #holds = 0;
  #held: { keys: Key[]; from: Actor; hasWaited?: boolean }[] = [];
  #heldBytes = 0;

  /**
   * `typing` hears who types, before the turn driver hears of their keys. `beforeEnter` may keep an
   * Enter back for a moment, with the keys that follow it.
   */
  constructor(
    private readonly child: Child,
    private readonly typing: (who: Actor) => void,
    private readonly beforeEnter: () => Promise<void> | undefined,
  ) {}

  /** Whether someone seems to have a half-typed line. */
  get drafting(): boolean {
    if (this.#draft.length > 0 && this.#draftIsGone()) this.clearDraft();
    return this.#draft.length > 0;
  }

  get full(): boolean {
    return (this.child.pty?.unwritten ?? 0) + this.#heldBytes > MAX_UNREAD_BYTES;
  }

  clearDraft(): void {
    this.#draft = NO_DRAFT;
  }

  type(keys: Key[], from: Actor): void {
    if (this.#holds > 0) {
      this.#held.push({ keys, from });
      for (const { bytes } of keys) this.#heldBytes += bytes.length;
      return;
    }
    const first = this.#draft.length === 0 && keys.length > 0 && this.beforeDraft?.(keys[0]);
    if (first) keys = [first, ...keys];
    const enter = keys.findIndex(({ kind, code }) => kind === "key" && ENTERS.includes(code!));
    const leave = enter < 0 ? undefined : this.beforeEnter();
    if (!leave) return this.#pass(keys, from);
    if (enter > 0) this.#pass(keys.slice(0, enter), from);
    const held = this.hold();
    this.#held.push({ keys: keys.slice(enter), from, hasWaited: true });
    leave.finally(() => held[Symbol.dispose]());
  }

  #pass(keys: Key[], from: Actor): void {
    if (!this.child.pty) return;
    const typed = keys.filter(isTyping);
    // A key may end the program that reads it, so its reader is looked up first.
    if (typed.length > 0) this.#reader = this.child.pty.rawReader;
    if (typed.some(({ code }) => code === CTRL_Z)) this.#suspension.expect(this.child.pty);
    this.child.write(bytesOf(keys));
    if (typed.length > 0) this.typedAt = performance.now();
    this.#followDraft(typed);
    if (typed.length > 0) {
      this.typing(from);
      this.child.agent?.typed(bytesOf(typed));
    }
    attend(AFTER_KEY_MS);
  }

  /** Keeps keys back until disposed, so that they do not land inside a message being typed. */
  hold(): Disposable {
    this.#holds++;
    return {
      [Symbol.dispose]: (): void => {
        if (--this.#holds > 0) return;
        this.#heldBytes = 0;
        for (const { keys, from, hasWaited } of this.#held.splice(0)) {
          if (hasWaited) this.#pass(keys, from);
          else this.type(keys, from);
        }
      },
    };
  }

  #followDraft(typed: Key[]): void {
    const draft = typed.reduce(draftAfter, this.#draft);
    if (this.#draft.length === 0 && draft.length > 0) {
      const lines = this.child.screen.lines();
      // In a menu, a digit or an arrow chooses at once and is left on no line.
      if (this.#reader && findMenu(lines) && looksLikeDialog(lines)) return;
      this.#emptyRow = { text: this.#cursorRow(), echoed: false };
    } else if (draft.length > 0 && typed.some(({ kind }) => kind === "key")) {
      const [row, { text }] = [this.#cursorRow(), this.#emptyRow];
      this.#emptyRow.echoed ||= text !== "" && row !== text && row.startsWith(text);
    }
    this.#draft = draft;
  }

  /** Whether the program that read the keys has ended, or the line is back to its bare prompt. */
  #draftIsGone(): boolean {
    if (this.#reader && groupHasEnded(this.#reader)) return true;
    const answered = this.child.screen.lastOutputAt > this.typedAt &&
      performance.now() - this.typedAt > ECHO_MS;
    return answered && this.#emptyRow.echoed && this.#cursorRow() === this.#emptyRow.text;
  }

  /** The row that the cursor is on, up to the cursor or the end of its text. */
  #cursorRow(): string {
    const { active } = this.child.screen.terminal.buffer;
    return active.getLine(active.baseY + active.cursorY)!.translateToString(true).trimEnd().padEnd(
      active.cursorX,
    );
  }
}
