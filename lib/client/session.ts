/** The one way to reach a session. Every front end stands on this, wherever the session runs. */
import type { DiffOptions } from "../protocol/diff.ts";
import type { Recap, RecapOptions } from "../history/recap.ts";
import type { Found } from "../history/search.ts";
import type { Allowance } from "../protocol/allowance.ts";
import type { ActiveRun } from "../protocol/active_run.ts";
import type { Actor, EventOf, SessionEvent } from "../protocol/events.ts";
import type { Outcome } from "../protocol/outcome.ts";
import type {
  InboxSummary,
  Listed,
  Message,
  MessageState,
  Obstacle,
  RemovedSession,
  SessionInfo,
} from "../protocol/session_info.ts";
import type { StartSpec } from "../protocol/start_spec.ts";
import type {
  ExecOptions,
  Executed,
  ForkOptions,
  Landed,
  LandingPlan,
  LandOptions,
  ProgressOptions,
  Pruned,
  PruneOptions,
} from "../protocol/task_types.ts";
import type { Undone, UndoOptions } from "../protocol/undo.ts";
import type { TurnRange } from "../store/turn_records.ts";
import type { Diff } from "../turns/diff_text.ts";
import type { TurnRecord } from "../turns/record.ts";

export type { Diff, TurnRange };

/** The sessions of one data directory, on this machine or another. */
export interface Sessions extends AsyncDisposable {
  /** Starts a session, or carries on the interrupted one of that name. It outlives this process. */
  start(spec: StartSpec): Promise<Session>;
  /** Starts a session that is not running as it was started before, with its conversation. */
  restart(name: string): Promise<Session>;
  /** The session that has this name now, running or not. Throws if there is none. */
  open(name: string): Promise<Session>;
  /** The same, or `undefined` if there is none. */
  find(name: string): Promise<Session | undefined>;
  /** Every session, and every flow step that is running. */
  list(): Promise<Listed[]>;
  /** Each row of the list now, and again whenever it changes. */
  watch(signal?: AbortSignal): AsyncIterable<Listed | RemovedSession>;
  /** Removes ended sessions with their worktrees, unless that would lose work. */
  prune(options?: PruneOptions): Promise<Pruned>;
  /** What each agent did, what failed or waits, what changed, and what it cost. */
  recap(options?: RecapOptions): Promise<Recap>;
  /** The turns that mention `text`, in any letter case. By default the newest 50. */
  search(text: string, options?: { readonly limit?: number }): Promise<Found>;
  /** What the `human` steps of flows are asking, oldest first. Such a step has no session. */
  questions(): Promise<StepQuestion[]>;
  /** The flow runs that are under way or need a person, oldest first. */
  activeRuns(): Promise<ActiveRun[]>;
  /** Answers the human step `name`. The first answer counts, and any other throws. */
  answerQuestion(name: string, reply: StepReply): Promise<StepAnswered>;
}

/** One program in one directory. It never stands for a later session of the same name. */
export interface Session {
  /** Its name, or `RUN/STEP` for a flow's step. */
  readonly name: string;
  /** Stays the same through restarts. */
  readonly id: string;
  /** What its host had to say, if it has just been started. */
  readonly warnings: readonly string[];
  /** Where it stands. */
  info(): Promise<SessionInfo>;
  /** Whether its state is `running`, which takes far less reading to tell. */
  isRunning(): Promise<boolean>;
  /** Its info now, and again whenever that changes, up to and including its end. */
  watch(signal?: AbortSignal): AsyncIterable<SessionInfo>;
  /** Queues `text`, which is on disk when this resolves. Any program takes one; an agent replies. */
  prompt(text: string, options?: PromptOptions): Promise<Turn>;
  /** The turns of its present conversation, oldest first, each as far as it has got. */
  turns(range?: TurnRange): Promise<TurnRecord[]>;
  /** The log, in order, and then each event as it happens. */
  events(options?: EventOptions): AsyncIterable<SessionEvent>;
  /**
   * Chooses an option of the open request by its id, or several as `1,3`. Resolves once the choice
   * has been made. If that request is no longer the open one, it types nothing and throws.
   */
  answer(request: string, option: string, options?: AnswerOptions): Promise<void>;
  /** Adds rules, which also apply to the open request, or sets the budget. An agent may not. */
  allow(more: Allowance): Promise<void>;
  /** Unqueues or interrupts a turn; by default the one in progress, or the wait at a usage limit. An ended one is left alone. */
  cancel(turn?: string): Promise<void>;
  /** Switches the agent to one of its profile's modes. Resolves once its screen shows that mode. */
  setMode(mode: string): Promise<void>;
  /** Types `keys` at once, as at the terminal. An agent may not type into an agent. */
  type(keys: string): Promise<void>;
  /** The rows of its screen, or of its last one, without the empty rows at the end. */
  screen(options?: ScreenOptions): Promise<string[]>;
  /** Applies `action` to the inbox, if one is given, and says what waits there. */
  inbox(action?: InboxAction): Promise<InboxContents>;
  /** Why the agent is in its state, as facts for a person to read. */
  explain(): Promise<Record<string, string>>;
  /** What its present conversation, or the turn of that number from 1, changed in its checkout. */
  diff(options?: number | DiffOptions): Promise<Diff>;
  /**
   * Takes a turn's changes out of the checkout's files, and keeps all that was done since. It throws
   * with the code `conflict` or `in-turn`, having changed nothing, if it cannot.
   */
  undo(options?: UndoOptions): Promise<Undone>;
  /** Resolves once its worktree is set up, at once if it needs no set-up. Throws if that fails. */
  followSetup(options?: ProgressOptions): Promise<void>;
  /** Runs a command, by default `$SHELL`, where its agent works. */
  exec(command?: readonly string[], options?: ExecOptions): Promise<Executed>;
  /** Starts a session in a new worktree, with this one's files and conversation. */
  fork(options?: ForkOptions): Promise<Forked>;
  /**
   * Brings its work to its base branch or to a pull request, and ends it. A failure leaves both as
   * they were; its code may be `busy`, `conflict`, `check-failed`, `hook-refused` or `base-blocked`.
   */
  land(options?: LandOptions): Promise<Landed>;
  /** What `land` would have to do. It changes nothing. */
  planLanding(into?: string): Promise<LandingPlan>;
  /** Resolves once it has no host, and nothing that its last host ran is left. */
  gone(signal?: AbortSignal): Promise<void>;
  /** Ends it and all its processes. Gives the program's own outcome if it had already ended. */
  stop(): Promise<Outcome>;
}

