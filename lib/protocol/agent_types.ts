/**
 * The types of `agent_messages.ts`, `turn_end.ts` and `agent_spec.ts`, written out for the library's
 * users: a published package cannot export a type that is inferred from a schema. The type check of
 * `agent_types_check.ts` fails if the two drift apart.
 */

/** Where text came from: the CLI's own record of the model's words, or the screen. */
export type Source = "exact" | "screen";

/** What the agent is doing. */
export type AgentStatus = {
  type: "status";
  state: "starting" | "idle" | "working" | "attention";
  /** With `attention`, what is needed. `approval` and `dialog` come with a `request` event. */
  need?: "approval" | "dialog" | "login" | "unknown";
  reason?: string;
  /** It is idle, but with someone's text in its input box. */
  draft?: boolean;
  /** Why nothing has moved for some seconds, when that is neither `attention` nor a `draft`. */
  waiting?: string;
  /** The text of a `notice` event, until the next turn has ended. */
  notice?: string;
  /** The model that last answered, or that the screen names. */
  model?: string;
  /** The id of one of the profile's modes. */
  mode?: string;
  turn?: string;
};

/** A tool call or an update of one, from exact evidence only. Long values are cut. */
export type ToolEvent = {
  type: "tool";
  turn: string;
  id: string;
  status: "started" | "completed" | "failed";
  name: string;
  /** What the tool does, where relaykit knows it. `delegate` starts a subagent. */
  kind?: "read" | "edit" | "search" | "execute" | "fetch" | "think" | "switch_mode" | "delegate";
  /** A call's first event has this and the next three, where they apply. */
  title?: string;
  /** The files that it acts on, as absolute paths. */
  paths?: string[];
  /** The line of the first path, from 1, at which it reads or edits. */
  line?: number;
  /** With no `oldText`, `newText` is the whole file. */
  diffs?: { path: string; oldText: string | null; newText: string }[];
  input?: unknown;
  output?: string;
};

/** One choice of a dialog. */
export type Option = {
  id: string;
  /** The CLI's own words. */
  label: string;
  kind: "allow_once" | "allow_always" | "reject_once" | "reject_always" | "other";
  /** Choosing it needs the answer's `text`. */
  takesText?: boolean;
};

/** A dialog on the screen: an approval in a turn, or any other, such as folder trust. */
export type DialogRequest = {
  type: "request";
  /** What to give `Session.answer`. */
  request: string;
  kind: "approval" | "dialog";
  turn?: string;
  /** The id of the tool call in question, if that is known. */
  tool?: string;
  /** On one line. */
  question: string;
  /** All that is being asked or approved. */
  text: string;
  /** Whether `text` holds the tool's own input, or only what the screen shows, which may be cut. */
  source?: Source;
  /** The tool's input is too long for `text` to hold all of it. */
  truncated?: boolean;
  /** Several options may be chosen together. */
  multiple?: boolean;
  options: Option[];
};

/** How a turn ended. */
export type TurnEnd = {
  type: "end";
  turn: string;
  result: "finished" | "cancelled" | "failed";
  /** Every message of the turn. When exact, it is what its `text` and `retract` events add up to. */
  reply: string;
  source: Source;
  /** Where the last message starts in `reply`, if there were several. */
  lastMessageAt?: number;
  /** Part of the reply is missing: it passed the limit, or left the screen unseen. */
  truncated?: boolean;
  /** What cancelled it: a caller, a person at the terminal, or a refused approval. */
  cancelledBy?: "caller" | "person" | "denial";
  /** The agent or its host went away in mid-turn. */
  interrupted?: boolean;
  /** The provider cut the model's last message short, or the model refused. */
  stopReason?: "max_tokens" | "refusal";
  error?: string;
};

/**
 * Something that happened in an agent's session. A turn starts with `prompt` and ends with `end`.
 * After `retract`, the reply is only its first `keep` characters. A later release may add types.
 */
export type AgentEvent =
  | AgentStatus
  | { type: "prompt"; turn: string; text: string; by: "caller" | "person" | "agent" }
  | { type: "turn"; turn: string; state: "queued" | "submitted" | "working" | "waiting" }
  | { type: "text"; turn: string; text: string; source: Source }
  | { type: "retract"; turn: string; keep: number }
  | { type: "thought"; turn: string; text: string }
  | {
    type: "plan";
    turn: string;
    entries: { text: string; status: "pending" | "in_progress" | "completed" }[];
  }
  | { type: "usage"; turn: string; used: number; size?: number }
  | ToolEvent
  | DialogRequest
  | { type: "resolved"; request: string; option?: string }
  | TurnEnd
  | { type: "conversation"; id: string }
  | { type: "notice"; text: string }
  | { type: "rejected"; id: string; message: string }
  | { type: "explanation"; facts: Record<string, string> };

/** Which agent to run. It needs a `profile` or a `promptPattern`. */
export type AgentSpec = {
  /** Such as `claude`. With one, the session's command is more arguments for the profile's. */
  profile?: string;
  /** Recognises the input prompt of a program that has no profile. */
  promptPattern?: string;
  model?: string;
  /** Run this one turn, then end the session with its reply in the outcome. */
  prompt?: string;
  /** Stdio MCP servers for the agent to start. */
  mcpServers?: {
    name: string;
    command: string;
    args: string[];
    env: Record<string, string>;
    /** How long the CLI must let one tool call take, where its own limit is too short. */
    timeoutMs?: number;
  }[];
  /** Give it the server of `relaykit mcp`, with which it hands tasks to other agents. */
  delegate?: boolean;
  /** Carry on the conversation of the last session of this name, or fail; or do so `if-able`. */
  resume?: boolean | "if-able";
  /** Start in the conversation that has this id of the CLI's. */
  conversation?: string;
  /** Give a screen-read reply line by line as well as at its end. */
  streamScreen?: boolean;
};
