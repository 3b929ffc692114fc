/** Attaches this process's terminal to a session, and gives it back as it was. */
import { messageOf } from "../failure.ts";
import { makeRaw } from "../terminal/libc.ts";
import { KeyReader } from "../terminal/keys.ts";
import { quickStdio, terminalSize } from "../terminal/own_terminal.ts";
import { sameSize } from "../terminal/size.ts";
import { onAbort, pollUntil, within } from "../wait.ts";
import { Channel } from "../wire/channel.ts";
import { Attachment } from "./attachment.ts";
import { StreamDisplay } from "./display.ts";
import type { Exit, Losses, Policy } from "./machine.ts";
import type { Way } from "./prefix.ts";
import type { PredictMode } from "./round_trip.ts";
import type { Route } from "./route.ts";
import { TerminalDisplay } from "./terminal_display.ts";
import { takeTypedAhead } from "./terminal_probe.ts";

/** How long a terminal that is not reading may delay a detach. */
const RESTORE_MS = 2000;
/** How long a terminal that has not answered a query may delay it. */
const LAST_REPLIES_MS = 200;

/** The sessions beside the attached one. */
export interface Fleet {
  neighbour(way: Way): Promise<string | undefined>;
  /** Tells how many of them need a person, until `signal` aborts. */
  count(tell: (count: number) => void, signal: AbortSignal): Promise<void>;
  /** Attaches to the session `name` in place of this attach, which must be over. */
  goTo(name: string): Promise<void>;
}

export interface AttachOptions extends Omit<Policy, "maxBackoffMs" | "switches"> {
  /** Known if the session was named, and used only at a terminal. */
  readonly fleet?: Fleet;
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
  /** Whether stdout was a pipe whose reader has gone. */
  readonly readerLeft: boolean;
  /** What is missing from the output, if anything is. In a pipe or a file, that is a failure. */
  readonly gap?: { readonly message: string; readonly fails: boolean };
}

/** Throws if the first connection fails. Until that is made, the terminal is left alone. */
export async function attach(route: Route, options: AttachOptions): Promise<Detached> {
  const { mode, predict, signal, tell } = options;
  const sizeAtGreeting = terminalSize();
  const stdio = new Channel(quickStdio());
  const [keyboard, screen] = [Deno.stdin.isTerminal(), Deno.stdout.isTerminal()];
  const display = screen
    ? new TerminalDisplay(stdio, mode, predict)
    : new StreamDisplay(stdio, tell);
  const fleet = keyboard && screen ? options.fleet : undefined;
  const policy = { ...options, maxBackoffMs: route.maxBackoffMs, switches: fleet !== undefined };
  const attachment = new Attachment(route, policy, display, stdio, screen, fleet?.neighbour);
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
  if (mode === "drive") {
    const counting = cleanUp.adopt(new AbortController(), (controller) => controller.abort());
    // The count is a courtesy, and a fault in it must not disturb the attach.
    fleet?.count((count) => attachment.showNeedy(count), counting.signal).catch(() => {});
  }
  const typedAhead = takeTypedAhead();
  if (typedAhead.length > 0) attachment.type(typedAhead);
  // The end of piped input is no wish to detach, but a terminal ends only by hanging up.
  if (readsKeys) forwardKeys(stdio, attachment).then(() => keyboard && end("SIGHUP"));

  const { exit, link, losses } = await finished;
  const leaving = attachment.leave();
  display.close();
  await Promise.all([leaving, flush(stdio, exit!, signal)]);
  await pollUntil(() => !display.awaitsReplies, LAST_REPLIES_MS);
  const message = screen && !attachment.missedEnd ? undefined : describeGap(attachment, stdio);
  return {
    name: attachment.name,
    exit: exit!,
    losses: link.is === "up" ? undefined : losses,
    readerLeft: stdio.writeError instanceof Deno.errors.BrokenPipe,
    gap: message === undefined ? undefined : { message, fails: !screen },
  };
}

function describeGap(attachment: Attachment, { writeError, unsent }: Channel): string | undefined {
  // A reader that has left wanted no more.
  if (writeError && !(writeError instanceof Deno.errors.BrokenPipe)) {
    return `cannot write the output: ${messageOf(writeError)}`;
  }
  if (attachment.missedEnd) return "the end of its output is missing; 'relaykit screen' shows it";
  if (attachment.skipped) return "some output was skipped, as it was not read in time";
  if (unsent > 0) return `the last ${unsent} bytes of output were not read`;
}

async function forwardKeys(stdio: Channel, attachment: Attachment): Promise<void> {
  const reader = new KeyReader((keys) => attachment.type(keys));
  await stdio.forEachChunk((bytes) => {
    reader.push(bytes);
    return attachment.backpressure();
  });
  reader.end();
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
