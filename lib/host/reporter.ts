/** Tells others what the agent does: clients at once, and later readers by the log and the status. */
import { messageOf } from "../failure.ts";
import type { AgentEvent, AgentStatus } from "../protocol/agent_messages.ts";
import type { AgentSpec } from "../protocol/agent_spec.ts";
import { type Actor, presumedActor, type SessionEvent, type Stamp } from "../protocol/events.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import { eventsThatClose } from "../store/cut_turns.ts";
import { writeAgentStatus } from "../store/agent_status.ts";
import { setBlocked } from "../store/blocked.ts";
import { wakeFollowers } from "../store/lock.ts";
import { readHistory, TurnLog } from "../store/turn_log.ts";
import { isSameActor, type Touched, TurnFold } from "../turns/fold.ts";
import { summaryOf } from "../turns/request_text.ts";

const HOST: Actor = { kind: "host" };
/** While a prompt is typed, the CLI's drawing and the checkpoint need the CPU more than followers do. */
const TYPING_LAG_MS = 20;

export interface ReporterOptions {
  readonly spec: HostSpec;
  readonly agent: AgentSpec;
  readonly session: string;
  /** Sends an event to the clients on the socket. */
  broadcast(event: AgentEvent): void;
  /** The driver's status, with what only the host knows, such as that the last turn failed. */
  complete(status: AgentStatus): AgentStatus;
}

export class Reporter {
  /** The turns so far, those of earlier hosts included. */
  readonly turns: TurnFold;
  /** The conversation that the log was carried on from. */
  readonly conversation: string | undefined;
  /** Whether the session asked for that conversation, although this is its first host. */
  readonly adopts: boolean;
  readonly hadTurns: boolean;
  /** Other parts of the host, which hear of each event once it is logged and folded. */
  readonly listeners: ((event: SessionEvent, touched: Touched) => void)[] = [];

  readonly #options: ReporterOptions;
  readonly #log: TurnLog;
  readonly #ids: Set<string>;
  /** Who is behind the next `prompt`, `end` or `resolved` of an id. */
  readonly #causes = new Map<string, Actor>();
  /** Who last pressed a key, since the latest prompt or request. */
  #typist: Actor | undefined;
  /** The driver's status, and the one that was last told. */
  #driverStatus: AgentStatus | undefined;
  #status: { value: AgentStatus; since: number; saved: boolean } | undefined;
  #statusFault: string | undefined;
  #diskBlocked = false;
  #isWakingDue = false;

  constructor(options: ReporterOptions) {
    const {
      spec: { dir, cwd, command },
      agent: { profile, promptPattern, model, resume },
      session,
    } = options;
    const past = readHistory(dir);
    const carryOn = past.header !== undefined &&
      (past.header.session === session || Boolean(resume));
    const agent = { profile, promptPattern, model };
    this.#options = options;
    this.#log = new TurnLog(dir, { session, agent, command, cwd }, carryOn);
    this.turns = carryOn ? past.turns : new TurnFold({ directory: cwd });
    // An editor may take a conversation up in another directory.
    if (past.header?.cwd !== cwd) this.turns.directory = cwd;
    this.#ids = carryOn ? past.ids : new Set();
    this.hadTurns = past.ids.size > 0;
    this.conversation = this.turns.conversation;
    this.adopts = carryOn && Boolean(resume);
    this.#closeWhatWasLeftOpen();
  }

  /** Whether this session has had a turn, under this host or an earlier one. */
  get hasHadTurns(): boolean {
    return this.#ids.size > 0;
  }

  /** Why a file is incomplete, if one is. */
  get fault(): string | undefined {
    return this.#log.fault ?? this.#statusFault;
  }

  /** The status that was last told. */
  get status(): AgentStatus | undefined {
    return this.#status?.value;
  }

  hasTurn(turn: string): boolean {
    return this.#ids.has(turn);
  }

  /** Notes who is behind the event of `type` that will follow for the turn or request `id`. */
  attribute(type: "prompt" | "end" | "resolved", id: string, from: Actor | undefined): void {
    if (type === "end" && !this.turns.open.some((turn) => turn.id === id)) return;
    if (from) this.#causes.set(`${type} ${id}`, from);
    else this.#causes.delete(`${type} ${id}`);
  }

  /** Notes that `who` is pressing keys. That is logged once in each turn, and the keys never. */
  typed(who: Actor): void {
    this.#typist = who;
    for (const { id, typedBy } of this.turns.open) {
      if (typedBy.some((each) => isSameActor(each, who))) continue;
      this.event({ type: "typed", turn: id }, who);
    }
  }

