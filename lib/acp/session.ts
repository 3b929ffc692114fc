/** One ACP session's hold on a relaykit session: starting its host, following it and letting go. */
import type { McpServer } from "@agentclientprotocol/sdk";
import { join } from "node:path";
import { profileFor } from "../agent/profiles.ts";
import type { AgentSpec } from "../protocol/agent_spec.ts";
import { Failure, messageOf } from "../failure.ts";
import { connectSession } from "../client/connect.ts";
import { type LaunchedHost, launchHost } from "../client/launch.ts";
import { sessionDir } from "../store/layout.ts";
import { isHostAlive } from "../store/lock.ts";
import { readOutcome } from "../store/outcome.ts";
import { readRecord } from "../store/record.ts";
import { stopSession } from "../store/stop.ts";
import { shellQuote } from "../terminal/printable.ts";
import { pause, within } from "../wait.ts";
import { AgentEvent, type AgentRequest } from "../protocol/agent_messages.ts";
import type { TurnEnd } from "../protocol/turn_end.ts";
import type { Channel } from "../wire/channel.ts";
import { readFromHost } from "../wire/client.ts";
import { describeEnding } from "../wire/messages.ts";
import { missingServers, serversFor } from "./agent_choice.ts";
import { type AgentLine, Conversation } from "./conversation.ts";
import type { Editor } from "./editor.ts";
import { rpcError } from "./errors.ts";
import { endedTurns, pastOf } from "./history.ts";
import type { AcpOptions } from "./options.ts";

/** Nobody may ever look at this terminal, and on a roomy one fewer dialogs are cut short. */
const SIZE = { cols: 120, rows: 40 };
/** A host that is let go ends even a child that ignores signals within this time. */
const RELEASE_MS = 4500;
const REDIAL_MS = 250;

/** What a session runs, and where. */
export interface Plan {
  readonly name: string;
  readonly cwd: string;
  readonly mcpServers: readonly McpServer[];
  /** Absent for a joined session, which is never started from here. */
  readonly agent?: AgentSpec;
  readonly command: string[];
}

export class Session implements AgentLine {
  readonly conversation: Conversation;
  readonly #dir: string;
  readonly #left = new AbortController();
  #plan: Plan;
  /** What to tell the user about the editor's MCP servers. */
  #missingServers: string | undefined;
  /** The last host that was started from here, and the id of the last that was connected to. */
  #host: LaunchedHost | undefined;
  #followed: string | undefined;
  #channel: Channel | undefined;
  /** Resolves when the channel has been read to its end. */
  #following: Promise<void> | undefined;
  /** Starts and stops happen one at a time. */
  #lifecycle: Promise<unknown> = Promise.resolve();

  constructor(private readonly options: AcpOptions, private readonly editor: Editor, plan: Plan) {
    this.#plan = plan;
    this.#missingServers = missingServers(plan.mcpServers, undefined);
    this.#dir = sessionDir(options.dataDir, plan.name);
    this.conversation = new Conversation(editor, this, options.streamScreen);
  }

  get plan(): Plan {
    return this.#plan;
  }

  get attachCommand(): string {
    return this.#commandLine("attach", "--mode", "drive");
  }

  /** Connects, if need be to a host that it starts. `replay` sends the conversation so far first. */
  reach(replay?: "replay"): Promise<void> {
    return this.#inOrder(() => this.#reach(replay));
  }

  send(request: AgentRequest): void {
    this.#channel?.send({ type: "agent", request });
  }

  /** Says which of the editor's MCP servers the agent does not have. */
  reportServers(): void {
    if (this.#missingServers) this.editor.tell(this.#missingServers);
  }

  /** Runs `profile` in place of an agent that has had no prompt. */
  changeAgent(profile: string): Promise<void> {
    return this.#inOrder(async () => {
      if (this.conversation.busy || pastOf(this.#dir).spoken || !this.#host) {
        throw rpcError("request", `this session has begun; start a new one for ${profile}`);
      }
      this.#hangUp();
      await this.#stopHost();
      this.#plan = { ...this.#plan, agent: { profile }, command: [] };
      await this.#reach();
    });
  }

