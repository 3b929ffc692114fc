/** What the turn machine knows, is told and asks for. Times are milliseconds on any steady clock. */
import type {
  AgentEvent,
  AgentRequest,
  DialogRequest,
  PlanEntry,
  ToolEvent,
} from "../../protocol/agent_messages.ts";
import type { Limit, TurnEnd } from "../../protocol/turn_end.ts";
import type { Submission } from "../agent.ts";
import type { Dialog } from "../screen/dialog.ts";
import type { Signal } from "../evidence/evidence.ts";
import type { OptionRule } from "../requests/options.ts";
import type { Answer, Question } from "../requests/questions.ts";
import type { Reading } from "../screen/reading.ts";

/** What sort of program is being driven. */
export interface Traits {
  /** It prints a prompt and reads a line, where others draw an input box. */
  readonly readsLines: boolean;
  /** The screen shows when it works. */
  readonly showsWork: boolean;
  /** It should give its own account of each turn. */
  readonly evidence: boolean;
  readonly streamScreen: boolean;
  /** Its mode is changed only between turns. */
  readonly modeWaits?: boolean;
  /** What its dialogs' options mean. */
  readonly options: readonly OptionRule[];
  /** A draft that it would run as a shell line, if that is not one that starts with `!`. */
  readonly shellDraft?: RegExp;
  /** The menu that it opens at a usage limit, and the refusal that takes a reason. */
  readonly limitMenu?: RegExp;
  readonly reasonLabel?: RegExp;
  /** The names of its commands that start a new conversation. */
  readonly clearCommands?: readonly string[];
}

/** Stands for the id of a conversation that a command has started, and that has nothing in it yet. */
export const CLEARED = "";

/** What a prompt is, if it is not for the model. */
export type PromptKind = NonNullable<Extract<AgentEvent, { type: "prompt" }>["kind"]>;

/** What a person's Enter has sent, as far as the input box showed it. */
export interface Sent {
  readonly at: number;
  readonly text: string;
  readonly kind?: PromptKind;
}

/** A request that was closed by a key at the terminal, whose effect is not known yet. */
export interface AnsweredByKey {
  readonly request: string;
  readonly call: string;
  readonly isForm: boolean;
}

/** A caller's prompt that has not been sent. */
export interface Queued {
  readonly id: string;
  readonly prompt: string;
  readonly kind?: PromptKind;
  /** How often typing it has been broken off. */
  readonly attempts: number;
}

/** A tool call of the turn. Its input is whole while it is open, and is dropped afterwards. */
export interface Call extends ToolEvent {
  readonly summary?: string;
  readonly questions?: readonly Question[];
  readonly plan?: PlanEntry[];
}

/** The one turn that is in progress. */
export interface Turn extends Queued {
  readonly by: "caller" | "person" | "agent";
  /** `entered` is after Enter, until something shows that the agent took the prompt. */
  phase: "typing" | "entered" | "working" | "waiting";
  /** When Enter was last pressed, and how often. */
  enteredAt: number;
  enters: number;
  /** The CLI has itself reported the prompt, so the reply is exact. */
  promptConfirmed: boolean;
  sawWork: boolean;
  /** The CLI has said that the model has stopped. See the signal `stop`. */
  modelStop?: Omit<Extract<Signal, { type: "stop" }>, "type"> & { readonly at: number };
  /** The model has stopped, and the turn waits for its subagents. */
  delegated?: boolean;
  /** Its subagents were stopped for a caller. The model may still be told so, and answer. */
  subagentsStopped?: boolean;
  /** What the CLI has said of a prompt that it has not taken. */
  complaint?: { readonly text?: string };
  /** The text that has been sent out as events. */
  reply: string;
  message?: string;
  lastMessageAt?: number;
  truncated?: boolean;
  stopReason?: TurnEnd["stopReason"];
  streamedAt: number;
  tools: ReadonlyMap<string, Call>;
  answeredByKey: readonly AnsweredByKey[];
  /**
   * What may have ended the turn early: a caller's cancel, a person's cancel key, or an answer that
   * was or may have been a refusal.
   */
  mayBeStoppedBy?: "caller" | "person" | "denial";
  /** When the CLI's record last told of it. */
  recordedAt?: number;
  /** How often the cancel keys have been pressed for a caller, and when last. */
  cancels: number;
  cancelledAt: number;
}

/** A dialog that has been announced. */
export interface OpenDialog {
  readonly request: DialogRequest;
  readonly dialog: Dialog;
  /** It is a question of the CLI's question tool. */
  readonly isForm: boolean;
  /** When it was last on the screen. */
  readonly seenAt: number;
  /** The option that a caller is choosing. */
  readonly choosing?: string;
  /** The reason for that refusal, if the dialog does not take it. */
  readonly reason?: string;
}

/** The questions of one call of the CLI's question tool. They are typed in once all are answered. */
export interface Form {
  readonly tool: string;
  readonly questions: readonly Question[];
  readonly answers: readonly Answer[];
  /** Keys have been pressed in it, so its pointer and marks are unknown. Only a person can go on. */
  readonly touched?: boolean;
}

