/** How a host ends: the child first, then the files, the lock, and last its clients. */
import { messageOf } from "../failure.ts";
import { writeLastScreen } from "../store/last_screen.ts";
import { type Outcome, writeOutcome } from "../store/outcome.ts";
import { colouredLines } from "../terminal/paint.ts";
import type { ChildStatus } from "../terminal/pty.ts";
import { pause, within } from "../wait.ts";
import type { TurnEnd } from "../protocol/turn_end.ts";
import type { Ending } from "../wire/messages.ts";
import type { Clients } from "./clients.ts";
import type { HostContext } from "./context.ts";

/** How long a message that is being typed may delay the end. */
const LAST_MESSAGE_MS = 1000;
/** Clients get the last output while they keep reading; viewers, not for ever. */
const LINGER = { stalledMs: 3000, atMostMs: 30_000, checkMs: 100 };

/** Why a host ends. An interruption is no end of the session, and leaves no outcome. */
export interface EndRequest {
  readonly reason: Ending["reason"] | "interrupted";
  readonly turn?: TurnEnd;
}

/** Delivers messages until the child has `exited` or an end is `asked` for, then closes down. */
export async function runToEnd(
  context: HostContext,
  exited: Promise<ChildStatus>,
  asked: Promise<EndRequest>,
  resources: AsyncDisposable,
): Promise<Outcome | undefined> {
  const { child, delivery, identity: { id, epoch } } = context;
  const delivering = delivery.run();
  const byItself = exited.then((): EndRequest => ({ reason: "exited" }));
  const { reason, turn } = await Promise.race([asked, byItself]);
  delivery.stop();
  await within(LAST_MESSAGE_MS, delivering);
  child.end();
  const [status] = await Promise.all([exited, delivering]);

  const ending = reason === "interrupted" ? undefined : { reason, ...status };
  const { recordingError } = child;
  const hasFailed = status.code !== 0 || child.agent?.wasRefused;
  const error = reason === "exited" && hasFailed ? child.agentError : undefined;
  const printed = { epoch, offset: child.screen.output.end };
  const outcome = ending &&
    { id, ...ending, turn, error, recordingError, printed, endedAt: Date.now() };
  save(context, outcome);
  await resources[Symbol.asyncDispose]();
  await drainAndCloseClients(context.clients, ending);
  return outcome;
}

function save(
  { spec: { dir }, identity: { id }, child, warn }: HostContext,
  outcome?: Outcome,
): void {
  const { screen } = child;
  const writes = [
    () => outcome && writeOutcome(dir, outcome),
    () => writeLastScreen(dir, { id, lines: colouredLines(screen, true), rows: screen.size.rows }),
  ];
  for (const write of writes) {
    try {
      write();
    } catch (error) {
      warn(messageOf(error));
    }
  }
}

async function drainAndCloseClients(clients: Clients, ending: Ending | undefined): Promise<void> {
  const start = performance.now();
  const left = new AbortController();
  const leaving = [...clients.members].map((member) => clients.dismiss(member, ending));
  Promise.all(leaving).then(() => left.abort());
  while (!left.signal.aborted) {
    await pause(LINGER.checkMs, left.signal);
    const now = performance.now();
    for (const { channel, feed } of clients.members) {
      const stalledMs = Math.min(feed?.stalledMs ?? now - channel.waitingSince, now - start);
      const overdue = !feed?.paces && now - start > LINGER.atMostMs;
      if (stalledMs > LINGER.stalledMs || overdue) channel.close();
    }
  }
}