  event(event: AgentEvent, from: Actor = this.#actorOf(event)): void {
    if (event.type === "status") {
      this.#driverStatus = event;
      return this.statusChanged();
    }
    const summary = event.type === "request" && summaryOf(event, this.turns.callOf(event));
    this.#tell(summary ? { ...event, summary } : event, from);
    if (event.type === "directory" && this.#status) {
      this.#status.saved = false;
      this.#saveStatus();
    }
  }

  /** Tells of the status if it is new, as it is when something that completes it has changed. */
  statusChanged(): void {
    const status = this.#driverStatus &&
      this.#options.complete(this.#withSummary(this.#driverStatus));
    const last = this.#status;
    if (!status || JSON.stringify(status) === JSON.stringify(last?.value)) return;
    const since = last?.value.state === status.state ? last.since : Date.now();
    this.#status = { value: status, since, saved: false };
    this.#saveStatus();
    this.#tell(status, { kind: "self" });
  }

  /** Writes again what a full disk has refused. */
  retryWrites(): void {
    if (this.fault === undefined) return;
    this.#log.flush();
    this.#saveStatus();
    this.#wrote();
  }

  /** The reason for an approval is what it is about, and not the CLI's "Do you want to proceed?". */
  #withSummary(status: AgentStatus): AgentStatus {
    const { request } = this.turns;
    return status.need === "approval" && request ? { ...status, reason: request.summary } : status;
  }

  #closeWhatWasLeftOpen(): void {
    const { request, open } = this.turns;
    if (request && !request.verdict) {
      this.#record({ type: "resolved", request: request.request }, HOST);
    }
    for (const event of eventsThatClose(open)) this.#record(event, HOST);
  }

  #tell(event: AgentEvent, from: Actor): void {
    const { logged, touched } = this.#record(event, from);
    // After a power cut, the next host must know which turn was cut short and which had ended.
    if (event.type === "end" || (event.type === "turn" && event.state === "working")) {
      this.#log.sync();
    }
    this.#wrote();
    this.#options.broadcast(event);
    for (const listener of this.listeners) listener(logged, touched);
  }

  #record(given: AgentEvent, from: Actor): { logged: SessionEvent; touched: Touched } {
    const logged = this.#log.append(given, { from, ...this.#stampOf(given) });
    if (given.type === "prompt") this.#ids.add(given.turn);
    if (given.type === "prompt" || given.type === "request") this.#typist = undefined;
    return { logged, touched: this.turns.add(logged) };
  }

  /** With its number and directory on each prompt, a reader can start at any turn. */
  #stampOf(event: AgentEvent): Partial<Stamp> {
    const { turns } = this;
    if (event.type === "prompt") return { number: turns.count + 1, directory: turns.directory };
    return event.type === "end" && turns.turn(event.turn)?.typedBy.length ? { typed: true } : {};
  }

  #actorOf(event: AgentEvent): Actor {
    if (event.type !== "prompt" && event.type !== "end" && event.type !== "resolved") {
      return { kind: "self" };
    }
    const key = `${event.type} ${event.type === "resolved" ? event.request : event.turn}`;
    const asker = this.#causes.get(key);
    this.#causes.delete(key);
    // The driver knows only whether it was a caller or the keyboard, and the host knows who.
    const presumed = presumedActor(event);
    if (presumed.kind === "script") return asker ?? presumed;
    const isByKeys = presumed.kind === "person" || event.type === "resolved";
    return (isByKeys && this.#typist) || presumed;
  }

  #saveStatus(): void {
    const status = this.#status;
    if (!status || status.saved) return;
    try {
      const { value, since } = status;
      writeAgentStatus(this.#options.spec.dir, {
        ...value,
        since,
        directory: this.turns.directory,
      });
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
    // Events come several at a time, and each waking makes every follower read the log.
    this.#isWakingDue = true;
    const isTyping = this.turns.open.some(({ submitted }) => !submitted);
    if (isTyping) Deno.unrefTimer(setTimeout(() => this.#wakeFollowers(), TYPING_LAG_MS));
    else queueMicrotask(() => this.#wakeFollowers());
  }

  #wakeFollowers(): void {
    if (this.#isWakingDue) wakeFollowers(this.#options.spec.dir);
    this.#isWakingDue = false;
  }
}
