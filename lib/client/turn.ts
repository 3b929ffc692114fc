/** Builds a `Turn` from the little that differs between one kind of `Session` and another. */
import { Failure } from "../failure.ts";
import type { EventOf, SessionEvent } from "../protocol/events.ts";
import type { Obstacle } from "../protocol/session_info.ts";
import type { FollowOptions, Receipt, Turn } from "./session.ts";

/** A queued message, and the `seq` after which its turn is in the log. */
export interface Queued extends Receipt {
  readonly after: number;
}

/** What following a turn gives. The last is its `end`, or that its message was `dropped`. */
export type TurnNews =
  | SessionEvent
  | { readonly type: "obstacle"; readonly obstacle: Obstacle }
  | { readonly type: "dropped" };

/** What a `Turn` needs of its session. */
export interface TurnSource {
  follow(queued: Queued, signal?: AbortSignal): AsyncIterable<TurnNews>;
  cancel(turn: string): Promise<void>;
}

export function turnOf(source: TurnSource, queued: Queued): Turn {
  const { id, state, duplicate, after } = queued;
  let cancelled = false;
  let ended: Promise<EventOf<"end">> | undefined;

  async function* events({ signal, onObstacle }: FollowOptions = {}): AsyncIterable<SessionEvent> {
    for await (const news of source.follow(queued, signal)) {
      if (news.type === "obstacle") onObstacle?.(news.obstacle);
      else if (news.type !== "dropped") yield news;
      else if (cancelled) yield cancelledInQueue(id, after);
      else throw new Failure(`message ${id} is dropped, with no turn logged; see 'relaykit inbox'`);
    }
    signal?.throwIfAborted();
  }

  async function wait(options?: FollowOptions): Promise<EventOf<"end">> {
    for await (const event of events(options)) if (event.type === "end") return event;
    throw new Failure(`turn ${id} was lost from sight; see 'relaykit log'`);
  }

  const turn = {
    id,
    state,
    duplicate,
    events,
    wait,
    cancel(): Promise<void> {
      cancelled = true;
      return source.cancel(id);
    },
  };
  // Nothing is followed until someone asks, and printing or copying a turn does not ask.
  return Object.defineProperty(turn, "ended", { get: () => ended ??= wait() }) as Turn;
}

/** The end of a turn that never reached the agent, and so is not in the log. */
function cancelledInQueue(turn: string, seq: number): EventOf<"end"> {
  return {
    type: "end",
    turn,
    result: "cancelled",
    cancelledBy: "caller",
    reply: "",
    source: "screen",
    seq,
    at: Date.now(),
    from: { kind: "host" },
  };
}
