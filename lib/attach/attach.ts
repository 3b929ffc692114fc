/** Attaches this process's terminal to a session, and gives it back as it was. */
import { makeRaw } from "../terminal/libc.ts";
import { readKeys } from "../terminal/keys.ts";
import { STDIO, terminalSize } from "../terminal/own_terminal.ts";
import { sameSize } from "../terminal/size.ts";
import { onAbort, within } from "../wait.ts";
import { Channel } from "../wire/channel.ts";
import { Attachment } from "./attachment.ts";
import { StreamDisplay } from "./display.ts";
import type { Exit, Losses, Policy } from "./machine.ts";
import type { PredictMode } from "./round_trip.ts";
import type { Route } from "./route.ts";
import { TerminalDisplay } from "./terminal_display.ts";

/** How long a terminal that is not reading may delay a detach. */
const RESTORE_MS = 2000;

export interface AttachOptions extends Omit<Policy, "maxBackoffMs"> {
  /** When to show typed characters ahead of their echo. The default is `auto`. */
  readonly predict?: PredictMode;
  /** Ends the attach. Its reason is the name of a signal. */
  readonly signal: AbortSignal;
  /** Gets the news that a status line would show, when stdout is no terminal. */
  tell(news: string): void;
}

export interface Detached {
  readonly name: string;
  readonly exit: Exit;
  /** Keys that an outage cost, if the attach ended in one. */
  readonly losses?: Losses;
}

/** Throws if the first connection fails. Until that is made, the terminal is left alone. */
export async function attach(route: Route, options: AttachOptions): Promise<Detached> {
  const { mode, predict, signal, tell } = options;
  const sizeAtGreeting = terminalSize();
  const stdio = new Channel(STDIO);
  const [keyboard, screen] = [Deno.stdin.isTerminal(), Deno.stdout.isTerminal()];
  const display = screen
    ? new TerminalDisplay(stdio, mode, predict)
    : new StreamDisplay(stdio, tell);
  const policy = { ...options, maxBackoffMs: route.maxBackoffMs };
  const attachment = new Attachment(route, policy, display, stdio);
  const first = await attachment.connect(signal);

  // A viewer in a pipeline leaves the keyboard to the pager.
  const readsKeys = !keyboard || screen || mode !== "view";
  using cleanUp = new DisposableStack();
  cleanUp.use(keyboard && readsKeys ? makeRaw(0, false) : makeRaw(1, true));
  const finished = attachment.run(first);
  const end = (signal: string): void => attachment.dispatch({ type: "signal", signal });
  cleanUp.use(onAbort(signal, () => end(signal.reason)));
  cleanUp.use(onAbort(stdio.signal, () => end(screen ? "SIGHUP" : "SIGPIPE")));
  if (screen) {
    const resized = (): void => attachment.resized();
    Deno.addSignalListener("SIGWINCH", resized);
    cleanUp.defer(() => Deno.removeSignalListener("SIGWINCH", resized));
    if (!sameSize(sizeAtGreeting, terminalSize())) resized();
  }
  // The end of piped input is no wish to detach, but a terminal ends only by hanging up.
  if (readsKeys) forwardKeys(stdio, attachment).then(() => keyboard && end("SIGHUP"));

  const { exit, link, losses } = await finished;
  const leaving = attachment.leave();
  display.close();
  await Promise.all([leaving, flush(stdio, exit!, signal)]);
  return { name: attachment.name, exit: exit!, losses: link.is === "up" ? undefined : losses };
}

function forwardKeys(stdio: Channel, attachment: Attachment): Promise<void> {
  return readKeys(
    () => attachment.backpressure()?.then(() => stdio.readBytes()) ?? stdio.readBytes(),
    (keys) => attachment.type(keys),
  );
}

/** Waits for stdout: for all of a session's last output, but only briefly when asked to leave. */
async function flush(stdio: Channel, { reason }: Exit, signal: AbortSignal): Promise<void> {
  if (reason !== "detached" && reason !== "signal") {
    const interrupted = Promise.withResolvers<void>();
    using _interruption = onAbort(signal, interrupted.resolve);
    await Promise.race([stdio.drained(), interrupted.promise]);
  }
  await within(RESTORE_MS, stdio.drained());
}
