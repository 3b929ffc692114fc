/** A `Session` that is a terminal on a CAO server. Its log and its queue live in this process. */
import { Profile } from "../agent/profiles/profile.ts";
import { asText, faultOfPrompt } from "../agent/keys/prompt_text.ts";
import type * as api from "../client/session.ts";
import { type Queued, type TurnNews, turnOf, type TurnSource } from "../client/turn.ts";
import { Failure, messageOf } from "../failure.ts";
import type { AgentEvent, AgentStatus } from "../protocol/agent_messages.ts";
import { type EventOf, presumedActor, type SessionEvent } from "../protocol/events.ts";
import type { Outcome } from "../protocol/outcome.ts";
import type { Obstacle, SessionInfo } from "../protocol/session_info.ts";
import { foldTurns, TurnFold } from "../turns/fold.ts";
import { waitsForPerson } from "../turns/needs.ts";
import type { TurnRecord } from "../turns/record.ts";
import { onAbort, pause } from "../wait.ts";
import { type CaoApi, CaoRefusal, faultOfLength, type Terminal } from "./api.ts";
import type { Mirror } from "./mirror.ts";
import { deleteConfirmed } from "./removal.ts";
import { Turns } from "./turns.ts";

/** The server pushes nothing about turns, so it is asked: often in a turn, and seldom between. */
const BUSY_LOOK_MS = 150, IDLE_LOOK_MS = 1000;
/** A server that has not answered for this long fails the prompts that wait for it. */
const OUTAGE_MS = 5000;
/** For an agent that has no profile: `!` and `/` are taken to start its own commands. */
const USUAL_KEYS = Profile.parse({ command: ["-"], screen: { prompt: ">" } }).keys;

/** Rejects for what the server has no way to do. */
export function notOnCao(what: string): Promise<never> {
  return Promise.reject(new Failure(`${what} is not possible on a CAO server`, "usage"));
}

export class CaoSession implements api.Session, TurnSource {
  readonly name: string;
  readonly id: string;
  readonly warnings: readonly string[] = [];
  readonly #turns: Turns;
  readonly #log: SessionEvent[] = [];
  readonly #startedAt = Date.now();
  readonly #ended = new AbortController();
  readonly #wakers = new Set<() => void>();
  #status: EventOf<"status"> | undefined;
  #outcome: Outcome | undefined;
  /** Looks and answers take turns, since both read the mirror and press keys. */
  #lastAction: Promise<unknown> = Promise.resolve();
  #resting = new AbortController();

  constructor(
    private readonly server: CaoApi,
    private readonly terminal: Terminal,
    private readonly mirror: Mirror,
    private readonly cwd: string,
  ) {
    this.name = terminal.session_name;
    this.id = terminal.id;
    this.#turns = new Turns(server, terminal.id, mirror, (event) => this.#record(event));
  }

  /** Starts following the terminal. */
  async begin(): Promise<void> {
    await this.#turns.begin();
    this.#keepLooking();
  }

  info(): Promise<SessionInfo> {
    const { name, id, cwd, terminal: { provider } } = this;
    const outcome = this.#outcome;
    const agent = outcome ? undefined : this.#status;
    const asked = this.#log.findLast(({ type }) => type === "request" || type === "resolved");
    return Promise.resolve({
      name,
      id,
      cwd,
      directory: cwd,
      needsPerson: waitsForPerson(agent),
      epoch: 1,
      state: outcome ? "ended" : "running",
      command: [provider],
      profile: provider,
      dir: "",
      socket: "",
      step: false,
      startedAt: this.#startedAt,
      since: outcome?.endedAt ?? this.#status?.at ?? this.#startedAt,
      agent,
      request: asked?.type === "request" ? asked : undefined,
      obstacle: agent && obstacleOf(agent),
      outcome,
      seq: this.#log.length,
    });
  }

  async isRunning(): Promise<boolean> {
    return (await this.info()).state === "running";
  }

  async *watch(signal?: AbortSignal): AsyncIterable<SessionInfo> {
    while (!signal?.aborted) {
      const info = await this.info();
      yield info;
      if (info.outcome) return;
      await this.#changeAfter(info.seq, signal);
    }
  }

