/** Tells others what the agent does: clients at once, and later readers by the log and the status. */
import { messageOf } from "../failure.ts";
import type { AgentEvent, AgentStatus } from "../protocol/agent_messages.ts";
import type { AgentSpec } from "../protocol/agent_spec.ts";
import { type Actor, presumedActor } from "../protocol/events.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import type { TurnEnd } from "../protocol/turn_end.ts";
import { writeAgentStatus } from "../store/agent_status.ts";
import { setBlocked } from "../store/blocked.ts";
import { wakeFollowers } from "../store/lock.ts";
import { readHistory, TurnLog } from "../store/turn_log.ts";

const WAKE = "You were restarted in the middle of this request. Check what is already done, " +
  "then finish it:\n\n";

export interface ReporterOptions {
  readonly spec: HostSpec;
  readonly agent: AgentSpec;
  readonly session: string;
  /** Sends an event to the clients on the socket. */
  broadcast(event: AgentEvent): void;
  /** When a person last typed, by `performance.now()`. */
  typedAt(): number;
}

export class Reporter {
  /** The conversation that the log was carried on from. */
  readonly conversation: string | undefined;
  /** Whether the session asked for that conversation, although this is its first host. */
  readonly adopts: boolean;
  readonly hadTurns: boolean;
  /** How the latest turn ended. */
  lastEnd: TurnEnd | undefined;
  /** Other parts of the host, which hear of each event once it is logged. */
  readonly listeners: ((event: AgentEvent, from: Actor) => void)[] = [];

  readonly #options: ReporterOptions;
  readonly #log: TurnLog;
  readonly #turns: Set<string>;
  /** The turns that have begun and not ended, each with when it began. */
  readonly #open = new Map<string, { prompt: string; at: number }>();
  /** Prompts from the socket that wait in the inbox. Clients have heard of them; the log has not. */
  readonly #announced = new Map<string, string>();
  /** Who is behind the next `prompt`, `end` or `resolved` of an id. */
  readonly #causes = new Map<string, Actor>();
  #requestedAt = Infinity;
  #status: { value: AgentStatus; since: number; saved: boolean } | undefined;
  #statusFault: string | undefined;
  #diskBlocked = false;
  #submitted: string | undefined;
  #cutShort: string | undefined;

  constructor(options: ReporterOptions) {
    const {
      spec: { dir, cwd, command },
      agent: { profile, promptPattern, model, resume },
      session,
    } = options;
    const past = readHistory(dir);
    const sameSession = past.header?.session === session;
    const carryOn = past.header !== undefined && (sameSession || Boolean(resume));
    const agent = { profile, promptPattern, model };
    this.#options = options;
    this.#log = new TurnLog(dir, { session, agent, command, cwd }, carryOn);
    this.#turns = new Set(carryOn ? past.turns : []);
    this.hadTurns = past.turns.size > 0;
    this.conversation = carryOn ? past.conversation : undefined;
    this.adopts = carryOn && Boolean(resume);
    if (sameSession) this.#cutShort = past.cutShort;
    if (!carryOn) return;

    const stamp = { from: { kind: "host" } } as const;
    if (past.request) this.#log.append({ type: "resolved", request: past.request }, stamp);
    for (const turn of past.open) {
      const ending = { result: "failed", error: "its host went away", interrupted: true } as const;
      this.#log.append({ type: "end", turn, reply: "", source: "screen", ...ending }, stamp);
    }
  }

  /** Whether this session has had a turn, under this host or an earlier one. */
  get hasHadTurns(): boolean {
    return this.#turns.size > 0;
  }

  /** Why a file is incomplete, if one is. */
  get fault(): string | undefined {
    return this.#log.fault ?? this.#statusFault;
  }