  /** Cancels the open prompt, and ends the agent if it was started from here. */
  async close(): Promise<void> {
    this.#left.abort();
    this.conversation.close();
    await this.#inOrder(async () => {
      await within(RELEASE_MS, this.#channel?.drained() ?? Promise.resolve());
      this.#hangUp();
      await this.#stopHost();
    });
  }

  /** The editor has gone. A host that is still starting is let go by the end of this process. */
  async leave(): Promise<void> {
    this.#left.abort();
    this.#hangUp();
    await this.#host?.release();
    if (this.#host) await within(RELEASE_MS, this.#host.exited);
  }

  #commandLine(command: string, ...flags: string[]): string {
    const { dataDir } = this.options;
    // The user's terminal does not have the flags and variables that the editor gave.
    const usual = dataDir === join(Deno.env.get("HOME") ?? "", ".local/state/relaykit");
    const words = [command, this.#plan.name, ...flags, ...usual ? [] : ["--data-dir", dataDir]];
    return `relaykit ${words.map(shellQuote).join(" ")}`;
  }

  #inOrder(step: () => Promise<void>): Promise<void> {
    const done = this.#lifecycle.then(step);
    this.#lifecycle = done.catch(() => {});
    return done;
  }

  async #reach(replay?: "replay"): Promise<void> {
    if (this.#channel && !isHostAlive(this.#dir)) await this.#following;
    if (this.#left.signal.aborted) throw new Failure("the session has been closed");
    if (!this.#channel && this.#plan.agent && !isHostAlive(this.#dir)) {
      await this.#startHost(this.#plan.agent);
    }
    const channel = this.#channel ? undefined : await this.#connect();
    try {
      // The log is read after connecting, so that no turn falls between the two.
      if (replay) await this.conversation.replay(endedTurns(this.#dir));
    } finally {
      if (channel) this.#following = this.#follow(channel);
    }
  }

  async #startHost(agent: AgentSpec): Promise<void> {
    const { name, cwd, command, mcpServers } = this.#plan;
    if (this.#followed && !readRecord(this.#dir)) {
      throw new Failure(`session "${name}" has been pruned or closed elsewhere; start a new one`);
    }
    const profile = profileFor(agent);
    this.#missingServers = missingServers(mcpServers, profile);
    await this.#host?.release();
    this.#host = await launchHost({
      ...{ dir: this.#dir, name, cwd, command, size: SIZE, tethered: true },
      // Under its old id, a host would take up the turn that the editor was told had failed.
      id: crypto.randomUUID(),
      agent: {
        ...agent,
        mcpServers: serversFor(profile, mcpServers),
        resume: pastOf(this.#dir).spoken,
        streamScreen: this.options.streamScreen,
      },
    });
  }

  async #stopHost(): Promise<void> {
    if (!this.#host) return;
    if (readRecord(this.#dir)?.id === this.#host.id) await stopSession(this.#dir);
    await this.#host.release();
    await within(RELEASE_MS, this.#host.exited);
  }

  async #connect(): Promise<Channel> {
    // A later session of the joined one's name is not the conversation that the editor shows.
    const pinned = this.#plan.agent || !this.#followed ? {} : { session: this.#followed };
    try {
      const hello = { mode: "passthrough", agent: true, ...pinned } as const;
      const { channel, welcome } = await connectSession(this.#dir, hello);
      this.#followed = welcome.session;
      return this.#channel = channel;
    } catch (error) {
      const ended = this.#ending();
      if (!ended && isHostAlive(this.#dir)) throw error;
      throw new Failure(ended ?? `session "${this.#plan.name}" has no host; start it again first`);
    }
  }

  /** Says how the session ended, if it has. */
  #ending(): string | undefined {
    const record = readRecord(this.#dir);
    const outcome = record && readOutcome(this.#dir, record.id);
    const screen = this.#commandLine("screen");
    return outcome && `the agent ${describeEnding(outcome)}; \`${screen}\` shows its last screen`;
  }

  #hangUp(): void {
    this.#channel?.close();
    this.#channel = undefined;
    this.conversation.lost("the session has been closed");
  }

  async #follow(channel: Channel): Promise<void> {
    let reason = "the agent's host went away";
    const cutShort: TurnEnd[] = [];
    try {
      // The answer that opens the session goes first.
      await pause(0);
      for (let message; (message = await readFromHost(channel)) && this.#channel === channel;) {
        const event = message.type === "agent" && AgentEvent.safeParse(message.event).data;
        if (!event || this.#left.signal.aborted) continue;
        // This host ends with its agent. Were the editor told before that, its next prompt would go
        // to a dying host.
        if (event.type === "end" && event.interrupted && this.#plan.agent) cutShort.push(event);
        else this.conversation.see(event);
        await this.editor.drained();
      }
      reason = this.#ending() ?? reason;
    } catch (error) {
      reason = messageOf(error);
    }
    channel.close();
    if (this.#channel !== channel) return;
    this.#channel = undefined;
    for (const end of cutShort) this.conversation.see({ ...end, error: reason });
    this.conversation.lost(reason);
    if (!this.#plan.agent) await this.#redial().catch(() => {});
  }

  /** Waits for a joined session's next host. The next prompt says why there is none. */
  async #redial(): Promise<void> {
    const { signal } = this.#left;
    while (!signal.aborted && !this.#channel && !this.#ending()) {
      await pause(REDIAL_MS, signal);
      if (readRecord(this.#dir)?.id !== this.#followed) return;
      if (isHostAlive(this.#dir)) await this.reach().catch(() => {});
    }
  }
}
