/** One ACP session's hold on a relaykit session: starting its host, following it and letting go. */
import type { McpServer } from "@agentclientprotocol/sdk";
import { profileFor } from "../agent/profiles.ts";
import { readConversation } from "../client/closed.ts";
import { commandLine } from "../client/command_line.ts";
import type { Session, Sessions, Turn } from "../client/session.ts";
import { Failure, messageOf } from "../failure.ts";
import type { AgentSpec } from "../protocol/agent_spec.ts";
import type { SessionEvent } from "../protocol/events.ts";
import { describeEnding } from "../protocol/session_info.ts";
import { pause, within } from "../wait.ts";
import { missingServers, serversFor } from "./agent_choice.ts";
import type { Prompt } from "./content.ts";
import { type AgentLine, Conversation } from "./conversation.ts";
import type { Editor } from "./editor.ts";
import { rpcError } from "./errors.ts";
import type { AcpOptions } from "./options.ts";
import { SettingsReport } from "./settings_report.ts";
import { unfinishedWork } from "./unfinished_work.ts";
import { relayWorkers } from "./workers.ts";

/** Nobody may ever look at this terminal, and on a roomy one fewer dialogs are cut short. */
const SIZE = { cols: 120, rows: 40 };
/** A host that is stopped ends even a child that ignores signals within this time. */
const RELEASE_MS = 4500;

/** What a session runs, and where. */
export interface Plan {
  readonly name: string;
  readonly cwd: string;
  readonly mcpServers: readonly McpServer[];
  /** Absent for a joined session, which is never started from here. */
  readonly agent?: AgentSpec;
  readonly command: string[];
}

