/** What a host says in the framed dialect. docs/protocol.md describes it. */
import * as z from "../deps/zod.ts";
import { Size } from "../terminal/size.ts";

/** What a client may do: watch; type, with a status line; or type, without one. */
export type AttachMode = "view" | "drive" | "passthrough";
export const ATTACH_MODES = ["view", "drive", "passthrough"] as const;

/** How a session ended. `code` and `signal` are the child's. */
export const Ending = z.object({
  reason: z.enum(["exited", "stopped", "timeout", "turn"]),
  code: z.nullable(z.int()),
  signal: z.nullable(z.int()),
  /** In an outcome file: where the output ended, so that a client can tell that it has all of it. */
  printed: z.optional(z.object({ epoch: z.int(), offset: z.int() })),
});
export type Ending = z.infer<typeof Ending>;

/** Says in words how a session ended. */
export function describeEnding({ reason, code, signal }: Ending): string {
  if (reason === "stopped") return "was stopped";
  if (reason === "timeout") return "timed out";
  if (reason === "turn") return "finished its turn";
  return signal ? `was killed by signal ${signal}` : `exited with status ${code}`;
}

/** The session that a client runs in: its id and, if that is known, its directory. */
export const Enclosing = z.object({ session: z.string(), dir: z.optional(z.string()) });
export type Enclosing = z.infer<typeof Enclosing>;

const Welcome = z.object({
  type: z.literal("welcome"),
  session: z.string(),
  epoch: z.int(),
  name: z.string(),
  /** The session directory, where a client that loses the host finds the next, or the outcome. */
  dir: z.string(),
  /** The sessions in whose terminals this one is being shown. */
  shownIn: z.optional(z.array(Enclosing)),
});
export type Welcome = z.infer<typeof Welcome>;

const Refusal = z.object({
  type: z.literal("refused"),
  reason: z.enum(["key", "session", "mark", "version", "busy", "protocol", "missing", "agent"]),
  message: z.string(),
  epoch: z.optional(z.int()),
});
export type Refusal = z.infer<typeof Refusal>;

/** What keeps a message from being typed. */
const Obstacle = z.enum(["starting", "draft", "dialog", "agent"]);
export type Obstacle = z.infer<typeof Obstacle>;

const Status = z.object({
  type: z.literal("status"),
  size: Size,
  /** Whether the child is dead and waiting to be started again. */
  restarting: z.boolean(),
  inbox: z.object({
    hold: z.boolean(),
    pending: z.int(),
    uncertain: z.int(),
    stranded: z.int(),
    behindFailure: z.optional(z.int()),
    waitingFor: z.optional(Obstacle),
  }),
  /** Why a flow step stays open although its agent is at rest. */
  held: z.optional(z.string()),
});
export type Status = z.infer<typeof Status>;

const OBSTACLES: Readonly<Record<Obstacle, string>> = {
  starting: "",
  draft: " behind a half-typed line",
  dialog: " behind a dialog",
  agent: " until the agent is idle",
};

/** Says in words what is notable about an inbox, if anything is. */
export function describeInbox(inbox: Status["inbox"]): string {
  const { hold, uncertain, stranded, behindFailure = 0, waitingFor } = inbox;
  const pending = inbox.pending - behindFailure;
  return [
    hold && "hold",
    pending > 0 && `${pending} pending${waitingFor && !hold ? OBSTACLES[waitingFor] : ""}`,
    behindFailure > 0 && `${behindFailure} held`,
    uncertain > 0 && `${uncertain} uncertain`,
    stranded > 0 && `${stranded} stranded`,
  ].filter(Boolean).join(", ");
}

/** Ends a run of paint frames, which show the screen as it is at `offset`. */
const Painted = z.object({
  type: z.literal("painted"),
  offset: z.int(),
  /** How many of the client's rows the child has from here on. */
  rows: z.int(),
  /** Whether the child's own bytes follow. A window that they do not fit gets more paints. */
  live: z.boolean(),
  /** The rows that a crop hides above the window, with their colours. */
  above: z.optional(z.array(z.string())),
});
export type Painted = z.infer<typeof Painted>;

export const HostMessage = z.discriminatedUnion("type", [
  Welcome,
  Refusal,
  Status,
  /** Without an id, it says only that the host is alive while it waits for the child to read. */
  z.object({ type: z.literal("pong"), id: z.optional(z.number()) }),
  Painted,
  z.object({ type: z.literal("cursor"), restore: z.string() }),
  /** Queries for the client's terminal. The answer is a `terminal` that has `id` in `answered`. */
  z.object({ type: z.literal("ask"), id: z.int(), queries: z.array(z.string()) }),
  /** The answer to `read` comes in parts, each but the last with `more`. */
  z.object({ type: z.literal("screen"), text: z.string(), more: z.boolean() }),
  z.object({ type: z.literal("agent"), event: z.unknown() }),
  z.extend(Ending, { type: z.literal("end") }),
]);
export type HostMessage = z.infer<typeof HostMessage>;
