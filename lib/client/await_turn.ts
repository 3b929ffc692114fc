/** Waits for the turn of an inbox message by the session's files, so it outlasts any one host. */
import { Failure } from "../failure.ts";
import { Inbox } from "../store/inbox.ts";
import { isHostAlive } from "../store/lock.ts";
import { readOutcome } from "../store/outcome.ts";
import { readRecord } from "../store/record.ts";
import { pause } from "../wait.ts";
import type { TurnEnd } from "../protocol/turn_end.ts";
import { describeEnding } from "../wire/messages.ts";
import { readAgentStatus } from "../store/agent_status.ts";
import { TurnLogReader } from "../store/turn_log.ts";

const POLL_MS = 20;
/** The log is read at every poll, and everything else at one in this many. */
const POLLS_PER_CHECK = 10;

export interface AwaitedTurn {
  readonly dir: string;
  readonly session: string;
  /** The message's id. */
  readonly turn: string;
}

/** Why the turn can no longer end, or else what holds it up that a person could mend. */
function check({ dir, session, turn }: AwaitedTurn, begun: boolean): Failure | string | undefined {
  const outcome = readOutcome(dir, session);
  if (outcome) return new Failure(`the session ${describeEnding(outcome)} before it replied`);
  if (readRecord(dir)?.id !== session) return new Failure("the session is gone; start it again");
  if (!isHostAlive(dir)) {
    return begun
      ? new Failure("the host went away in mid-turn; serve the session again")
      : undefined;
  }
  using inbox = Inbox.existing(dir);
  const state = inbox?.stateOf(turn);
  if (!begun && state !== "queued" && state !== "claimed") {
    return new Failure(`message ${turn} is ${state}, with no turn logged; see 'relaykit inbox'`);
  }
  const status = readAgentStatus(dir);
  if (status?.state === "attention") return `the agent needs attention: ${status.reason}`;
  if (begun) return undefined;
  if (status?.draft) return "the agent's input holds someone's draft";
  return inbox?.summary().hold ? "the inbox is on hold" : undefined;
}

/** Resolves with the turn's end. `onObstacle` hears once of each thing that holds it up. */
export async function awaitTurn(
  awaited: AwaitedTurn,
  onObstacle: (obstacle: string) => void,
): Promise<TurnEnd> {
  const log = new TurnLogReader(awaited.dir);
  let begun = false;
  let end: TurnEnd | undefined;
  const read = (): void => {
    for (const { at: _, ...event } of log.read()) {
      if (!("turn" in event) || event.turn !== awaited.turn) continue;
      // A message that is retried has a second turn under its id.
      [begun, end] = [true, event.type === "end" ? event : undefined];
    }
  };
  let told: string | undefined;
  for (let polls = 1;; polls++) {
    read();
    if (end) return end;
    if (polls % POLLS_PER_CHECK === 0) {
      const wasBegun: boolean = begun;
      const found = check(awaited, begun);
      // The host logs before it writes any other file, so the log has the last word.
      read();
      if (end || begun !== wasBegun) continue;
      if (found instanceof Failure) throw found;
      if (found && found !== told) onObstacle(found);
      told = found;
    }
    await pause(POLL_MS);
  }
}
