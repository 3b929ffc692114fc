/** The seam between a host and the turn driver. */
import type { Screen } from "../terminal/screen.ts";
import type { AgentEvent, AgentRequest } from "../protocol/agent_messages.ts";
import type { AgentSpec } from "../protocol/agent_spec.ts";

/** What a host offers its agent. */
export interface AgentPort {
  readonly spec: AgentSpec;
  /** The host's own command: the program, or more arguments for the profile's. May be empty. */
  readonly command: readonly string[];
  /** The session directory, which the host has locked, and the session's id. */
  readonly dir: string;
  readonly session: string;
  readonly name: string;
  readonly cwd: string;
  /** The environment that the child will get. */
  readonly env: Readonly<Record<string, string>>;
  /** The CLI's id for the conversation that the session's log carries on from, if any. */
  readonly conversation: string | undefined;
  /** Whether the session asked for that conversation, although this is its first host. */
  readonly adopts: boolean;
  /** Whether the session has had a turn, under this host or an earlier one. */
  hasHadTurns(): boolean;
  readonly screen: Screen;
  /** Types into the child. Resolves once the terminal has taken every byte, or has closed. */
  write(text: string): Promise<void>;
  /** While the kernel edits the child's input by lines: the length past which it drops bytes. */
  lineLimit(): number | undefined;
  /** Whether a person's keys suggest a half-typed line. */
  drafting(): boolean;
  /** Forgets those keys, when the screen or the CLI shows that the input box is empty. */
  clearDraft(): void;
  /** Keeps a person's keys back until disposed, so that they cannot land inside a prompt. */
  holdKeys(): Disposable;
  /** Resolves when the agent may start on the prompt that is being typed. */
  beforeSubmitting(): Promise<void> | undefined;
  /** Logs an event and tells the clients. A status that has not changed is passed over. */
  emit(event: AgentEvent): void;
  /** Why the log or the status file is incomplete, if one is. */
  logFault(): string | undefined;
  /** Queues the reason for the refusal that has just been given, ahead of all other messages. */
  followUp(text: string): void;
  /** Keeps every message back until someone lets them go. */
  holdInbox(): void;
  /** Says that {@linkcode Agent.ready} may have become true. */
  readyChanged(): void;
}

export type SubmitAs = "text" | "command" | "listed-command";

/** What became of a message: taken by the agent, not typed at all, or typed but unconfirmed. */
export type Submission = "delivered" | "untouched" | "uncertain";

/** How to start an agent's child. */
export interface AgentLaunch {
  readonly command: string[];
  /** Its whole environment. */
  readonly env: Record<string, string>;
  readonly cwd: string;
}

/** What a host asks of its agent. */
export interface Agent extends AsyncDisposable {
  /** How to start the child. `resume` is true after a restart of the host or of the child. */
  launch(resume: boolean): Promise<AgentLaunch>;
  /** The child has started. */
  started(pid: number): void;
  /** Whether the child that has just gone rejected a switch or a conversation that it can do without. */
  canStartOtherwise(): boolean;
  /**
   * The child is gone and its last output is on the screen. Open turns end before this resolves.
   * Gives the error with which the host fails the prompts that still wait in the inbox.
   */
  exited(description: string, willRestart: boolean): Promise<string>;
  /** The child printed something. Called for every chunk, so it must be cheap. */
  output(): void;
  /** A person really typed: not a focus report or a reply to a query. */
  typed(bytes: Uint8Array): void;
  /** Whether a message from the inbox may be submitted now. */
  readonly ready: boolean;
  /**
   * Submits an inbox message as the turn of the same id, and resolves when it is confirmed. It is
   * typed as text, as one of the CLI's commands, or as a command only if the profile lists it.
   */
  submit(turn: string, text: string, as: SubmitAs): Promise<Submission>;
  /** Whether a start-up dialog was just refused. Some CLIs then exit as if all were well. */
  readonly wasRefused: boolean;
  /** Whether the next launch could bring back the conversation, even one that was cleared. */
  readonly remembers: boolean;
  /** The events that bring a new client up to date. */
  catchUp(): AgentEvent[];
  /**
   * Serves a client. The host has already refused anything but `explain` from a viewer. A request
   * that is not carried out gets its `rejected` before this returns.
   */
  handle(request: AgentRequest, reply: (event: AgentEvent) => void): void;
}
