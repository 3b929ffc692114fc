import * as z from "../deps/zod.ts";
import { Allowance } from "./allowance.ts";

/** A stdio MCP server for the agent to start. */
export const McpServer = z.object({
  name: z.string(),
  command: z.string(),
  args: z.array(z.string()),
  env: z.record(z.string(), z.string()),
  /** How long the CLI must let one tool call take, where its own limit is too short. */
  timeoutMs: z.optional(z.number()),
});
export type McpServer = z.infer<typeof McpServer>;

/** Which agent a host runs. Plain data: it crosses from the launcher to the host as JSON. */
export const AgentSpec = z.extend(Allowance, {
  /** A profile's name. With one, the host's command is extra arguments for the profile's. */
  profile: z.optional(z.string()),
  /** Recognises the input prompt of a program that has no profile. */
  promptPattern: z.optional(z.string()),
  model: z.optional(z.string()),
  /** Run this one turn, then end the session with its reply in the outcome. */
  prompt: z.optional(z.string()),
  /** Refused unless the profile has `mcp`. */
  mcpServers: z.optional(z.array(McpServer)),
  /** Give it the server of `relaykit mcp`, with which it hands tasks to other agents. */
  delegate: z.optional(z.boolean()),
  /**
   * Carry on the conversation and the turn log of the session that last ran in this directory.
   * Refused if that had turns and the profile cannot bring them back, unless it is `if-able`.
   */
  resume: z.optional(z.union([z.boolean(), z.literal("if-able")])),
  /** Start in the conversation that has this id of the CLI's. Refused unless the profile has `resume`. */
  conversation: z.optional(z.string().check(z.regex(/^[^-]/))),
  /**
   * Start in a copy of the conversation that has this id, as it now stands, in any directory.
   * Refused unless the profile has `fork`.
   */
  fork: z.optional(z.string().check(z.regex(/^[^-]/))),
  /** The id of the profile's mode in which to start. A restart gets the mode that it was last in. */
  mode: z.optional(z.string()),
  /** Where the agent had moved to, such as a worktree of its own making. A restart gives this. */
  directory: z.optional(z.string()),
  /** Send a screen-read reply line by line as well as at its end. */
  streamScreen: z.optional(z.boolean()),
});
export type AgentSpec = z.infer<typeof AgentSpec>;