/** A session that goes on from another. */
export interface Forked {
  /** The new one. */
  readonly session: Session;
  /** How many of the other's turns it goes on from. */
  readonly turn: number;
  /** It has the CLI's own copy of the conversation, or a written account of it, or there is none. */
  readonly conversation: "forked" | "account" | "none";
  /** What of the files it could not be given. */
  readonly notes: readonly string[];
}

/** What became of a message that was sent. */
export interface Receipt {
  /** The id that was given, or one made up. */
  readonly id: string;
  /** `queued`, unless the message is a duplicate that has got further. */
  readonly state: MessageState;
  /** Whether the inbox had it already, under the same id. */
  readonly duplicate: boolean;
}

/** A prompt, and the agent's work on it. */
export interface Turn extends Receipt {
  /** How it ended, with the reply. Rejects if it no longer can, as when the session is stopped. */
  readonly ended: Promise<EventOf<"end">>;
  /**
   * Its events from the first to its `end`, and any request that it has to wait behind. If a usage
   * limit is waited out, they go on with each further try, and only the last has an `end`.
   */
  events(options?: FollowOptions): AsyncIterable<SessionEvent>;
  /** Like `ended`, with a way to give up and to hear of what holds it up. */
  wait(options?: FollowOptions): Promise<EventOf<"end">>;
  /** Takes it out of the queue, or interrupts it. It then ends as `cancelled`. */
  cancel(): Promise<void>;
}

/** How to follow a turn. */
export interface FollowOptions {
  /** Aborting it throws its reason, and leaves the turn running. */
  readonly signal?: AbortSignal;
  /** Hears of each thing that has held the turn up for a moment. */
  readonly onObstacle?: (obstacle: Obstacle) => void;
}

/** How to send a prompt. */
export interface PromptOptions {
  /** Names the message and its turn. Sending the same text under the same id again does nothing. */
  readonly id?: string;
  /** Who sends it, if not whoever opened these sessions. */
  readonly from?: Actor;
  /** Drop it if the present host leaves before typing it. By default it waits for the next. */
  readonly transient?: boolean;
  /** Type it as one of the CLI's own commands, such as `/compact`. By default a prompt is text. */
  readonly command?: boolean;
  /** PNG, JPEG, GIF or WebP, as base64. An agent whose profile takes none gets their files' paths. */
  readonly images?: readonly { readonly mimeType: string; readonly data: string }[];
}

/** How to answer a request. */
export interface AnswerOptions {
  /** The answer, for an option that `takesText`; or the reason for a refusal, which the agent is told. */
  readonly text?: string;
  /** Who answers, if not whoever opened these sessions. */
  readonly from?: Actor;
}

/** Which part of the log to read. */
export interface EventOptions {
  /**
   * A `seq`; or the start of the present `conversation`, or of the `last-turn`. By default the log
   * is read from its start, with what earlier sessions of this name left in it.
   */
  readonly after?: number | "conversation" | "last-turn";
  /** Stop at what is logged `now`, when the present `host` leaves, or at the session's `end`. */
  readonly until?: "now" | "host" | "end";
  /** Aborting it ends the events. */
  readonly signal?: AbortSignal;
}

/** How much of a screen to read. */
export interface ScreenOptions {
  /** Put the history before the screen. */
  readonly scrollback?: boolean;
  /** Keep the colours, as escape sequences. */
  readonly ansi?: boolean;
}

/** A change to an inbox: of its mode, or of one message. */
export type InboxAction =
  | { readonly type: "hold" | "auto" | "flush" }
  | { readonly type: "retry" | "drop"; readonly id: string };

/** An inbox, with the failed prompts and the messages that are neither delivered nor dropped. */
export interface InboxContents extends InboxSummary {
  /** Oldest first. */
  readonly messages: readonly Message[];
}

/** What a flow's human step asks. */
export interface StepQuestion {
  /** `RUN/STEP`. */
  readonly name: string;
  /** Differs each time that the step asks. */
  readonly request: string;
  /** On one line. */
  readonly question: string;
  /** All that the person is to see. */
  readonly text: string;
  /** What may be answered. */
  readonly choices: readonly string[];
  /** In milliseconds since 1970. */
  readonly askedAt: number;
}

/** An answer to a human step. */
export interface StepReply {
  /** A choice, or its number from 1. */
  readonly option: string;
  /** If given, the answer counts only for the question that has this id. */
  readonly request?: string;
  /** A note, which later steps can read. */
  readonly text?: string;
}

/** What became of an answer to a human step. */
export interface StepAnswered {
  /** The choice that it stood for. */
  readonly choice: string;
  /** Without a runner, the answer waits for `relaykit flows resume`. */
  readonly hasRunner: boolean;
}
