/** What clients ask of a hosted agent, and what the agent reports, on the framed socket. */
import * as z from "../deps/zod.ts";
import { Allowance } from "./allowance.ts";
import { CheckpointEvent } from "./checkpoint.ts";
import { Limit, Source, TurnEnd } from "./turn_end.ts";
import { UndoEvent } from "./undo.ts";

const Id = z.string().check(z.minLength(1), z.maxLength(256));

/** A client's request to the turn driver. */
export const AgentRequest = z.discriminatedUnion("type", [
  /** Queues a turn under an id that the client makes up. It is typed when the agent is idle. */
  z.object({ type: z.literal("prompt"), turn: Id, text: z.string() }),
  /** Interrupts or unqueues a turn, which then ends. Does nothing to one that has ended. */
  z.object({ type: z.literal("cancel"), turn: Id }),
  /**
   * Chooses an option by its id, or several as `1,3` where the request is `multiple`. `text` is the
   * answer for an option that `takesText`, or the reason for a refusal.
   */
  z.object({ type: z.literal("answer"), request: Id, option: Id, text: z.optional(z.string()) }),
  /** Switches to one of the profile's modes, as soon as the input box shows. */
  z.object({ type: z.literal("mode"), mode: Id }),
  /** Adds rules, or sets the budget. The reply is an `explanation`. */
  z.extend(Allowance, { type: z.literal("allow") }),
  z.object({ type: z.literal("explain") }),
]);
export type AgentRequest = z.infer<typeof AgentRequest>;

/** What the agent is doing. `draft` is idle, but with someone's text in the input box. */
export const AgentStatus = z.object({
  type: z.literal("status"),
  /**
   * `failed` is at rest after a failed turn, whose error is the `reason`, and needs a person.
   * `limited` waits for the end of a `limit`, and then goes on.
   */
  state: z.enum(["starting", "idle", "working", "attention", "failed", "limited"]),
  /** With `attention`, what is needed. `approval` and `dialog` come with a `request` event. */
  need: z.optional(z.enum(["approval", "dialog", "login", "budget", "unknown"])),
  reason: z.optional(z.string()),
  draft: z.optional(z.boolean()),
  /** Why nothing has moved for some seconds, when that is neither `attention` nor a `draft`. */
  waiting: z.optional(z.string()),
  /** The limit that the CLI itself waits out, in its turn or after it. A cancel of that turn ends this. */
  limit: z.optional(Limit),
  /** The text of a `notice` event, until the next turn has ended. */
  notice: z.optional(z.string()),
  /** The model that last answered or that the screen names, and the id of the profile's mode. */
  model: z.optional(z.string()),
  mode: z.optional(z.string()),
  turn: z.optional(z.string()),
});
export type AgentStatus = z.infer<typeof AgentStatus>;

/** What a tool does, where relaykit knows the tool. `delegate` starts a subagent. */
export const ToolKind = z.enum([
  "read",
  "edit",
  "search",
  "execute",
  "fetch",
  "think",
  "switch_mode",
  "delegate",
]);
export type ToolKind = z.infer<typeof ToolKind>;

/** One change to a file. With no `oldText`, `newText` is the whole file. */
export const FileDiff = z.object({
  path: z.string(),
  oldText: z.nullable(z.string()),
  newText: z.string(),
});
export type FileDiff = z.infer<typeof FileDiff>;

export const PlanEntry = z.object({
  text: z.string(),
  status: z.enum(["pending", "in_progress", "completed"]),
});
export type PlanEntry = z.infer<typeof PlanEntry>;

/** A tool call or an update of one, from exact evidence only. Long values are cut. */
export const ToolEvent = z.object({
  type: z.literal("tool"),
  turn: z.string(),
  id: z.string(),
  status: z.enum(["started", "completed", "failed"]),
  name: z.string(),
  kind: z.optional(ToolKind),
  /** A call's first event has these, where they apply. Paths are absolute. */
  title: z.optional(z.string()),
  /** The command line, if the tool is a shell. */
  command: z.optional(z.string()),
  paths: z.optional(z.array(z.string())),
  /** The line of the first path, from 1, at which it reads or edits. */
  line: z.optional(z.int()),
  diffs: z.optional(z.array(FileDiff)),
  input: z.optional(z.unknown()),
  output: z.optional(z.string()),
});
export type ToolEvent = z.infer<typeof ToolEvent>;

/** One choice of a dialog. `label` is the CLI's own, and `kind` is what its profile says of it. */
const Option = z.object({
  id: z.string(),
  label: z.string(),
  kind: z.enum(["allow_once", "allow_always", "reject_once", "reject_always", "other"]),
  /** Choosing it needs the answer's `text`. */
  takesText: z.optional(z.boolean()),
});
export type Option = z.infer<typeof Option>;

