/** Where a session stands. `relaykit ls --json` prints this, so it may only gain fields. */
import * as z from "../deps/zod.ts";
import { AgentStatus, DialogRequest } from "./agent_messages.ts";
import { Stamp } from "./events.ts";
import { Outcome } from "./outcome.ts";
import { Destination, TaskInfo } from "./task_types.ts";

export { describeEnding, describeInbox } from "../wire/messages.ts";

export const MAX_MESSAGE_BYTES = 1 << 20;

/**
 * Where a message is. `stranded` is one that its session ended without. `failed` is the prompt of a
 * turn that failed, which can be sent again.
 */
export const MessageState = z.enum([
  "queued",
  "claimed",
  "delivered",
  "uncertain",
  "stranded",
  "failed",
  "dropped",
]);
export type MessageState = z.infer<typeof MessageState>;

/** A message in an inbox. */
export const Message = z.object({
  /** The id that the sender gave, or one made up. An agent's turn gets the same. */
  id: z.string(),
  /** Where it is. */
  state: MessageState,
  /** What is to be typed. */
  text: z.string(),
  /** In milliseconds since 1970. */
  queuedAt: z.number(),
});
export type Message = z.infer<typeof Message>;

/** An inbox's mode, and how much waits in it. */
export const InboxSummary = z.object({
  /** Whether messages are kept back. */
  hold: z.boolean(),
  /** Goes up at every write of the mode. */
  revision: z.number(),
  /** Messages that are queued, or being typed. */
  pending: z.number(),
  /** Messages that may have been typed, and wait for a `retry` or a `drop`. */
  uncertain: z.number(),
  /** Messages of an ended session, which wait for the same. */
  stranded: z.number(),
  /** A turn that failed, until a person has decided or a later prompt has made up for it. */
  failed: z.optional(z.object({
    id: z.string(),
    error: z.string(),
    /** At a usage limit: when it is tried again unasked, in milliseconds since 1970. */
    goesOnAt: z.optional(z.number()),
  })),
  /** With `failed`, how many of the pending messages wait behind it for a `flush` or a `retry`. */
  behindFailure: z.optional(z.number()),
});
export type InboxSummary = z.infer<typeof InboxSummary>;

/** What holds a session's work up until someone acts. */
export const Obstacle = z.object({
  /** `request` can be answered; `login`, `screen` and `draft` need a person at the terminal. */
  kind: z.enum([
    "request",
    "login",
    "screen",
    "draft",
    "waiting",
    "hold",
    "failed",
    "limit",
    "budget",
    "disk",
    "down",
  ]),
  /** The same as a clause, such as "the inbox is on hold". */
  text: z.string(),
});
export type Obstacle = z.infer<typeof Obstacle>;

/** A session, as it is now. */
export const SessionInfo = z.object({
  /** Its name, or `RUN/STEP` for a flow's step. A later session may take the same. */
  name: z.string(),
  /** Stays the same through restarts. */
  id: z.string(),
  /** Counts the hosts that it has had. */
  epoch: z.number(),
  /** An `interrupted` session has lost its host, and carries on when it gets another. */
  state: z.enum(["running", "interrupted", "ended"]),
  /** The program and its arguments; for an agent's profile, only the program. */
  command: z.array(z.string()),
  /** Where the program was started. */
  cwd: z.string(),
  /** Where it works now. That is `cwd`, unless its agent has gone into a worktree of its own. */
  directory: z.string(),
  /** The session's own directory. */
  dir: z.string(),
  /** The path of its socket. */
  socket: z.string(),
  /** Whether it is a flow's step. */
  step: z.boolean(),
  /** The agent's profile, or `pattern`. Absent if the program's turns are not followed. */
  profile: z.optional(z.string()),
  /** When it first started, in milliseconds since 1970. */
  startedAt: z.number(),
  /** Since when it, or its agent, has been in the present state. */
  since: z.number(),
  /** The host's process, as the host itself knows it. Do not signal it on trust. */
  pid: z.optional(z.number()),
  /** Whether it waits for something that only a person can give it. */
  needsPerson: z.boolean(),
  /** What a running agent is doing. */
  agent: z.optional(AgentStatus),
  /** The question that the agent has open. */
  request: z.optional(z.extend(DialogRequest, Stamp.shape)),
  /** The start of the last message of the last turn that ended. */
  lastSaid: z.optional(z.string()),
  /** The start of the prompt of the turn in progress, unless that turn has grown long. */
  workingOn: z.optional(z.string()),
  /** What holds up the turn in progress, or the next message. */
  obstacle: z.optional(Obstacle),
  /** Absent if the inbox cannot be read; `inboxError` then says why. */
  inbox: z.optional(InboxSummary),
  /** Why the inbox cannot be read. */
  inboxError: z.optional(z.string()),
  /** How it ended. */
  outcome: z.optional(Outcome),
  /** The `seq` after which the next event will come. */
  seq: z.number(),
  /** The Git branch that is checked out in `directory`. */
  branch: z.optional(z.string()),
  /** The worktree that relaykit made, if it works in one. */
  task: z.optional(TaskInfo),
  /** Where its work went, if it was ended by landing. */
  landed: z.optional(Destination),
  /** What whoever started it has noted about it, such as the `parent` that it works for. */
  labels: z.optional(z.record(z.string(), z.string())),
});
export type SessionInfo = z.infer<typeof SessionInfo>;

/** A session whose files cannot be read. */
export const DamagedSession = z.object({
  /** Its name. */
  name: z.string(),
  /** Its directory. */
  dir: z.string(),
  /** Tells it from a {@linkcode SessionInfo}. */
  state: z.literal("damaged"),
  /** Which file is at fault, and what to do. */
  error: z.string(),
});
export type DamagedSession = z.infer<typeof DamagedSession>;

/** A session that has left the list: it was pruned or closed, or it was a step and has ended. */
export const RemovedSession = z.object({
  /** Its name. */
  name: z.string(),
  /** Tells it from a {@linkcode SessionInfo}. */
  state: z.literal("removed"),
});
export type RemovedSession = z.infer<typeof RemovedSession>;

/** A row of the list of sessions. */
export type Listed = SessionInfo | DamagedSession;
