/** The `Sessions` that this process has started on a CAO server. Disposing of it deletes them. */
import type { Sessions, StepQuestion } from "../client/session.ts";
import { Failure } from "../failure.ts";
import type { Listed } from "../protocol/session_info.ts";
import type { StartSpec } from "../protocol/start_spec.ts";
import { pause } from "../wait.ts";
import { type CaoApi, CaoRefusal } from "./api.ts";
import { Mirror } from "./mirror.ts";
import { deleteConfirmed } from "./removal.ts";
import { CaoSession, notOnCao } from "./session.ts";

/** The server calls an agent started while it still draws. It is read once it has been this still. */
const SETTLED_MS = 500, MAX_SETTLING_MS = 10_000, LOOK_MS = 100;
const WATCH_MS = 1000;

export class CaoSessions implements Sessions {
  readonly #sessions = new Map<string, CaoSession>();
  readonly #starting = new Set<Promise<unknown>>();

  constructor(private readonly server: CaoApi) {}

  /** `agent.profile` is one of the server's profiles, and the label `provider` names the CLI. */
  start(spec: StartSpec): Promise<CaoSession> {
    const started = this.#start(spec);
    this.#starting.add(started);
    return started.finally(() => this.#starting.delete(started));
  }

  async open(name: string): Promise<CaoSession> {
    const session = await this.find(name);
    if (session) return session;
    throw new Failure(`no session "${name}" was started from here`);
  }

  find(name: string): Promise<CaoSession | undefined> {
    return Promise.resolve(this.#sessions.get(name));
  }

  list(): Promise<Listed[]> {
    return Promise.all(this.#sessions.values().map((session) => session.info()));
  }

  async *watch(signal?: AbortSignal): AsyncIterable<Listed> {
    const shown = new Map<string, string>();
    for (; !signal?.aborted; await pause(WATCH_MS, signal)) {
      for (const row of await this.list()) {
        if (shown.get(row.name) !== JSON.stringify(row)) yield row;
        shown.set(row.name, JSON.stringify(row));
      }
    }
  }

  /** A CAO server runs none of relaykit's flows. */
  questions = (): Promise<StepQuestion[]> => Promise.resolve([]);
  activeRuns = (): Promise<never[]> => Promise.resolve([]);
  answerQuestion = (): Promise<never> => notOnCao("answering a flow's step");
  recap = (): Promise<never> => notOnCao("a recap");
  search = (): Promise<never> => notOnCao("a search");
  prune = (): Promise<never> => notOnCao("pruning");
  restart = (): Promise<never> => notOnCao("a restart");

  /** Deletes the session `name`, and forgets it once it is seen to be gone. */
  async remove(name: string): Promise<void> {
    await this.#sessions.get(name)?.stop();
    this.#sessions.delete(name);
  }

  /** Throws for the first session that could not be deleted, after trying all. */
  async [Symbol.asyncDispose](): Promise<void> {
    const removeAll = (): Promise<void>[] =>
      [...this.#sessions.keys()].map((name) => this.remove(name));
    await Promise.allSettled([...removeAll(), ...this.#starting]);
    const failed = (await Promise.allSettled(removeAll())).find((each) =>
      each.status === "rejected"
    );
    if (failed) throw failed.reason;
  }

  async #start({ agent, cwd = Deno.cwd(), labels, ...spec }: StartSpec): Promise<CaoSession> {
    const { server } = this;
    const { profile, model } = agent ?? {};
    if (!profile) throw new Failure("a session on a CAO server needs one of its profiles", "usage");
    const name = spec.name ?? `relaykit-${crypto.randomUUID().slice(0, 8)}`;
    const terminal = await server.start({ name, cwd, profile, model, provider: labels?.provider })
      .catch(async (error) => {
        // A start that was refused made nothing, but one that broke off may have.
        const wasRefused = error instanceof CaoRefusal && error.status < 500;
        if (!wasRefused) await deleteConfirmed(server, `cao-${name}`).catch(() => {});
        throw error;
      });
    const mirror = new Mirror(server, terminal);
    try {
      await settle(mirror);
      const fault = mirror.learn();
      if (fault) {
        throw new Failure(`${terminal.provider} cannot be used: ${fault}\n${mirror.lastRows()}`);
      }
      const session = new CaoSession(server, terminal, mirror, cwd);
      await session.begin();
      this.#sessions.set(session.name, session);
      return session;
    } catch (error) {
      mirror[Symbol.dispose]();
      await deleteConfirmed(server, terminal.session_name).catch(() => {});
      throw error;
    }
  }
}

async function settle(mirror: Mirror): Promise<void> {
  const deadline = performance.now() + MAX_SETTLING_MS;
  for (; performance.now() < deadline; await pause(LOOK_MS)) {
    await mirror.refresh();
    if (mirror.offset > 0 && mirror.quietMs >= SETTLED_MS) return;
  }
}
