/** What relaykit knows about one built-in CLI. Each folder beside this file provides one. */
import type { McpServer } from "../../protocol/agent_spec.ts";
import type { LaunchExtras } from "../launch/extras.ts";
import type { Evidence } from "../evidence/evidence.ts";
import type { QuestionTool } from "../requests/questions.ts";
import type { ToolShape } from "../evidence/tool_details.ts";

/** One launch of a CLI. */
export interface LaunchContext {
  /** An empty private directory for this launch's files. */
  readonly dir: string;
  readonly cwd: string;
  /** The program of the profile's command. */
  readonly program: string;
  /** The user's own arguments, and the child's environment. */
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** The conversation that is being resumed. */
  readonly conversation?: string;
  /** Has the evidence polled at once. It must not be called from within a poll. */
  wake(): void;
}

/** One headless call of a CLI. */
export interface HeadlessContext {
  /** The program of the profile's headless command. */
  readonly program: string;
  /** An empty private directory, in which the CLI runs. */
  readonly dir: string;
  readonly env: Readonly<Record<string, string>>;
}

export interface Cli {
  /** Takes every tool away from a headless call, so that it only answers. */
  confine(call: HeadlessContext): LaunchExtras | Promise<LaunchExtras>;
  /** Starts reading the CLI's own record of its turns, unless this launch can have none. */
  openEvidence(launch: LaunchContext): Evidence | undefined;
  /** For a CLI that, asked to resume a conversation that it lacks, starts a new one without a word. */
  hasConversation?(id: string, place: Pick<LaunchContext, "cwd" | "env">): boolean;
  /** Its own tools, by their whole names. Editors approve calls by kind, so none is guessed. */
  readonly tools: Readonly<Record<string, ToolShape>>;
  readonly questionTool?: QuestionTool;
  /** Gives it MCP servers for one launch, and leaves the user's configuration alone. */
  addMcpServers?(servers: readonly McpServer[], launch: LaunchContext): LaunchExtras;
}
