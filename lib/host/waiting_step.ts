/** Says when a flow step's program, whose turns are not followed, is waiting for a person. */
import { asksForConsent, looksLikeDialog } from "../agent/screen/dialog.ts";
import { viewOf } from "../agent/screen/view.ts";
import { setBlocked } from "../store/blocked.ts";
import { wakeFollowers } from "../store/lock.ts";
import type { Child } from "./child.ts";
import type { Keyboard } from "./keyboard.ts";

const CHECK_MS = 500;
/** A program that has printed, or been typed to, more lately than this is taken to be at work. */
const QUIET_MS = 1500;

/** Keeps the `blocked.input` file of `dir` true, until disposed. */
export function watchForWaiting(dir: string, child: Child, keyboard: Keyboard): Disposable {
  let shown = false;
  const show = (waiting: boolean): void => {
    if (waiting === shown) return;
    setBlocked(dir, "input", shown = waiting);
    wakeFollowers(dir);
  };
  const timer = setInterval(() => show(isWaiting(child, keyboard)), CHECK_MS);
  return {
    [Symbol.dispose](): void {
      clearInterval(timer);
      setBlocked(dir, "input", false);
    },
  };
}

function isWaiting({ pty, screen, startedAt }: Child, { typedAt }: Keyboard): boolean {
  const activeAt = Math.max(startedAt, screen.lastOutputAt, typedAt);
  if (!pty || performance.now() - activeAt < QUIET_MS) return false;
  if (pty.awaitsInput || pty.rawReader !== undefined) return true;
  const { rows, beforeCursor } = viewOf(screen);
  return looksLikeDialog(rows) || asksForConsent(beforeCursor);
}