  /** The ids of the prompts from the socket that wait in the inbox. */
  get announced(): string[] {
    return [...this.#announced.keys()];
  }

  hasTurn(turn: string): boolean {
    return this.#turns.has(turn) || this.#announced.has(turn);
  }

  /** Notes who is behind the event of `type` that will follow for the turn or request `id`. */
  attribute(type: "prompt" | "end" | "resolved", id: string, from: Actor | undefined): void {
    const key = `${type} ${id}`;
    if (!from || (type === "end" && !this.#open.has(id) && !this.#announced.has(id))) return;
    this.#causes.set(key, from);
  }

  /** Tells clients at once of a prompt that one of them has queued, as the socket protocol promises. */
  announce(turn: string, text: string): void {
    this.#announced.set(turn, text);
    for (const event of queuedEvents(turn, text)) this.#options.broadcast(event);
  }

  /** The events that tell a new client of the announced prompts. */
  catchUp(): AgentEvent[] {
    return [...this.#announced].flatMap(([turn, text]) => queuedEvents(turn, text));
  }

  /** Ends the turn of an announced prompt that will never be typed. */
  withdraw(turn: string, ending: Pick<TurnEnd, "result" | "error" | "interrupted">): void {
    const text = this.#announced.get(turn);
    if (text === undefined) return;
    const cancelledBy = ending.result === "cancelled" ? "caller" : undefined;
    for (const event of queuedEvents(turn, text)) this.event(event);
    this.event({ type: "end", turn, reply: "", source: "screen", cancelledBy, ...ending });
  }

  event(event: AgentEvent): void {
    if (event.type === "status") return this.#statusChanged(event);
    const stamp = { from: this.#actorOf(event), typed: this.#typedIn(event) };
    const known = this.#isAnnounced(event);
    this.#follow(event);
    this.#log.append(event, stamp);
    this.#wrote();
    if (!known) this.#options.broadcast(event);
    for (const listener of this.listeners) listener(event, stamp.from);
  }

  /** Writes again what a full disk has refused. */
  retryWrites(): void {
    if (this.fault === undefined) return;
    this.#log.flush();
    this.#saveStatus();
    this.#wrote();
  }

  /** The prompt that takes up an interrupted turn, once. One that was itself cut short gets none. */
  takeWake(): string | undefined {
    const prompt = this.#cutShort;
    this.#cutShort = undefined;
    return prompt === undefined || prompt.startsWith(WAKE) ? undefined : WAKE + prompt;
  }

  #isAnnounced(event: AgentEvent): boolean {
    if (event.type === "prompt") return this.#announced.has(event.turn);
    return event.type === "turn" && this.#announced.delete(event.turn);
  }

  #actorOf(event: AgentEvent): Actor {
    if (event.type !== "prompt" && event.type !== "end" && event.type !== "resolved") {
      return { kind: "self" };
    }
    const key = `${event.type} ${event.type === "resolved" ? event.request : event.turn}`;
    const asker = this.#causes.get(key);
    this.#causes.delete(key);
    const presumed = presumedActor(event);
    // The driver knows only that it was a caller, and the host knows which.
    if (presumed.kind === "script") return asker ?? presumed;
    const byKey = event.type === "resolved" && this.#options.typedAt() >= this.#requestedAt;
    return byKey ? { kind: "person" } : presumed;
  }

  #typedIn(event: AgentEvent): true | undefined {
    const turn = event.type === "end" ? this.#open.get(event.turn) : undefined;
    return (turn && this.#options.typedAt() > turn.at) || undefined;
  }

  #follow(event: AgentEvent): void {
    if (event.type === "prompt") {
      this.#turns.add(event.turn);
      this.#open.set(event.turn, { prompt: event.text, at: performance.now() });
    } else if (event.type === "request") this.#requestedAt = performance.now();
    else if (event.type === "turn" && event.state !== "queued") this.#submitted = event.turn;
    else if (event.type === "end") {
      const prompt = this.#open.get(event.turn)?.prompt;
      if (event.turn === this.#submitted) this.#cutShort = event.interrupted ? prompt : undefined;
      this.#open.delete(event.turn);
      this.lastEnd = event;
    }
  }

  #statusChanged(status: AgentStatus): void {
    const last = this.#status;
    if (JSON.stringify(status) === JSON.stringify(last?.value)) return;
    const since = last?.value.state === status.state ? last.since : Date.now();
    this.#status = { value: status, since, saved: false };
    this.#saveStatus();
    this.#log.append(status);
    this.#wrote();
    this.#options.broadcast(status);
    for (const listener of this.listeners) listener(status, { kind: "self" });
  }

  #saveStatus(): void {
    const status = this.#status;
    if (!status || status.saved) return;
    try {
      writeAgentStatus(this.#options.spec.dir, { ...status.value, since: status.since });
      status.saved = true;
      this.#statusFault = undefined;
    } catch (error) {
      this.#statusFault = messageOf(error);
    }
  }

  #wrote(): void {
    const blocked = this.fault !== undefined;
    if (blocked !== this.#diskBlocked) setBlocked(this.#options.spec.dir, "disk", blocked);
    this.#diskBlocked = blocked;
    wakeFollowers(this.#options.spec.dir);
  }
}

function queuedEvents(turn: string, text: string): AgentEvent[] {
  return [{ type: "prompt", turn, text, by: "caller" }, { type: "turn", turn, state: "queued" }];
}
