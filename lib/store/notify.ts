/** Runs the user's `notify` command. Whatever that does, it holds nothing up. */
import { encode } from "../bytes.ts";
import { messageOf } from "../failure.ts";
import { printable } from "../terminal/printable.ts";
import { readSettings } from "./settings.ts";

/** A command that has not finished by now is killed. */
const TIMEOUT_MS = 30_000;
/** A command that hangs must not pile up. Notices past this many are dropped. */
const MAX_RUNNING = 8;
/** With this, a notice fits a pipe's buffer, so that a command need not read it. */
const MAX_TEXT_LENGTH = 1000;

/** What the command gets on stdin. */
export interface Notice {
  readonly event: "attention" | "finished" | "limited" | "died";
  readonly session: string;
  /** One line for a person. */
  readonly message: string;
  readonly cwd?: string;
  readonly dataDir: string;
  /** With `attention`, the id to give `relaykit answer --request`, if there is something to answer. */
  readonly request?: string;
  /** For a turn that has finished, or that has failed and needs attention: which, and how it ended. */
  readonly turn?: string;
  readonly result?: string;
}

let running = 0;

/** Resolves once the command has been started and given the notice. It never rejects. */
export async function notify(notice: Notice, warn: (message: string) => void): Promise<void> {
  const failed = (cause: string): void => warn(`the notify command ${cause}`);
  try {
    // Read each time, so that a change reaches the sessions that are running.
    const [program, ...args] = (await readSettings()).notify ?? [];
    if (program === undefined) return;
    if (running >= MAX_RUNNING) return failed(`is still running ${MAX_RUNNING} times; skipped`);
    const command = new Deno.Command(program, {
      args,
      cwd: "/",
      stdin: "piped",
      stdout: "null",
      stderr: "null",
      detached: true,
    }).spawn();
    running++;
    const timer = setTimeout(() => killGroup(command.pid), TIMEOUT_MS);
    Deno.unrefTimer(timer);
    command.unref();
    command.status.then(({ success, code }) => {
      running--;
      clearTimeout(timer);
      if (!success) failed(`exited with status ${code}`);
    });
    const message = printable(notice.message.slice(0, MAX_TEXT_LENGTH).toWellFormed());
    const stdin = command.stdin.getWriter();
    const line = encode(`${JSON.stringify({ ...notice, message, at: Date.now() })}\n`);
    await Promise.allSettled([stdin.write(line), stdin.close()]);
  } catch (error) {
    failed(`did not run: ${messageOf(error)}`);
  }
}

function killGroup(leader: number): void {
  try {
    Deno.kill(-leader, "SIGKILL");
  } catch {
    // It has just ended.
  }
}
