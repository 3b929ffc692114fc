/** Types messages into a program whose turns relaykit does not follow. */
import type { Submission } from "../agent/agent.ts";
import { asksForConsent, looksLikeDialog } from "../agent/screen/dialog.ts";
import { viewOf } from "../agent/screen/view.ts";
import { concat, encode } from "../bytes.ts";
import { printableLines } from "../terminal/printable.ts";
import type { Pty } from "../terminal/pty.ts";
import { PASTE_END, PASTE_START } from "../terminal/sequences.ts";
import { pause } from "../wait.ts";
import type { Obstacle } from "../wire/messages.ts";
import type { Child } from "./child.ts";
import type { Keyboard } from "./keyboard.ts";

/**
 * A program may discard what is typed before it has set its terminal up. It is taken to have done
 * so when it has printed and paused, or else after the longer wait.
 */
const START = { quietMs: 200, silentMs: 1000, atMostMs: 3000 };
/** After a message, and after a person's key, a moment for a dialog that it may bring up. */
const SETTLE_MS = 40, PERSON_SETTLE_MS = 500;
/** Agents take an Enter within 100 ms of a paste for part of the paste. */
const ENTER_GAP_MS = 150;
/** Ctrl+D hands a begun line to the program without ending it. */
const PUSH_LINE = Uint8Array.of(4);

export class Typist {
  /** The start of the program that has been seen to be ready. */
  #readySince: number | undefined;
  #typedAt = -Infinity;

  constructor(private readonly child: Child, private readonly keyboard: Keyboard) {}

  obstacle(): Obstacle | undefined {
    if (!this.child.pty || !this.#hasStarted()) return "starting";
    if (this.keyboard.drafting) return "draft";
    const { rows, beforeCursor } = viewOf(this.child.screen);
    if (looksLikeDialog(rows) || asksForConsent(beforeCursor)) return "dialog";
    return performance.now() - this.keyboard.typedAt < PERSON_SETTLE_MS ? "starting" : undefined;
  }

  /** A message counts as delivered once the program has read it: a crash discards unread input. */
  async submit(_id: string, message: string): Promise<Submission> {
    const { pty } = this.child;
    if (!pty) return "untouched";
    const delivered = await this.#type(pty, printableLines(message)) && await pty.consumed();
    this.#typedAt = performance.now();
    return delivered ? "delivered" : "uncertain";
  }

  async #type(pty: Pty, text: string): Promise<boolean> {
    using _held = this.keyboard.hold();
    const [limit, bracketed] = [pty.lineLimit, this.child.screen.modes.isOn("?2004")];
    const body = encode(bracketed ? PASTE_START + text + PASTE_END : text);
    if (!await pty.write(limit ? withinLineLimit(body, limit) : body)) return false;
    if (!limit || bracketed) await pause(ENTER_GAP_MS);
    return await pty.write(encode("\r"));
  }

  #hasStarted(): boolean {
    const { startedAt, screen: { lastOutputAt } } = this.child;
    const now = performance.now();
    const ready = lastOutputAt > startedAt
      ? now - lastOutputAt >= START.quietMs || now - startedAt >= START.atMostMs
      : now - startedAt >= START.silentMs;
    if (ready) this.#readySince = startedAt;
    return this.#readySince === startedAt && now - this.#typedAt >= SETTLE_MS;
  }
}

/** Breaks up lines that the kernel's line editor would cut short. */
function withinLineLimit(bytes: Uint8Array, limit: number): Uint8Array {
  const parts: Uint8Array[] = [];
  for (let at = 0; at < bytes.length;) {
    const room = bytes.subarray(at, at + limit - 1);
    const part = room.subarray(0, room.lastIndexOf(0x0a) + 1 || room.length);
    parts.push(part);
    at += part.length;
    if (part.length === limit - 1 && part.at(-1) !== 0x0a) parts.push(PUSH_LINE);
  }
  return concat(parts);
}
