/** One ACP session's hold on a relaykit session: prompting it, following it and letting go. */
import { commandLine } from "../client/command_line.ts";
import type { Session, Sessions, Turn } from "../client/session.ts";
import { Failure, messageOf } from "../failure.ts";
import type { SessionEvent } from "../protocol/events.ts";
import { pause, within } from "../wait.ts";
import type { Prompt } from "./content.ts";
import { type AgentLine, Conversation } from "./conversation.ts";
import type { Editor } from "./editor.ts";
import { rpcError } from "./errors.ts";
import { Hosting, type Plan } from "./hosting.ts";
import type { AcpOptions } from "./options.ts";
import { SettingsReport } from "./settings_report.ts";
import { titleOf } from "./tool_calls.ts";
import { workSoFar } from "./work_so_far.ts";
import { relayWorkers } from "./workers.ts";

/** A host that is stopped ends even a child that ignores signals within this time. */
const RELEASE_MS = 4500;
/**
 * A turn changes its session a dozen times before its first words. Reading the status and the inbox
 * at each change would hold up the host, which writes them, and the words. So they are read this late.
 */
const STATUS_LAG_MS = 150;

export class EditorSession implements AgentLine {
  readonly conversation: Conversation;
  readonly settings: SettingsReport;
  readonly #left = new AbortController();
  readonly #host: Hosting;
  /** Set while a host is being followed. */
  #following: { stop: AbortController; done: Promise<void> } | undefined;
  /** The last event that the conversation has seen. */
  #seq: number | undefined;
  /** The editor's latest prompt, once it is in the inbox, and the cancel that is on its way. */
  #queued: Promise<Turn | undefined> | undefined;
  #cancelled: Promise<unknown> = Promise.resolve();
  #hasToldTitle = false;
  /** Aborts once the editor's next prompt is in the inbox. */
  #prompted = new AbortController();
  /** Starts and stops happen one at a time. */
  #lifecycle: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly sessions: Sessions,
    private readonly options: AcpOptions,
    private readonly editor: Editor,
    plan: Plan,
  ) {
    this.#host = new Hosting(sessions, options, plan);
    this.conversation = new Conversation(editor, this, options.streamScreen);
    this.settings = new SettingsReport(editor, !options.agent && !options.join);
  }

  get plan(): Plan {
    return this.#host.plan;
  }

  get attachCommand(): string {
    return commandLine(this.options, "attach", this.plan.name, "--mode", "drive");
  }

  /** Follows the session, starting a host if need be. `replay` sends the conversation so far. */
  reach(replay?: "replay"): Promise<void> {
    return this.#inOrder(() => this.#reach(replay));
  }

  prompt(id: string, { text, images }: Prompt): void {
    const queued = this.#host.session!.prompt(text, { id, images, transient: true });
    this.#queued = queued.catch(() => undefined);
    queued.then((turn) => this.#watchQueue(turn)).catch(async (error) => {
      this.conversation.refused(id, await this.#host.ending() ?? messageOf(error));
    });
  }

  cancel(): void {
    this.#cancelled = Promise.resolve(this.#queued).then((turn) => turn?.cancel()).catch(() => {
      // The host has gone, and the turn with it.
    });
  }

  answer(request: string, option: string, text?: string): void {
    this.#host.session?.answer(request, option, { text })
      .catch((error) => this.conversation.refused(request, messageOf(error)));
  }

  asksToSignIn(error: string): boolean {
    return this.settings.profile?.signInError?.test(error) ?? false;
  }

  /** Says which of the editor's MCP servers the agent does not have. */
  reportServers(): void {
    for (const warning of this.#host.warnings) this.editor.tell(warning);
  }

  /** Runs `profile` in place of an agent that has had no prompt. */
  changeAgent(profile: string): Promise<void> {
    return this.#inOrder(async () => {
      const hasSpoken = this.#host.storedConversation()?.spoken;
      if (this.conversation.busy || hasSpoken || !this.#host.wasStartedHere) {
        throw rpcError("request", `this session has begun; start a new one for ${profile}`);
      }
      this.#hangUp();
      await this.#host.stop();
      this.#host.plan = { ...this.plan, agent: { profile }, command: [] };
      await this.#reach();
    });
  }

  /** The CLIs' own menus would save the choice, so the agent is resumed with another argument. */
  changeModel(model: string | undefined): Promise<void> {
    return this.#inOrder(async () => {
      const { agent } = await this.#host.session!.info();
      if (this.conversation.busy || agent?.turn || agent?.draft || !this.#host.wasStartedHere) {
        throw rpcError("request", "the model can be changed only while the agent is idle");
      }
      this.#hangUp();
      await this.#host.stop();
      this.#host.plan = { ...this.plan, agent: { ...this.plan.agent, model } };
      await this.#reach();
      if (agent?.mode) await this.#setMode(agent.mode);
    });
  }

  changeMode(mode: string): Promise<void> {
    return this.#inOrder(() => this.#reach().then(() => this.#setMode(mode)));
  }

  async #setMode(mode: string): Promise<void> {
    await this.#host.session!.setMode(mode);
    this.settings.stands(await this.#host.session!.info());
  }

  /** Cancels the open prompt, and ends the agent if it was started from here. */
  async close(): Promise<void> {
    this.#left.abort();
    this.conversation.close();
    await this.#inOrder(async () => {
      await within(RELEASE_MS, this.#cancelled);
      this.#hangUp();
      await this.#host.stop();
    });
  }

  /** The editor has gone. A host that is still starting is let go by the end of this process. */
  async leave(): Promise<void> {
    this.#left.abort();
    this.#following?.stop.abort();
    await within(RELEASE_MS, this.#host.stop());
  }

  #inOrder(step: () => Promise<void>): Promise<void> {
    const done = this.#lifecycle.then(step);
    this.#lifecycle = done.catch(() => {});
    return done;
  }

  async #reach(replay?: "replay"): Promise<void> {
    if (this.#following && !await this.#host.isRunning()) await this.#following?.done;
    if (this.#left.signal.aborted) throw new Failure("the session has been closed");
    if (this.#following) {
      if (!replay) return;
      const turns = await this.#host.session!.turns();
      return await this.conversation.replay(turns.filter(({ seq }) => seq <= this.#seq!));
    }

    const session = await this.#host.reach();
    this.settings.begin(await session.info(), this.plan);
    const { seq, ended, open } = this.#seq === undefined || replay
      ? await workSoFar(session, replay ? undefined : 2)
      : { seq: this.#seq, ended: [], open: [] };
    if (replay) {
      await this.conversation.replay(ended);
      this.conversation.catchUp(open.splice(0));
    }
    this.#seq = seq;
    const stop = new AbortController();
    this.#following = { stop, done: this.#follow(session, open, stop) };
  }

  /** Names the editor's thread as `session/list` does, by its first prompt. */
  #tellTitle(): void {
    if (this.#hasToldTitle) return;
    this.#hasToldTitle = true;
    const firstPrompt = this.#host.storedConversation()?.firstPrompt;
    if (!firstPrompt) return;
    this.editor.update({
      sessionUpdate: "session_info_update",
      title: titleOf(firstPrompt),
      updatedAt: new Date().toISOString(),
      _meta: { relaykit: { source: "relaykit" } },
    });
  }

  #hangUp(): void {
    this.#following?.stop.abort();
    this.#following = undefined;
    this.conversation.lost("the session has been closed");
  }

  /** A prompt that leaves the inbox untyped is not in the log, so it is followed until it begins. */
  async #watchQueue(turn: Turn): Promise<void> {
    this.#prompted.abort();
    this.#prompted = new AbortController();
    await pause(STATUS_LAG_MS, this.#left.signal);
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
        if (event.type === "prompt") this.#tellTitle();
        // This host ends with its agent. Were the editor told before that, its next prompt would go
        // to a dying host.
        if (event.type === "end" && event.interrupted && this.plan.agent) cutShort.push(event);
        else this.conversation.see(event);
        await this.editor.drained();
      }
      reason = await this.#host.ending() ?? reason;
    } catch (error) {
      reason = messageOf(error);
    }
    if (signal.aborted) return;
    stop.abort();
    this.#following = undefined;
    for (const end of cutShort) this.conversation.see({ ...end, error: reason });
    this.conversation.lost(reason);
    if (!this.plan.agent) this.#awaitNextHost(session).catch(() => {});
  }

  async #watchInfo(session: Session, signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await pause(STATUS_LAG_MS, signal)) {
      for await (const info of session.watch(AbortSignal.any([signal, this.#prompted.signal]))) {
        this.conversation.stands(info);
        this.settings.stands(info);
        if (info.state === "ended") return;
        await pause(STATUS_LAG_MS, signal);
      }
    }
  }

  /** Follows a joined session to its next host. The next prompt says why there is none. */
  async #awaitNextHost(session: Session): Promise<void> {
    for await (const { state } of session.watch(this.#left.signal)) {
      if (state === "running") return await this.reach();
    }
  }
}
