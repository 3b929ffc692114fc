/** The sessions of one connection, and the answer to each `session/*` method. */
import type * as acp from "@agentclientprotocol/sdk";
import { isAbsolute, resolve } from "node:path";
import type { AgentSpec } from "../protocol/agent_spec.ts";
import { Failure } from "../failure.ts";
import { bringBack, erase, putAway } from "../client/local/closed.ts";
import { LocalSessions } from "../client/local/local_sessions.ts";
import { discardSession } from "../client/tasks/prune.ts";
import type { Sessions } from "../client/session.ts";
import { installedProfiles } from "../agent/profiles/installed.ts";
import { AGENT_OPTION } from "./agent_choice.ts";
import { findEntry, joinedId, listEntries, newName } from "./catalog.ts";
import { promptOf } from "./content.ts";
import { afterAnswer, Editor, type Peer } from "./editor.ts";
import { rpcError } from "./errors.ts";
import type { Plan } from "./hosting.ts";
import type { AcpOptions } from "./options.ts";
import { EditorSession } from "./session.ts";
import { DEFAULT_MODEL, MODE_OPTION, MODEL_OPTION } from "./settings_report.ts";

/** Each is a host and an agent, of some hundreds of megabytes together. */
const MAX_SESSIONS = 64;

type Setup = Omit<acp.ResumeSessionRequest, "sessionId">;
type Opened = Pick<acp.NewSessionResponse, "configOptions" | "_meta">;

/** `path` without links, if it is a directory. */
function realDirectory(path: string): string | undefined {
  try {
    return Deno.statSync(path).isDirectory ? Deno.realPathSync(path) : undefined;
  } catch {
    return undefined;
  }
}

function sameDirectory(a: string, b: string): boolean {
  return (realDirectory(a) ?? resolve(a)) === (realDirectory(b) ?? resolve(b));
}

function checkAbsolute(cwd: string): void {
  if (!isAbsolute(cwd)) throw rpcError("params", `cwd must be an absolute path, not "${cwd}"`);
}

function checkSetup({ cwd, additionalDirectories, systemPrompt }: Setup): void {
  checkAbsolute(cwd);
  if (!realDirectory(cwd)) throw rpcError("params", `cwd is not a directory: ${cwd}`);
  if (additionalDirectories?.length || systemPrompt) {
    const field = systemPrompt ? "systemPrompt" : "additionalDirectories";
    throw rpcError("params", `${field} is not supported; give the CLI its own flag, after --`);
  }
}

function firstInstalled(cwd: string): AgentSpec {
  const [first] = installedProfiles(cwd);
  if (first) return { profile: first.name };
  throw new Failure("no agent is on the editor's PATH; 'relaykit agents' lists those it knows");
}

export class EditorSessions {
  readonly #sessions: Sessions;
  readonly #open = new Map<string, EditorSession>();
  /** Closes that are under way. The same id is opened again only after its own. */
  readonly #closing = new Map<string, Promise<unknown>>();

  constructor(private readonly options: AcpOptions, private readonly peer: Peer) {
    this.#sessions = new LocalSessions(options.dataDir, { kind: "editor" });
  }