export class EditorSession implements AgentLine {
  readonly conversation: Conversation;
  readonly settings: SettingsReport;
  readonly #left = new AbortController();
  #plan: Plan;
  /** What to tell the user about the editor's MCP servers. */
  #missingServers: string | undefined;
  /** The last session that was started from here, and the last that was followed. */
  #started: Session | undefined;
  #session: Session | undefined;
  /** Set while a host is being followed. */
  #following: { stop: AbortController; done: Promise<void> } | undefined;
  /** The last event that the conversation has seen. */
  #seq: number | undefined;
  /** The editor's latest prompt, once it is in the inbox, and the cancel that is on its way. */
  #queued: Promise<Turn | undefined> | undefined;
  #cancelled: Promise<unknown> = Promise.resolve();
  /** Starts and stops happen one at a time. */
  #lifecycle: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly sessions: Sessions,
    private readonly options: AcpOptions,
    private readonly editor: Editor,
    plan: Plan,
  ) {
    this.#plan = plan;
    this.#missingServers = missingServers(plan.mcpServers, undefined);
    this.conversation = new Conversation(editor, this, options.streamScreen);
    this.settings = new SettingsReport(editor, !options.agent && !options.join);
  }

  get plan(): Plan {
    return this.#plan;
  }

  get attachCommand(): string {
    return commandLine(this.options, "attach", this.#plan.name, "--mode", "drive");
  }

  /** Follows the session, starting a host if need be. `replay` sends the conversation so far. */
  reach(replay?: "replay"): Promise<void> {
    return this.#inOrder(() => this.#reach(replay));
  }

  prompt(id: string, { text, images }: Prompt): void {
    const queued = this.#session!.prompt(text, { id, images, transient: true });
    this.#queued = queued.catch(() => undefined);
    queued.then((turn) => this.#watchQueue(turn)).catch(async (error) => {
      this.conversation.refused(id, await this.#ending() ?? messageOf(error));
    });
  }

  cancel(): void {
    this.#cancelled = Promise.resolve(this.#queued).then((turn) => turn?.cancel()).catch(() => {
      // The host has gone, and the turn with it.
    });
  }

  answer(request: string, option: string, text?: string): void {
    this.#session?.answer(request, option, { text })
      .catch((error) => this.conversation.refused(request, messageOf(error)));
  }

  /** Says which of the editor's MCP servers the agent does not have. */
  reportServers(): void {
    if (this.#missingServers) this.editor.tell(this.#missingServers);
    for (const warning of this.#started?.warnings ?? []) this.editor.tell(warning);
  }

  /** Runs `profile` in place of an agent that has had no prompt. */
  changeAgent(profile: string): Promise<void> {
    return this.#inOrder(async () => {
      if (this.conversation.busy || this.#hasSpoken() || !this.#started) {
        throw rpcError("request", `this session has begun; start a new one for ${profile}`);
      }
      this.#hangUp();
      await this.#stopHost();
      this.#plan = { ...this.#plan, agent: { profile }, command: [] };
      await this.#reach();
    });
  }

  /** The CLIs' own menus would save the choice, so the agent is resumed with another argument. */
  changeModel(model: string | undefined): Promise<void> {
    return this.#inOrder(async () => {
      const { agent } = await this.#session!.info();
      if (this.conversation.busy || agent?.turn || agent?.draft || !this.#started) {
        throw rpcError("request", "the model can be changed only while the agent is idle");
      }
      this.#hangUp();
      await this.#stopHost();
      this.#plan = { ...this.#plan, agent: { ...this.#plan.agent, model } };
      await this.#reach();
      if (agent?.mode) await this.#setMode(agent.mode);
    });
  }

  changeMode(mode: string): Promise<void> {
    return this.#inOrder(() => this.#reach().then(() => this.#setMode(mode)));
  }

  async #setMode(mode: string): Promise<void> {
    await this.#session!.setMode(mode);
    this.settings.stands(await this.#session!.info());
  }

  /** Cancels the open prompt, and ends the agent if it was started from here. */
  async close(): Promise<void> {
    this.#left.abort();
    this.conversation.close();
    await this.#inOrder(async () => {
      await within(RELEASE_MS, this.#cancelled);
      this.#hangUp();
      await this.#stopHost();
    });
  }

  /** The editor has gone. A host that is still starting is let go by the end of this process. */
  async leave(): Promise<void> {
    this.#left.abort();
    this.#following?.stop.abort();
    await within(RELEASE_MS, this.#stopHost());
  }

  #inOrder(step: () => Promise<void>): Promise<void> {
    const done = this.#lifecycle.then(step);
    this.#lifecycle = done.catch(() => {});
    return done;
  }

  #hasSpoken(): boolean {
    return readConversation(this.options.dataDir, this.#plan.name)?.spoken ?? false;
  }

  async #reach(replay?: "replay"): Promise<void> {
    if (this.#following && !await isRunning(this.#session)) await this.#following?.done;
    if (this.#left.signal.aborted) throw new Failure("the session has been closed");
    if (this.#following) return replay && await this.#replay(this.#session!, this.#seq!);

    const session = this.#session = await this.#runningSession();
    this.settings.begin(await session.info(), this.#plan);
    const { seq, open } = this.#seq === undefined || replay
      ? await unfinishedWork(session)
      : { seq: this.#seq, open: [] };
    if (replay) {
      await this.#replay(session, open[0] ? open[0].seq - 1 : seq);
      this.conversation.catchUp(open.splice(0));
    }
    this.#seq = seq;
    const stop = new AbortController();
    this.#following = { stop, done: this.#follow(session, open, stop) };
  }

  async #replay(session: Session, upTo: number): Promise<void> {
    await this.conversation.replay(session.events({ after: "conversation", until: "now" }), upTo);
  }

  async #runningSession(): Promise<Session> {
    const { name, agent } = this.#plan;
    // A later session of the joined one's name is not the conversation that the editor shows.
    const session = agent
      ? await this.sessions.find(name)
      : this.#session ?? await this.sessions.open(name);
    if (session && (await session.info()).state === "running") return session;
    if (!agent) {
      this.#session = session;
      throw new Failure(
        await this.#ending() ?? `session "${name}" has no host; start it again first`,
      );
    }
    if (this.#session && !session) {
      throw new Failure(`session "${name}" has been pruned or closed elsewhere; start a new one`);
    }
    await session?.gone();
    return this.#started = await this.#start(agent);
  }

  #start(agent: AgentSpec): Promise<Session> {
    const { name, cwd, command, mcpServers } = this.#plan;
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
        resume: this.#hasSpoken(),
        streamScreen: this.options.streamScreen,
        delegate: this.options.delegate,
      },
    });
  }

  async #stopHost(): Promise<void> {
    const current = this.#started && await this.sessions.find(this.#plan.name);
    if (current && current.id === this.#started?.id) await current.stop();
  }

  /** Says how the session ended, if it has. */
  async #ending(): Promise<string | undefined> {
    const outcome = (await this.#session?.info().catch(() => undefined))?.outcome;
    if (!outcome) return undefined;
    const cause = outcome.error ?? `the agent ${describeEnding(outcome)}`;
    return `${cause}; \`${
      commandLine(this.options, "screen", this.#plan.name)
    }\` shows its last screen`;
  }

  #hangUp(): void {
    this.#following?.stop.abort();
    this.#following = undefined;
    this.conversation.lost("the session has been closed");
  }

  /** A prompt that leaves the inbox untyped is not in the log, so it is followed until it begins. */
  async #watchQueue(turn: Turn): Promise<void> {
    for await (const event of turn.events({ signal: this.#left.signal })) {
      if (event.type === "end") this.conversation.see(event);
      if (event.type === "end" || event.type === "prompt") return;
    }
  }

  async #follow(session: Session, open: SessionEvent[], stop: AbortController): Promise<void> {
    const { signal } = stop;
    let reason = "the agent's host went away";
    const cutShort = [];
    try {
      // The answer that opens the session goes first.
      await pause(0);
      this.conversation.catchUp(open);
      this.#watchInfo(session, signal).catch(() => {});
      relayWorkers(this.sessions, session, this.editor, this.options, signal).catch(() => {});
      for await (const event of session.events({ after: this.#seq, until: "host", signal })) {
        this.#seq = event.seq;
        if (this.#left.signal.aborted) continue;
        // This host ends with its agent. Were the editor told before that, its next prompt would go
        // to a dying host.
        if (event.type === "end" && event.interrupted && this.#plan.agent) cutShort.push(event);
        else this.conversation.see(event);
        await this.editor.drained();
      }
      reason = await this.#ending() ?? reason;
    } catch (error) {
      reason = messageOf(error);
    }
    if (signal.aborted) return;
    stop.abort();
    this.#following = undefined;
    for (const end of cutShort) this.conversation.see({ ...end, error: reason });
    this.conversation.lost(reason);
    if (!this.#plan.agent) this.#awaitNextHost(session).catch(() => {});
  }

  async #watchInfo(session: Session, signal: AbortSignal): Promise<void> {
    for await (const info of session.watch(signal)) {
      this.conversation.stands(info);
      this.settings.stands(info);
    }
  }

  /** Follows a joined session to its next host. The next prompt says why there is none. */
  async #awaitNextHost(session: Session): Promise<void> {
    for await (const { state } of session.watch(this.#left.signal)) {
      if (state === "running") return await this.reach();
    }
  }
}

async function isRunning(session: Session | undefined): Promise<boolean> {
  return (await session?.info().catch(() => undefined))?.state === "running";
}
