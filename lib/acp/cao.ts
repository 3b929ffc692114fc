/** The answer to each `session/*` method, for sessions that run on a CAO server. */
import type * as acp from "@agentclientprotocol/sdk";
import { isAbsolute } from "node:path";
import { CaoApi } from "../cao/api.ts";
import { CaoSessions } from "../cao/sessions.ts";
import { messageOf } from "../failure.ts";
import { CaoLine } from "./cao_line.ts";
import { promptText } from "./content.ts";
import { afterAnswer, Editor, type Peer } from "./editor.ts";
import { rpcError } from "./errors.ts";
import type { CaoOptions } from "./options.ts";

/** Each is asked about every second, and is an agent on the server. */
const MAX_SESSIONS = 64;
/** CAO's own profile for an agent that hands work to others. */
const SUPERVISOR = "code_supervisor";

/** Which of the server's profiles runs, and on which CLI. */
interface Choice {
  readonly profile: string;
  readonly provider?: string;
}

/** An editor's session. Its CAO session is replaced when the choice changes. */
interface Thread {
  readonly editor: Editor;
  readonly cwd: string;
  readonly offered: Record<keyof Choice, acp.SessionConfigSelectOption[]>;
  choice: Choice;
  line: CaoLine;
  hasBegun: boolean;
  /** The change of choice that is under way. */
  change: Promise<unknown>;
}

export class CaoEditorSessions {
  readonly #server: CaoApi;
  readonly #sessions: CaoSessions;
  readonly #threads = new Map<string, Thread>();

  constructor(
    private readonly cao: CaoOptions,
    private readonly peer: Peer,
  ) {
    this.#server = new CaoApi(cao.address);
    this.#sessions = new CaoSessions(this.#server);
  }

  async create(setup: acp.NewSessionRequest): Promise<acp.NewSessionResponse> {
    const { cwd, mcpServers, additionalDirectories, systemPrompt } = setup;
    if (!isAbsolute(cwd)) throw rpcError("params", `cwd must be an absolute path, not "${cwd}"`);
    if (additionalDirectories?.length || systemPrompt) {
      const field = systemPrompt ? "systemPrompt" : "additionalDirectories";
      throw rpcError("params", `${field} is not supported on CAO; put it in the agent's profile`);
    }
    if (this.#threads.size >= MAX_SESSIONS) {
      throw rpcError("request", `${MAX_SESSIONS} sessions are open; close one first`);
    }
    const offered = await this.#offers();
    const usual = offered.profile.find(({ value }) => value === SUPERVISOR) ?? offered.profile[0];
    const profile = this.cao.profile ?? usual?.value;
    if (!profile) {
      throw rpcError("failed", "the CAO server has no agent profile; install one there");
    }
    const choice = { profile, provider: this.cao.provider ?? offered.provider[0]?.value };

    const sessionId = crypto.randomUUID();
    const editor = new Editor(this.peer, sessionId);
    const line = await this.#start(editor, cwd, choice);
    const thread = {
      editor,
      cwd,
      offered,
      choice,
      line,
      hasBegun: false,
      change: Promise.resolve(),
    };
    this.#threads.set(sessionId, thread);
    if (mcpServers.length > 0) afterAnswer(() => editor.tell(noServers(mcpServers)));
    const relaykit = { session: line.session.name, attach: line.attachCommand };
    return { sessionId, configOptions: optionsOf(thread), _meta: { relaykit } };
  }

  async configure(
    { sessionId, configId, value }: acp.SetSessionConfigOptionRequest,
  ): Promise<acp.SetSessionConfigOptionResponse> {
    const thread = this.#find(sessionId);
    if (configId !== "profile" && configId !== "provider") {
      throw rpcError("params", `this session has no option "${configId}"`);
    }
    const change = thread.change.then(async () => {
      if (value === thread.choice[configId]) return;
      if (!thread.offered[configId].some((option) => option.value === value)) {
        throw rpcError("params", `the CAO server offers no ${configId} "${value}"`);
      }
      if (thread.hasBegun) {
        throw rpcError("request", `this session has begun; start a new one for ${value}`);
      }
      // The old agent goes last, so that a choice that cannot start costs nothing.
      const choice = { ...thread.choice, [configId]: value };
      const old = thread.line;
      thread.line = await this.#start(thread.editor, thread.cwd, choice);
      thread.choice = choice;
      await this.#end(old).catch((error) => thread.editor.tell(messageOf(error)));
    });
    thread.change = change.catch(() => {});
    await change;
    return { configOptions: optionsOf(thread) };
  }

  async prompt(request: acp.PromptRequest, withdrawn: AbortSignal): Promise<acp.PromptResponse> {
    const thread = this.#find(request.sessionId);
    const text = promptText(request.prompt);
    await thread.change;
    thread.hasBegun = true;
    return await thread.line.conversation.prompt({ text }, withdrawn);
  }

  async cancel({ sessionId }: acp.CancelNotification): Promise<void> {
    const thread = this.#threads.get(sessionId);
    // A prompt that came first is waiting for the same.
    await thread?.change;
    thread?.line.conversation.cancel();
  }

  /** A close that fails can be tried again. */
  async close({ sessionId }: acp.CloseSessionRequest): Promise<acp.CloseSessionResponse> {
    const thread = this.#threads.get(sessionId);
    await thread?.change;
    if (thread) await this.#end(thread.line);
    this.#threads.delete(sessionId);
    return {};
  }

  /** Deletes the sessions that were started for the editor, which has gone. */
  async leave(): Promise<void> {
    for (const { line } of this.#threads.values()) line.close();
    await this.#sessions[Symbol.asyncDispose]();
  }

  #find(sessionId: string): Thread {
    const thread = this.#threads.get(sessionId);
    if (thread) return thread;
    throw rpcError("missing", `session "${sessionId}" was not found; start a new one`);
  }

  async #offers(): Promise<Thread["offered"]> {
    const [profiles, providers] = await Promise.all([
      this.#server.profiles(),
      this.#server.providers(),
    ]);
    return {
      profile: profiles.map(({ name, description }) => ({ value: name, name, description })),
      provider: providers.filter(({ installed }) => installed)
        .map(({ name }) => ({ value: name, name })),
    };
  }

  async #start(editor: Editor, cwd: string, { profile, provider }: Choice): Promise<CaoLine> {
    const agent = { profile, model: this.cao.model };
    const labels = provider ? { provider } : undefined;
    return new CaoLine(await this.#sessions.start({ cwd, agent, labels }), editor);
  }

  #end(line: CaoLine): Promise<void> {
    line.close();
    return this.#sessions.remove(line.session.name);
  }
}

function noServers(servers: readonly acp.McpServer[]): string {
  const names = servers.map(({ name }) => JSON.stringify(name)).join(", ");
  return `the agent does not have the editor's MCP servers ${names}, since CAO takes none when ` +
    "it starts a session; add them to the agent's profile there";
}

function optionsOf({ choice, offered }: Thread): acp.SessionConfigOption[] {
  return ([["profile", "Profile"], ["provider", "Provider"]] as const).flatMap(([id, name]) => {
    const currentValue = choice[id];
    if (currentValue === undefined) return [];
    // A flag may name one that the server does not list.
    if (!offered[id].some(({ value }) => value === currentValue)) {
      offered[id].push({ value: currentValue, name: currentValue });
    }
    const description = "It can be changed until the first prompt.";
    return { id, name, description, type: "select", currentValue, options: offered[id] };
  });
}
