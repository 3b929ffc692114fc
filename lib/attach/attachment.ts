/** The thin shell round the state machine: it turns what happens into events, and does the effects. */
import { Failure, messageOf } from "../failure.ts";
import type { Key } from "../terminal/keys.ts";
import { AFTER_KEY_MS, attend, runPromisesNext } from "../terminal/poller.ts";
import { onAbort } from "../wait.ts";
import type { Channel } from "../wire/channel.ts";
import type { Position } from "../wire/client_messages.ts";
import { describeEnding, type Status, type Welcome } from "../wire/messages.ts";
import { Connection } from "./connection.ts";
import { dial, type Dialed } from "./dial.ts";
import type { Display } from "./display.ts";
import {
  begin,
  type Effect,
  type Event,
  type Policy,
  type State,
  type Step,
  step,
} from "./machine.ts";
import { enclosingSession, sessionsAround } from "./nesting.ts";
import type { Way } from "./prefix.ts";
import type { Route } from "./route.ts";

/** Keys that the host has not taken. Past this, stdin is not read. */
const MAX_UNSENT_BYTES = 16 << 20;
export const FIRST_BEAT_MS = 250;

type Connected = Exclude<Dialed, { ending: unknown }>;

/** One logical attach, through all its connections. */
export class Attachment {
  readonly #client = crypto.randomUUID();
  readonly #finished = Promise.withResolvers<State>();
  #state!: State;
  #connection: Connection | undefined;
  #dialing = new AbortController();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #welcome: Welcome | undefined;
  #position: Position | undefined;
  #status: Status | undefined;
  /** Whether a paint has stood in for some of the output. */
  #skipped = false;
  #needy = 0;
  #around: readonly string[] = [];

  constructor(
    private readonly route: Route,
    private readonly policy: Policy,
    private readonly display: Display,
    private readonly stdout: Channel,
    private readonly onTerminal: boolean,
    private readonly neighbour?: (way: Way) => Promise<string | undefined>,
  ) {}

  get name(): string {
    return this.#welcome?.name ?? this.route.name;
  }

  /** Whether a stream has lacked some of the child's bytes. A terminal gets a note at the gap. */
  get skipped(): boolean {
    return this.#skipped;
  }