/** A dialog on the screen: an approval in a turn, or any other, such as folder trust. */
export const DialogRequest = z.object({
  type: z.literal("request"),
  request: z.string(),
  kind: z.enum(["approval", "dialog"]),
  turn: z.optional(z.string()),
  /** The id of the tool call in question, if that is known. */
  tool: z.optional(z.string()),
  /** What it is about on one line, such as `run: npm test`, where that is known. */
  summary: z.optional(z.string()),
  /** The question on one line, and all that is being asked or approved. */
  question: z.string(),
  text: z.string(),
  /** Whether `text` holds the tool's own input, or only what the screen shows, which may be cut. */
  source: z.optional(Source),
  /** The tool's input is too long for `text` to hold all of it. */
  truncated: z.optional(z.boolean()),
  /** Several options may be chosen together. */
  multiple: z.optional(z.boolean()),
  options: z.array(Option),
  /** The rule that answers it, so that nobody else need; or, if there are rules, why none does. */
  rule: z.optional(z.string()),
  unmatched: z.optional(z.string()),
});
export type DialogRequest = z.infer<typeof DialogRequest>;

/** What came of a request. `answered` is a choice that neither allows nor refuses. */
export const Verdict = z.enum(["allowed", "denied", "answered"]);
export type Verdict = z.infer<typeof Verdict>;

/** What one call of a model took. */
export const Usage = z.object({
  model: z.string(),
  /** Tokens of input that were not read from the provider's cache, and those that were. */
  input: z.int(),
  cached: z.int(),
  /** The part of `input` that was written to that cache, if the CLI says that there was one. */
  written: z.optional(z.int()),
  /** Reasoning included. */
  output: z.int(),
  /** Only if the CLI itself says what it cost. */
  dollars: z.optional(z.number()),
});
export type Usage = z.infer<typeof Usage>;

/**
 * Something that happened in an agent's session. A turn starts with `prompt` and ends with `end`.
 * A later release may add types.
 */
export const AgentEvent = z.discriminatedUnion("type", [
  AgentStatus,
  /** A turn's first event. */
  z.object({
    type: z.literal("prompt"),
    turn: z.string(),
    text: z.string(),
    /** `agent` is work that the CLI started by itself, as when a background command ends. */
    by: z.enum(["caller", "person", "agent"]),
    /** It is not for the model: a `shell` line such as `!ls`, or a `command` of the CLI's own. */
    kind: z.optional(z.enum(["shell", "command"])),
    /** With it, the CLI takes up by itself the turn of this id, which a usage limit had cut. */
    continues: z.optional(z.string()),
  }),
  z.object({
    type: z.literal("turn"),
    turn: z.string(),
    state: z.enum(["queued", "submitted", "working", "waiting"]),
  }),
  /** More of the reply. Screen text comes only with `streamScreen`, and may differ from the end's. */
  z.object({ type: z.literal("text"), turn: z.string(), text: z.string(), source: Source }),
  /** The CLI has dropped text, as after a cut stream. The reply is now its first `keep` characters. */
  z.object({ type: z.literal("retract"), turn: z.string(), keep: z.int() }),
  /** The model's reasoning, as far as the CLI records it. It is no part of the reply. */
  z.object({ type: z.literal("thought"), turn: z.string(), text: z.string() }),
  /** The model's whole list of things to do. */
  z.object({ type: z.literal("plan"), turn: z.string(), entries: z.array(PlanEntry) }),
  /** How many tokens of the model's context are `used`, and how many it holds, if that is known. */
  z.object({
    type: z.literal("usage"),
    turn: z.string(),
    used: z.int(),
    size: z.optional(z.int()),
  }),
  /** One call of a model, a subagent's too. Of several with the same `id`, the last one counts. */
  z.extend(Usage, { type: z.literal("tokens"), turn: z.string(), id: z.string() }),
  /** From now on the agent works in this directory, as when it has entered a worktree of its own. */
  z.object({ type: z.literal("directory"), path: z.string() }),
  /** Whoever this is from has pressed keys during the turn. The keys are never logged. */
  z.object({ type: z.literal("typed"), turn: z.string() }),
  CheckpointEvent,
  UndoEvent,
  ToolEvent,
  DialogRequest,
  /** The dialog is gone. With `option`, a caller answered; without, a person or the CLI closed it. */
  z.object({
    type: z.literal("resolved"),
    request: z.string(),
    option: z.optional(z.string()),
    verdict: z.optional(Verdict),
  }),
  /** What came of a request that was answered at the terminal, once the CLI's own record shows it. */
  z.object({ type: z.literal("verdict"), request: z.string(), verdict: Verdict }),
  TurnEnd,
  /** A turn that ended with `goesOnAt` will not be tried again after all. */
  z.object({ type: z.literal("given-up"), turn: z.string() }),
  /** The CLI's id for the conversation, by which it is resumed. It is empty after a `/clear`. */
  z.object({ type: z.literal("conversation"), id: z.string() }),
  /** Something that the user should know, such as that a conversation could not be resumed. */
  z.object({ type: z.literal("notice"), text: z.string() }),
  /** To the one client: its `prompt` or `answer`, named by `id`, was not carried out. */
  z.object({
    type: z.literal("rejected"),
    id: z.string(),
    message: z.string(),
    code: z.optional(z.string()),
  }),
  z.object({ type: z.literal("explanation"), facts: z.record(z.string(), z.string()) }),
]);
export type AgentEvent = z.infer<typeof AgentEvent>;
