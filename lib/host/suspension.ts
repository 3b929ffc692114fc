/**
 * On Ctrl+Z a full-screen program gives the terminal back and waits for a shell's `fg`. A session's
 * own program has no shell above it, so it is sent what `fg` would send.
 */
import type { Pty } from "../terminal/pty.ts";

/** How long a busy program may take to give the terminal back, and how often that is looked for. */
const SUSPEND_MS = 30_000, LOOK_MS = 100;

export class Suspension {
  #watching: ReturnType<typeof setInterval> | undefined;

  /** Call this just before Ctrl+Z is typed into `pty`. A job of a shell's is left to that shell. */
  expect(pty: Pty): void {
    if (pty.rawReader !== pty.pid) return;
    const deadline = performance.now() + SUSPEND_MS;
    let hasLetGo = false;
    clearInterval(this.#watching);
    this.#watching = setInterval(() => {
      const isSuspended = pty.lineLimit !== undefined;
      // It may let go before it listens for the signal, so that is sent until it has an effect.
      if (isSuspended) continueGroup(pty.pid);
      if ((hasLetGo && !isSuspended) || performance.now() > deadline) clearInterval(this.#watching);
      hasLetGo ||= isSuspended;
    }, LOOK_MS);
    Deno.unrefTimer(this.#watching);
  }
}

function continueGroup(pid: number): void {
  try {
    Deno.kill(-pid, "SIGCONT");
  } catch {
    // It has just exited.
  }
}
