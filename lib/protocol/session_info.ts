/** Where a session stands. `relaykit ls --json` prints this, so it may only gain fields. */
import type { AgentStatus } from "./agent_messages.ts";
import type { EventOf } from "./events.ts";
import type { TaskInfo } from "./task_types.ts";
import type { TurnEnd } from "./turn_end.ts";

export { describeEnding, describeInbox } from "../wire/messages.ts";

/** How a session ended. */
export interface Outcome {
  /** The session's id. */
  readonly id: string;
  /** `turn` is a session that was started for one turn, and has had it. */
  readonly reason: "exited" | "stopped" | "timeout" | "turn";
  /** The program's exit status, unless a signal killed it. */
  readonly code: number | null;
  /** The number of the signal that killed it. */
  readonly signal: number | null;
  /** In milliseconds since 1970. */
  readonly endedAt: number;
  /** Why the recording stops short, if it does. */
  readonly recordingError?: string;
  /** With the reason `turn`, how that turn ended. */
  readonly turn?: TurnEnd;
  /** What is known of why an agent failed. */
  readonly error?: string;
}

export const MAX_MESSAGE_BYTES = 1 << 20;

/**
 * Where a message is. `stranded` is one that its session ended without. `failed` is the prompt of a
 * turn that failed, which can be sent again.
 */
export type MessageState =
  | "queued"
  | "claimed"
  | "delivered"
  | "uncertain"
  | "stranded"
  | "failed"
  | "dropped";

/** A message in an inbox. */
export interface Message {
  /** The id that the sender gave, or one made up. An agent's turn gets the same. */
  readonly id: string;
  /** Where it is. */
  readonly state: MessageState;
  /** What is to be typed. */
  readonly text: string;
  /** In milliseconds since 1970. */
  readonly queuedAt: number;
}

/** An inbox's mode, and how much waits in it. */
export interface InboxSummary {
  /** Whether messages are kept back. */
  readonly hold: boolean;
  /** Goes up at every write of the mode. */
  readonly revision: number;
  /** Messages that are queued, or being typed. */
  readonly pending: number;
  /** Messages that may have been typed, and wait for a `retry` or a `drop`. */
  readonly uncertain: number;
  /** Messages of an ended session, which wait for the same. */
  readonly stranded: number;
  /** A turn that failed, until a person has decided or a later prompt has made up for it. */
  readonly failed?: { readonly id: string; readonly error: string };
  /** With `failed`, how many of the pending messages wait behind it for a `flush` or a `retry`. */
  readonly behindFailure?: number;
}

/** What holds a session's work up until someone acts. */
export interface Obstacle {
  /** `request` can be answered; `login`, `screen` and `draft` need a person at the terminal. */
  readonly kind:
    | "request"
    | "login"
    | "screen"
    | "draft"
    | "waiting"
    | "hold"
    | "failed"
    | "disk"
    | "down";
  /** The same as a clause, such as "the inbox is on hold". */
  readonly text: string;
}

/** A session, as it is now. */
export interface SessionInfo {
  /** Its name, or `RUN/STEP` for a flow's step. A later session may take the same. */
  readonly name: string;
  /** Stays the same through restarts. */
  readonly id: string;
  /** Counts the hosts that it has had. */
  readonly epoch: number;
  /** An `interrupted` session has lost its host, and carries on when it gets another. */
  readonly state: "running" | "interrupted" | "ended";
  /** The program and its arguments; for an agent's profile, only the program. */
  readonly command: readonly string[];
  /** Where the program was started. */
  readonly cwd: string;
  /** Where it works now. That is `cwd`, unless its agent has gone into a worktree of its own. */
  readonly directory: string;
  /** The session's own directory. */
  readonly dir: string;
  /** The path of its socket. */
  readonly socket: string;
  /** Whether it is a flow's step. */
  readonly step: boolean;
  /** The agent's profile, or `pattern`. Absent if the program's turns are not followed. */
  readonly profile?: string;
  /** When it first started, in milliseconds since 1970. */
  readonly startedAt: number;
  /** Since when it, or its agent, has been in the present state. */
  readonly since: number;
  /** The host's process, as the host itself knows it. Do not signal it on trust. */
  readonly pid?: number;
  /** Whether it waits for something that only a person can give it. */
  readonly needsPerson: boolean;
  /** What a running agent is doing. */
  readonly agent?: AgentStatus;
  /** The question that the agent has open. */
  readonly request?: EventOf<"request">;
  /** The start of the last message of the last turn that ended. */
  readonly lastSaid?: string;
  /** The start of the prompt of the turn in progress, unless that turn has grown long. */
  readonly workingOn?: string;
  /** What holds up the turn in progress, or the next message. */
  readonly obstacle?: Obstacle;
  /** Absent if the inbox cannot be read; `inboxError` then says why. */
  readonly inbox?: InboxSummary;
  /** Why the inbox cannot be read. */
  readonly inboxError?: string;
  /** How it ended. */
  readonly outcome?: Outcome;
  /** The `seq` after which the next event will come. */
  readonly seq: number;
  /** The Git branch that is checked out in `directory`. */
  readonly branch?: string;
  /** The worktree that relaykit made, if it works in one. */
  readonly task?: TaskInfo;
  /** What whoever started it has noted about it, such as the `parent` that it works for. */
  readonly labels?: Readonly<Record<string, string>>;
}

/** A session whose files cannot be read. */
export interface DamagedSession {
  /** Its name. */
  readonly name: string;
  /** Its directory. */
  readonly dir: string;
  /** Tells it from a {@linkcode SessionInfo}. */
  readonly state: "damaged";
  /** Which file is at fault, and what to do. */
  readonly error: string;
}

/** A session that has left the list: it was pruned or closed, or it was a step and has ended. */
export interface RemovedSession {
  /** Its name. */
  readonly name: string;
  /** Tells it from a {@linkcode SessionInfo}. */
  readonly state: "removed";
}

/** A row of the list of sessions. */
export type Listed = SessionInfo | DamagedSession;
