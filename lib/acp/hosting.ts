/** Finds, starts and stops the host behind one ACP session. */
import type { McpServer } from "@agentclientprotocol/sdk";
import { profileFor } from "../agent/profiles/lookup.ts";
import { readConversation, type StoredConversation } from "../client/local/closed.ts";
import { commandLine } from "../client/command_line.ts";
import type { Session, Sessions } from "../client/session.ts";
import { Failure } from "../failure.ts";
import type { AgentSpec } from "../protocol/agent_spec.ts";
import { describeEnding } from "../protocol/session_info.ts";
import { missingServers, serversFor } from "./agent_choice.ts";
import type { AcpOptions } from "./options.ts";

/** Nobody may ever look at this terminal, and on a roomy one fewer dialogs are cut short. */
const SIZE = { cols: 120, rows: 40 };

/** What a session runs, and where. */
export interface Plan {
  readonly name: string;
  readonly cwd: string;
  readonly mcpServers: readonly McpServer[];
  /** Absent for a joined session, which is never started from here. */
  readonly agent?: AgentSpec;
  readonly command: string[];
}

export class Hosting {
  /** The last session that was reached. */
  session: Session | undefined;
  /** The last session that was started from here. */
  #started: Session | undefined;
  /** What to tell the user about the editor's MCP servers. */
  #missingServers: string | undefined;

  /** A change to `plan` applies to the next host. */
  constructor(
    private readonly sessions: Sessions,
    private readonly options: AcpOptions,
    public plan: Plan,
  ) {
    this.#missingServers = missingServers(plan.mcpServers, undefined);
  }

  get wasStartedHere(): boolean {
    return this.#started !== undefined;
  }

  /** What the agent goes without, such as some of the editor's MCP servers. */
  get warnings(): string[] {
    return [this.#missingServers ?? [], this.#started?.warnings ?? []].flat();
  }

  storedConversation(): StoredConversation | undefined {
    return readConversation(this.options.dataDir, this.plan.name);
  }

  async isRunning(): Promise<boolean> {
    return await this.session?.isRunning().catch(() => false) ?? false;
  }

  /** The running session. A host is started if there is none, unless the session is a joined one. */
  async reach(): Promise<Session> {
    const { name, agent } = this.plan;
    // A later session of the joined one's name is not the conversation that the editor shows.
    const session = agent
      ? await this.sessions.find(name)
      : this.session ?? await this.sessions.open(name);
    if (session && (await session.info()).state === "running") return this.session = session;
    if (!agent) {
      this.session = session;
      throw new Failure(
        await this.ending() ?? `session "${name}" has no host; start it again first`,
      );
    }
    if (this.session && !session) {
      throw new Failure(`session "${name}" has been pruned or closed elsewhere; start a new one`);
    }
    await session?.gone();
    return this.session = this.#started = await this.#start(agent);
  }

  /** Stops the host, if it was started from here. */
  async stop(): Promise<void> {
    const current = this.#started && await this.sessions.find(this.plan.name);
    if (current && current.id === this.#started?.id) await current.stop();
  }

  /** Says how the session ended, if it has. */
  async ending(): Promise<string | undefined> {
    const outcome = (await this.session?.info().catch(() => undefined))?.outcome;
    if (!outcome) return undefined;
    const cause = outcome.error ?? `the agent ${describeEnding(outcome)}`;
    const screen = commandLine(this.options, "screen", this.plan.name);
    return `${cause}; \`${screen}\` shows its last screen`;
  }

  #start(agent: AgentSpec): Promise<Session> {
    const { name, cwd, command, mcpServers } = this.plan;
    const profile = profileFor(agent);
    this.#missingServers = missingServers(mcpServers, profile);
    return this.sessions.start({
      name,
      cwd,
      command,
      size: SIZE,
      tethered: true,
      // Under its old id, a host would take up the turn that the editor was told had failed.
      id: crypto.randomUUID(),
      agent: {
        ...agent,
        mcpServers: serversFor(profile, mcpServers),
        resume: this.storedConversation()?.spoken ?? false,
        streamScreen: this.options.streamScreen,
        delegate: this.options.delegate,
      },
    });
  }
}