  async *events({ after = 0, until, signal }: api.EventOptions = {}): AsyncIterable<SessionEvent> {
    const lastTurn = Math.max(0, this.#log.findLastIndex(({ type }) => type === "prompt"));
    let seq = after === "conversation" ? 0 : after === "last-turn" ? lastTurn : after;
    while (!signal?.aborted) {
      if (seq < this.#log.length) yield this.#log[seq++];
      else if (until === "now" || this.#outcome) return;
      else await this.#changeAfter(seq, signal);
    }
  }

  turns({ after = 0, first, last }: api.TurnRange = {}): Promise<TurnRecord[]> {
    const later = foldTurns(this.#log, new TurnFold({ directory: this.cwd })).slice(after);
    const start = last === undefined ? 0 : Math.max(0, later.length - last);
    return Promise.resolve(later.slice(start).slice(0, first));
  }

  async prompt(
    text: string,
    { id = crypto.randomUUID(), images }: api.PromptOptions = {},
  ): Promise<api.Turn> {
    if (images?.length) return await notOnCao("sending an image");
    if (this.#outcome) throw new Failure(this.#outcome.error ?? `"${this.name}" has ended`);
    const typed = asText(text.trimEnd(), this.mirror.known?.profile.keys ?? USUAL_KEYS, true);
    const fault = faultOfPrompt(typed) ?? faultOfLength(typed);
    if (fault) throw new Failure(fault, "usage");
    const isLogged = this.#log.some((event) => "turn" in event && event.turn === id);
    const duplicate = isLogged || this.#turns.queue.some((prompt) => prompt.id === id);
    if (!duplicate) this.#turns.enqueue({ id, text: typed });
    this.#resting.abort();
    const state = isLogged ? "delivered" : "queued";
    return turnOf(this, { id, state, duplicate, after: isLogged ? 0 : this.#log.length });
  }

  async *follow({ id, after }: Queued, signal?: AbortSignal): AsyncIterable<TurnNews> {
    for await (const event of this.events({ after, signal })) {
      if (!("turn" in event) || event.turn !== id) continue;
      yield event;
      if (event.type === "end") return;
    }
  }

  answer(request: string, option: string): Promise<void> {
    return this.#inOrder(() => this.#turns.answer(request, option));
  }

  cancel(turn?: string): Promise<void> {
    this.#turns.cancel(turn);
    this.#resting.abort();
    return Promise.resolve();
  }

  screen(): Promise<string[]> {
    return Promise.resolve(this.mirror.screen.lines().join("\n").trimEnd().split("\n"));
  }

  explain(): Promise<Record<string, string>> {
    return Promise.resolve({ screen: this.mirror.sight().kind, "CAO's status": this.mirror.hint });
  }

  allow = (): Promise<never> => notOnCao("a rule or a budget");
  setMode = (): Promise<never> => notOnCao("changing the mode");
  type = (): Promise<never> => notOnCao("typing raw keys");
  inbox = (): Promise<never> => notOnCao("steering an inbox");
  undo = (): Promise<never> => notOnCao("an undo");
  followSetup = (): Promise<void> => Promise.resolve();
  exec = (): Promise<never> => notOnCao("running a command");
  fork = (): Promise<never> => notOnCao("a fork");
  planLanding = (): Promise<never> => notOnCao("landing");
  land = (): Promise<never> => notOnCao("landing");
  diff = (): Promise<never> => notOnCao("a diff");

  async gone(signal?: AbortSignal): Promise<void> {
    for await (const _ of this.watch(signal));
    signal?.throwIfAborted();
  }

  /** Deletes the session with its workers, and throws unless it is then seen to be gone. */
  async stop(): Promise<Outcome> {
    const outcome = this.#finish("stopped");
    await deleteConfirmed(this.server, this.name);
    return outcome;
  }

  #inOrder(action: () => Promise<void>): Promise<void> {
    const done = this.#lastAction.then(action);
    this.#lastAction = done.catch(() => {});
    return done;
  }

  async #keepLooking(): Promise<void> {
    const { signal } = this.#ended;
    for (let answeredAt = performance.now(); !signal.aborted;) {
      this.#resting = new AbortController();
      if (!this.#turns.busy) answeredAt = performance.now();
      try {
        await this.#inOrder(() => this.#turns.step());
        answeredAt = performance.now();
      } catch (error) {
        if (error instanceof CaoRefusal && error.status === 404) {
          this.#finish("exited", "the session is gone from the CAO server; start a new one");
        } else if (performance.now() - answeredAt > OUTAGE_MS) this.#turns.fail(messageOf(error));
      }
      const ms = this.#turns.busy ? BUSY_LOOK_MS : IDLE_LOOK_MS;
      await pause(ms, AbortSignal.any([signal, this.#resting.signal]));
    }
    await this.#lastAction;
    this.mirror[Symbol.dispose]();
  }

  #finish(reason: Outcome["reason"], error?: string): Outcome {
    this.#turns.fail(error ?? "the session was closed");
    this.#outcome ??= { id: this.id, reason, code: null, signal: null, endedAt: Date.now(), error };
    this.#ended.abort();
    for (const wake of this.#wakers) wake();
    return this.#outcome;
  }

  #record(event: AgentEvent): void {
    const stamp = { seq: this.#log.length + 1, at: Date.now(), from: presumedActor(event) };
    if (event.type === "status") {
      const { seq, at, from } = this.#status ?? stamp;
      if (JSON.stringify({ ...event, seq, at, from }) === JSON.stringify(this.#status)) return;
      this.#status = { ...event, ...stamp };
    }
    this.#log.push({ ...event, ...stamp });
    for (const wake of this.#wakers) wake();
  }

  /** Resolves once the log has grown past `seq`, the session has ended, or `signal` aborts. */
  async #changeAfter(seq: number, signal?: AbortSignal): Promise<void> {
    if (this.#log.length > seq || this.#outcome) return;
    const { promise, resolve } = Promise.withResolvers<void>();
    using _ = onAbort(signal, resolve);
    this.#wakers.add(resolve);
    await promise;
    this.#wakers.delete(resolve);
  }
}

function obstacleOf({ need, reason, draft, waiting }: AgentStatus): Obstacle | undefined {
  if (need) return { kind: need === "login" ? "login" : "request", text: `${reason}` };
  if (draft) return { kind: "draft", text: "the agent's input holds someone's unsent text" };
  return waiting ? { kind: "waiting", text: waiting } : undefined;
}