export interface State {
  traits: Traits;
  now: number;
  /** Whether there is a child, and whether it has shown its input yet. */
  child: "absent" | "starting" | "up";
  startedAt: number;
  reading: Reading;
  /** Since when the screen has meant the same, and since when it has been of the same kind. */
  since: number;
  kindSince: number;
  /** Since when a prompt would go unnoticed by the CLI's evidence, or land on unechoed keys. */
  blockedSince?: number;
  /** No prompt is typed before this time. */
  mayTypeAt: number;
  /** The key presser is pressing keys. */
  isPressingKeys: boolean;
  queue: readonly Queued[];
  turn?: Turn;
  /** A caller's turn that was entered just as the CLI began one of its own, which goes first. */
  overtaken?: Turn;
  dialog?: OpenDialog;
  form?: Form;
  /** The last dialog outside a turn that a caller refused, which may make the CLI exit. */
  refused?: { readonly question: string; readonly at: number };
  /** The dialog on the screen has been answered, and is not announced again before this time. */
  answeredUntil: number;
  /** What a person has sent outside a turn, until it is known what came of it. */
  sent?: Sent;
  /** When a person last pressed Enter. */
  enterAt: number;
  /** The limit that the last turn has failed at, or that this one waits at. */
  limit?: Limit & { readonly since: number; readonly isCancelled?: boolean };
  /** The last turn that ended, to which the tokens of a late model call belong. */
  lastTurn?: string;
  /** How many prompts a person may have sent that the CLI has not reported yet. */
  unreportedEnters: number;
  /** A prompt of ours that may be left in the input box, and the draft that was last cleared. */
  leftover?: { readonly prompt: string; readonly cleared?: string; readonly notBefore?: number };
  /** The prompt of the last turn, if that ended without the CLI reporting it. */
  unconfirmedPrompt?: string;
  /** The signals that now arrive are about a turn that has ended. */
  ignoreLateEvents: boolean;
  conversation?: string;
  /** The conversation that this child was to bring back was not found, and no other has begun. */
  lacksConversation?: boolean;
  notice?: string;
  model?: string;
  mode?: string;
  /** The mode that a caller has asked for, until its keys have been pressed. */
  wantedMode?: string;
  /** Ids that the machine makes up are this and a count. */
  readonly idPrefix: string;
  ids: number;
}

/** What the screen has gained since the turn's start. */
export interface Gained {
  readonly text: string;
  /** Whether the screen differs from before in a way that only this turn explains. */
  readonly fresh: boolean;
  /** It was there before too: the same reply again, or the last one if this turn said nothing. */
  readonly repeats?: boolean;
  /** The conversation on the screen does not show the prompt. */
  readonly lacksEcho?: boolean;
  readonly truncated: boolean;
  readonly error?: string;
}

/** One look at the screen. Its functions are costly, and are called only when they matter. */
export interface Look {
  readonly type: "look";
  readonly reading: Reading;
  /** How long the child has printed nothing. */
  readonly quietMs: number;
  readonly blocked: boolean;
  gained(prompt: string): Gained;
  /** Whether the conversation on the screen shows any prompt. */
  showsPrompts(): boolean;
  /** The prompt that the screen shows a person to have sent. */
  typedPrompt(): string | undefined;
}

/** What a person's key may have done. */
export type Gesture = "enter" | "cancel" | "move" | "other";

/** How the key presser's last task went. */
export type Typed = "done" | "abandoned";

export type Input =
  | Exclude<AgentRequest, { type: "explain" | "prompt" }>
  | (Extract<AgentRequest, { type: "prompt" }> & Pick<Queued, "kind">)
  | Look
  | { readonly type: "signal"; readonly signal: Signal }
  | { readonly type: "person"; readonly gesture: Gesture }
  | { readonly type: "typed"; readonly task: KeyTask["task"]; readonly typed: Typed }
  | {
    readonly type: "started";
    readonly evidence: boolean;
    readonly resumed: boolean;
    /** The mode that it should be in before it gets a prompt. */
    readonly mode?: string;
    readonly lacksConversation?: boolean;
    readonly notice?: string;
  }
  | {
    readonly type: "exited";
    /** The whole sentence, such as "the agent exited with status 1". */
    readonly description: string;
    readonly willRestart: boolean;
    readonly gained?: Gained;
  };

/** Keys to press. There is one task at a time, and a `typed` input ends it. */
export type KeyTask =
  | { readonly task: "prompt"; readonly text: string; readonly isCommand?: boolean }
  | { readonly task: "mode"; readonly mode: string }
  | {
    readonly task: "choose";
    readonly dialog: Dialog;
    readonly index: number;
    readonly reason?: string;
  }
  | { readonly task: "fill"; readonly form: Form }
  | { readonly task: "dismiss"; readonly dialog: Dialog }
  | { readonly task: "enter" | "cancel" | "stopSubagents" | "clear" };

export type Effect =
  | { readonly type: "emit"; readonly event: AgentEvent }
  | ({ readonly type: "type" } & KeyTask)
  /** Stops the key presser before Enter. */
  | { readonly type: "abandon" }
  | { readonly type: "followUp"; readonly text: string }
  | { readonly type: "commandRan"; readonly since: number }
  | { readonly type: "settle"; readonly turn: string; readonly submission: Submission };

/** A copy of the state that one input is changing, and the effects so far. */
export interface Change {
  readonly state: State;
  readonly effects: Effect[];
}

export const BLANK: Reading = { kind: "unknown", text: "", asking: false };

export function initialState(traits: Traits, idPrefix: string, conversation?: string): State {
  return {
    traits,
    now: 0,
    child: "absent",
    startedAt: 0,
    reading: BLANK,
    since: 0,
    kindSince: 0,
    mayTypeAt: 0,
    enterAt: -Infinity,
    isPressingKeys: false,
    queue: [],
    answeredUntil: 0,
    unreportedEnters: 0,
    ignoreLateEvents: false,
    conversation,
    idPrefix,
    ids: 0,
  };
}