  /** Whether the session has ended with output that never got here. */
  get missedEnd(): boolean {
    const { exit } = this.#state;
    const printed = exit?.reason === "ended" && exit.ending.printed;
    if (!printed) return false;
    return (this.#position?.epoch === printed.epoch ? this.#position.offset : 0) < printed.offset;
  }

  /** Makes the first connection, and throws if it cannot. */
  async connect(signal: AbortSignal): Promise<Connected> {
    this.#around = await sessionsAround();
    // Only on a terminal does the output go back into the sessions around this one.
    if (!this.onTerminal) this.#around = this.#around.slice(0, 1);
    const dialed = await this.#dial(signal);
    if ("channel" in dialed) return dialed;
    throw new Failure(
      `session "${this.name}" ${describeEnding(dialed.ending)}; 'relaykit screen' shows its end`,
    );
  }

  /** Runs from the first connection on. Resolves to the state that has the exit. */
  run(first: Connected): Promise<State> {
    this.#adopt(first);
    const [state, effects] = begin(performance.now(), Boolean(first.welcome));
    this.#apply([state, effects.filter(({ type }) => type !== "timer")]);
    // The first `setTimeout` loads Deno's Node layer, and the first paint should not wait for that.
    onAbort(AbortSignal.timeout(FIRST_BEAT_MS), () => this.#timer ?? this.#timerFired());
    this.#show();
    return this.#finished.promise;
  }

  dispatch(event: Event): void {
    const { link, notice, losses } = this.#state;
    const [state, effects] = step(this.policy, this.#state, event);
    this.#apply([state, effects]);
    // An ordinary key changes nothing that the status line shows.
    if (state.link !== link || state.notice !== notice || state.losses !== losses) this.#show();
  }

  type(keys: Key[]): void {
    this.dispatch({ type: "keys", at: performance.now(), keys: this.display.sift(keys) });
    // The pipes of `ssh` are served by the event loop, which waiting on this thread would hold up.
    if (this.route.isLocal) attend(AFTER_KEY_MS);
  }

  /** Shows how many other sessions need a person. */
  showNeedy(count: number): void {
    this.#needy = count;
    this.#show();
  }

  resized(): void {
    this.display.resized();
    this.#show();
  }

  /** Something to wait for before more keys are read, if the host is far behind. */
  backpressure(): Promise<void> | undefined {
    const channel = this.#connection?.channel;
    return channel && channel.unsent > MAX_UNSENT_BYTES ? channel.drained() : undefined;
  }

  /** Tells the host that this attach is over. */
  async leave(): Promise<void> {
    if (this.#state.exit?.reason !== "ended") await this.#connection?.sayGoodbye();
    this.#hangUp();
  }

  #apply([state, effects]: Step): void {
    this.#state = state;
    for (const effect of effects) this.#perform(effect);
    if (!state.exit) return;
    clearTimeout(this.#timer);
    this.#dialing.abort();
    this.#finished.resolve(state);
    runPromisesNext();
  }

  #show(): void {
    const { name, policy } = this;
    if (this.#state.exit) return;
    this.display.update({
      name,
      policy,
      state: this.#state,
      status: this.#status,
      needy: this.#needy,
    });
  }

  #perform(effect: Effect): void {
    switch (effect.type) {
      case "input":
        this.#connection?.type(effect.bytes);
        return this.display.typed(effect.bytes);
      case "ping":
        return this.#connection?.send(effect);
      case "toggle-hold":
        return this.#connection?.send({ type: "toggle-hold" });
      case "find":
        return void this.#find(effect.way);
      case "hang-up":
        return this.#hangUp();
      case "dial":
        return void this.#redial((this.#dialing = new AbortController()).signal);
      case "timer":
        clearTimeout(this.#timer);
        this.#timer = setTimeout(() => this.#timerFired(), effect.ms);
    }
  }

  async #find(way: Way): Promise<void> {
    let why = way === "attention" ? "no other session needs you" : "no other session is running";
    const to = await this.neighbour?.(way).catch((error) => void (why = messageOf(error)));
    this.dispatch({ type: "found", at: performance.now(), to, why });
  }

  #timerFired(): void {
    const { heard = false, blocked = false } = this.#connection ?? {};
    if (this.#connection) this.#connection.heard = false;
    this.dispatch({ type: "timer", at: performance.now(), heard, blocked });
  }

  #dial(signal: AbortSignal): Promise<Dialed> {
    const { route, policy: { mode }, display } = this;
    const hello = { mode, client: this.#client, output: true, resume: this.#position };
    const inside = this.onTerminal ? enclosingSession() : undefined;
    return dial({
      route,
      hello: { ...hello, ...display.hello(), inside },
      known: this.#welcome,
      around: this.#around,
      signal,
    });
  }

  async #redial(signal: AbortSignal): Promise<void> {
    try {
      const dialed = await this.#dial(signal);
      if ("ending" in dialed) return this.dispatch({ type: "ended", ending: dialed.ending });
      if (signal.aborted) return dialed.channel.close();
      this.#adopt(dialed);
      this.dispatch({ type: "connected", at: performance.now(), framed: Boolean(dialed.welcome) });
    } catch (error) {
      if (error instanceof Failure && error.kind === "denied") {
        this.dispatch({ type: "refused", message: error.message });
      } else this.#lost(messageOf(error));
    }
  }

  #adopt({ channel, welcome }: Connected): void {
    const { display, stdout } = this;
    const first = !this.#welcome;
    this.#welcome = welcome;
    this.#status = undefined;
    display.connected(channel, Boolean(welcome), this.#position?.epoch !== welcome?.epoch);
    this.#connection = new Connection(channel, Boolean(welcome), {
      display,
      stdout,
      events: {
        reached: (offset, by) => {
          if (by === "paint" && !this.onTerminal && (this.#position || !first)) {
            this.#skipped = true;
          }
          this.#position = { epoch: welcome!.epoch, offset };
        },
        status: (status) => (this.#status = status, this.#show()),
        pong: (id) => {
          if (id !== undefined) display.measured(performance.now() - id);
          this.dispatch({ type: "pong", id });
        },
        ended: (ending) => this.dispatch({ type: "ended", ending }),
        lost: (cause) => this.#lost(cause),
      },
    });
  }

  #lost(cause: string): void {
    this.dispatch({ type: "lost", at: performance.now(), cause, random: Math.random() });
  }

  #hangUp(): void {
    this.#connection?.close();
    this.#connection = undefined;
    this.display.disconnected();
  }
}
