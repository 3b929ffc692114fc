/** What a client says in the framed dialect. Only a host pays for building these schemas. */
import * as z from "../deps/zod.ts";
import { Size } from "../terminal/size.ts";
import { ATTACH_MODES, Enclosing } from "./messages.ts";

/** A place in a session's output: `offset` bytes after the start of host number `epoch`. */
const Position = z.object({ epoch: z.int(), offset: z.int().check(z.gte(0)) });
export type Position = z.infer<typeof Position>;

/** A client's terminal. */
const Window = z.object({
  /** The cells in which it shows the child now. */
  view: Size,
  /** The size that it gives the child while it owns the size. */
  wants: Size,
});
export type Window = z.infer<typeof Window>;

/** What a terminal has said of itself, each reply as it came. */
const Replies = z.array(z.string()).check(z.maxLength(1024));

const TerminalReport = z.object({
  type: z.literal("terminal"),
  replies: Replies,
  /** The `ask` messages about which the terminal has said all that it will. */
  answered: z.optional(z.array(z.int())),
  /** Whether the terminal has announced a new theme. */
  themeChanged: z.optional(z.boolean()),
});
export type TerminalReport = z.infer<typeof TerminalReport>;

const Hello = z.object({
  type: z.literal("hello"),
  mode: z.enum(ATTACH_MODES),
  /** Names one logical attach, across all its connections. */
  client: z.optional(z.string().check(z.maxLength(64))),
  /** The session that the client expects, and that session's current key. */
  session: z.optional(z.string()),
  key: z.optional(z.string()),
  /** Whether to send the child's output, and the agent's events. */
  output: z.optional(z.boolean()),
  agent: z.optional(z.boolean()),
  /** Who the client acts for. By default its keys are a person's, and its requests a script's. */
  from: z.optional(z.unknown()),
  /** It will send no keys, so it may come from an agent. */
  noKeys: z.optional(z.boolean()),
  /** It will only answer the agent's requests, and so does not mark a flow step by connecting. */
  answersOnly: z.optional(z.boolean()),
  window: z.optional(Window),
  /** How much output the client has. With `repaint`, its screen can no longer be trusted. */
  resume: z.optional(Position),
  repaint: z.optional(z.boolean()),
  /** Present if the client answers `ask`. */
  terminal: z.optional(Replies),
  /** The `SSH_AUTH_SOCK` of a driver's login. */
  sshAgent: z.optional(z.string()),
  /** The session in whose terminal the client shows this one. */
  inside: z.optional(Enclosing),
});
export type Hello = z.infer<typeof Hello>;

export const ClientMessage = z.discriminatedUnion("type", [
  Hello,
  /** `cursorRow`, from 0, is where the terminal has put the cursor in resizing itself. */
  z.extend(Window, { type: z.literal("window"), cursorRow: z.optional(z.int().check(z.gte(0))) }),
  z.object({ type: z.literal("ping"), id: z.number() }),
  TerminalReport,
  /** A slow client is still taking output, though the socket may not show that for seconds. */
  z.object({ type: z.literal("reading") }),
  z.object({ type: z.literal("cursor") }),
  z.object({ type: z.literal("read"), scrollback: z.boolean(), ansi: z.boolean() }),
  z.object({ type: z.literal("toggle-hold") }),
  z.object({ type: z.literal("detach") }),
  /** `from` says who asks, for the log. */
  z.object({ type: z.literal("agent"), request: z.unknown(), from: z.optional(z.unknown()) }),
]);
export type ClientMessage = z.infer<typeof ClientMessage>;