  async create(setup: acp.NewSessionRequest): Promise<acp.NewSessionResponse> {
    checkSetup(setup);
    const { dataDir, join, agent, command } = this.options;
    const { cwd, mcpServers } = setup;
    if (join) return await this.#join(join, setup);
    const name = newName();
    const plan = { name, cwd, mcpServers, command, agent: agent ?? firstInstalled(cwd) };
    try {
      return { sessionId: name, ...await this.#start(name, plan, setup) };
    } catch (error) {
      // An agent that ran has left a screen, which may say why it ended.
      if (!await this.#sessions.find(name)) {
        await discardSession(dataDir, name).catch(() => {});
      }
      throw error;
    }
  }

  async reopen(setup: acp.ResumeSessionRequest, replay?: "replay"): Promise<Opened> {
    checkSetup(setup);
    const { dataDir, join, agent, command } = this.options;
    const { sessionId, mcpServers = [] } = setup;
    await this.#closing.get(sessionId);
    const entry = await findEntry(this.#sessions, this.options, sessionId);
    if (!entry) throw rpcError("missing", `no session "${sessionId}" of this agent in ${dataDir}`);
    const { name, closed, cwd } = entry;
    if (!join && !sameDirectory(cwd, setup.cwd)) {
      throw rpcError("params", `session "${name}" belongs to ${cwd}; open it from there`);
    }
    const open = this.#open.get(sessionId);
    if (open) return await open.reach(replay).then(() => this.#describe(open));

    const launch = agent || join ? { agent, command } : entry;
    const plan = {
      name,
      cwd,
      mcpServers,
      agent: launch.agent,
      command: launch.command,
    };
    if (closed) bringBack(dataDir, name);
    try {
      return await this.#start(sessionId, plan, setup, replay);
    } catch (error) {
      if (closed) await putAway(dataDir, name);
      throw error;
    }
  }

  async list({ cwd, cursor }: acp.ListSessionsRequest): Promise<acp.ListSessionsResponse> {
    if (cursor) throw rpcError("params", "the list has one page, and so no cursor");
    if (typeof cwd === "string") checkAbsolute(cwd);
    const all = await listEntries(this.#sessions, this.options);
    return { sessions: all.filter((session) => !cwd || sameDirectory(session.cwd, cwd)) };
  }

  async close({ sessionId }: acp.CloseSessionRequest): Promise<acp.CloseSessionResponse> {
    const { dataDir, join } = this.options;
    const session = this.#find(sessionId);
    this.#open.delete(sessionId);
    const closed = session.close().then(() => !join && putAway(dataDir, sessionId));
    this.#closing.set(
      sessionId,
      closed.catch(() => {}).then(() => this.#closing.delete(sessionId)),
    );
    await closed;
    return {};
  }

  async delete({ sessionId }: acp.DeleteSessionRequest): Promise<acp.DeleteSessionResponse> {
    const { dataDir, join } = this.options;
    if (join) throw rpcError("request", `"${join}" is not the editor's; 'relaykit stop' ends it`);
    await (this.#open.has(sessionId) ? this.close({ sessionId }) : this.#closing.get(sessionId));
    const entry = await findEntry(this.#sessions, this.options, sessionId);
    if (entry && !await erase(dataDir, sessionId)) {
      throw rpcError("request", `session ${sessionId} is running for someone else; stop it first`);
    }
    return {};
  }

  async configure(
    { sessionId, configId, value }: acp.SetSessionConfigOptionRequest,
  ): Promise<acp.SetSessionConfigOptionResponse> {
    const session = this.#find(sessionId);
    const option = session.settings.options().find(({ id }) => id === configId);
    if (option?.type !== "select") {
      throw rpcError("params", `this session has no option "${configId}"`);
    }
    if (!option.options.some((offered) => "value" in offered && offered.value === value)) {
      const what = configId === AGENT_OPTION ? "an installed agent" : `one of its ${configId}s`;
      throw rpcError("params", `"${value}" is not ${what}`);
    }
    // Until the agent is up, the mode that the editor shows is only the likely one.
    if (configId === MODE_OPTION) await session.changeMode(`${value}`);
    else if (value !== option.currentValue && configId === MODEL_OPTION) {
      await session.changeModel(value === DEFAULT_MODEL ? undefined : `${value}`);
    } else if (value !== option.currentValue) {
      await session.changeAgent(`${value}`);
      afterAnswer(() => {
        session.reportServers();
        session.settings.tellCommands();
      });
    }
    return { configOptions: session.settings.markTold() };
  }

  prompt(request: acp.PromptRequest, withdrawn: AbortSignal): Promise<acp.PromptResponse> {
    const { conversation, settings } = this.#find(request.sessionId);
    const takesImages = settings.profile?.screen.image !== undefined;
    return conversation.prompt(promptOf(request.prompt, takesImages), withdrawn);
  }

  cancel({ sessionId }: acp.CancelNotification): void {
    this.#open.get(sessionId)?.conversation.cancel();
  }

  /** Ends the agents that were started for the editor, which has gone. */
  async leave(): Promise<void> {
    await Promise.all(this.#open.values().map((session) => session.leave()));
  }

  #find(id: string): EditorSession {
    const session = this.#open.get(id);
    if (session) return session;
    throw rpcError("missing", `no session "${id}" is open; load it, or start a new one`);
  }

  async #join(name: string, setup: acp.NewSessionRequest): Promise<acp.NewSessionResponse> {
    const info = await (await this.#sessions.open(name)).info();
    if (!info.profile) {
      throw new Failure(
        `"${name}" has no turns to follow; serve it with --agent or --prompt-pattern`,
      );
    }
    // Each of an editor's threads needs an id of its own, although all show the one session.
    const sessionId = `${joinedId(info)}.${crypto.randomUUID().slice(0, 8)}`;
    const plan = { name, cwd: info.cwd, mcpServers: setup.mcpServers, command: [] };
    return { sessionId, ...await this.#start(sessionId, plan, setup) };
  }

  async #start(id: string, plan: Plan, { cwd }: Setup, replay?: "replay"): Promise<Opened> {
    if (this.#open.size >= MAX_SESSIONS) {
      throw rpcError("request", `${MAX_SESSIONS} sessions are open; close one first`);
    }
    const editor = new Editor(this.peer, id);
    const session = new EditorSession(this.#sessions, this.options, editor, plan);
    this.#open.set(id, session);
    try {
      await session.reach(replay);
    } catch (error) {
      this.#open.delete(id);
      await session.close();
      throw error;
    }
    afterAnswer(() => {
      if (!sameDirectory(plan.cwd, cwd)) editor.tell(`this agent works in ${plan.cwd}`);
      session.reportServers();
      session.settings.tellCommands();
    });
    return this.#describe(session);
  }

  #describe(session: EditorSession): Opened {
    const configOptions = session.settings.markTold();
    return {
      configOptions: configOptions.length > 0 ? configOptions : undefined,
      _meta: { relaykit: { session: session.plan.name, attach: session.attachCommand } },
    };
  }
}
