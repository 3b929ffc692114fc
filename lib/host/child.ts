/** The hosted program and its screen, through every restart of that program. */
import type { Agent } from "../agent/agent.ts";
import { concat, encode } from "../bytes.ts";
import { messageOf } from "../failure.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import { startReaper } from "../store/reaper.ts";
import { areaOf } from "../terminal/answers.ts";
import { Recorder } from "../terminal/asciicast.ts";
import { checkLaunchable } from "../terminal/executable.ts";
import { CELL_PIXELS, type Facts, factsFrom, pixelsIn } from "../terminal/facts.ts";
import { type ChildStatus, Pty } from "../terminal/pty.ts";
import { Screen } from "../terminal/screen.ts";
import { RESET_DRAWING } from "../terminal/sequences.ts";
import { DEFAULT_SIZE, type Size } from "../terminal/size.ts";
import { pause, pollUntil, yieldToEventLoop } from "../wait.ts";
import { describeEnding } from "../wire/messages.ts";
import { childEnvironment, isLightTheme, type Launch, withRawVariables } from "./environment.ts";
import { Replies } from "./replies.ts";
import { SshAgentLink } from "./ssh_agent.ts";

const FIRST_BACKOFF_MS = 200, MAX_BACKOFF_MS = 30_000;
/** A child that lived this long was not in a crash loop, and the backoff starts over. */
const HEALTHY_MS = 10_000;
/** How long the screen model may hold the event loop for one piece of output. */
const PARSE_MS = 10;
/** Long enough for an interpreter to start and find that its script is missing or broken. */
const START_WATCH_MS = 250;

export interface ChildEvents {
  output(): void;
  /** It has died, and is going to be started again. */
  crashed(): void;
  restarted(): void;
  warning(message: string): void;
}

export class Child implements Disposable {
  readonly screen: Screen;
  readonly env: Record<string, string>;
  readonly replies: Replies;
  readonly sshAgent: SshAgentLink | undefined;
  /** How many more bytes the clients that set the pace have room for. */
  room: () => number = () => Infinity;
  agent: Agent | undefined;
  /** What the turn driver made of the program's last exit. */
  agentError: string | undefined;
  /** When the program last started, by `performance.now()`. */
  startedAt = 0;
  /** The offset in the output at which the size last changed. */
  resizedAt = -1;

  readonly #ending = new AbortController();
  #pty: Pty | undefined;
  #recorder: Recorder | undefined;
  /** The agent rejected a switch or its conversation, and is started once more without it. */
  #startsAfresh = false;
  #killed = false;
  /** Output that has been read, and that the screen model has yet to find time for. */
  #backlog: Uint8Array | undefined;
  #takingBacklog: Promise<void> | undefined;

  constructor(private readonly spec: HostSpec, id: string, private readonly events: ChildEvents) {
    this.env = childEnvironment(id, spec);
    if (this.env.SSH_AUTH_SOCK) {
      this.sshAgent = new SshAgentLink(spec.dir, this.env.SSH_AUTH_SOCK);
      this.env.SSH_AUTH_SOCK = this.sshAgent.path;
    }
    const light = isLightTheme(this.env);
    const type = (text: string): Promise<boolean> => this.write(encode(text));
    this.replies = new Replies(factsFrom(spec.terminal ?? []), light, type);
    const onAnswer = this.replies.give.bind(this.replies);
    this.screen = new Screen(spec.size ?? DEFAULT_SIZE, { onAnswer, light });
  }

  /** The terminal, while the program runs. */
  get pty(): Pty | undefined {
    return this.#pty;
  }

  get restarting(): boolean {
    const mayRestart = Boolean(this.spec.restart) || this.#startsAfresh;
    return !this.#pty && mayRestart && !this.#ending.signal.aborted;
  }

  get recordingError(): string | undefined {
    return this.#recorder?.error;
  }

  /** Works out how to start the program, and throws if it could not start. */
  async prepare(resume: boolean): Promise<Launch> {
    const { spec: { command, cwd }, env } = this;
    const launch = await this.agent?.launch(resume) ?? { command, env };
    checkLaunchable(launch.command, cwd, launch.env.PATH);
    return launch;
  }

  record(path: string): void {
    this.#recorder = new Recorder(path, this.screen.size, this.events.warning);
  }

  /** Starts the program now. The result resolves when it has ended for good. */
  start(launch: Launch): Promise<ChildStatus> {
    return this.#supervise(this.#spawn(launch));
  }

  /** Whether the program ends for good before it waits for a key, or has run for a moment. */
  async endsAtOnce(): Promise<boolean> {
    const settled = (): boolean =>
      !this.#pty || this.#pty.awaitsInput || this.#pty.rawReader !== undefined;
    await pollUntil(settled, START_WATCH_MS);
    return this.#ending.signal.aborted;
  }

  /** Types `bytes`. Resolves to whether a running program's terminal took them all. */
  write(bytes: Uint8Array): Promise<boolean> {
    return this.#pty?.write(bytes) ?? Promise.resolve(false);
  }

  resize(size: Size): void {
    this.screen.resize(size);
    this.#tellSize();
    this.#recorder?.resize(size);
    this.resizedAt = this.screen.output.end;
  }

  /** Takes what a driver's terminal has said of itself, and tells the program what has changed. */
  learn(facts: Facts, themeChanged = false): void {
    const cellChanged = facts[CELL_PIXELS] !== this.replies.facts[CELL_PIXELS];
    const turned = this.replies.learn(facts);
    if (cellChanged) this.#tellSize();
    if ((turned || themeChanged) && this.screen.modes.isOn("?2031")) this.replies.reportTheme();
  }

  /** Ends the program and all its processes, and starts no other. */
  end(): void {
    this.#ending.abort();
    if (!this.#pty) return;
    this.#killed = true;
    this.#pty.end();
  }

  [Symbol.dispose](): void {
    this.#recorder?.[Symbol.dispose]();
    this.screen[Symbol.dispose]();
    this.sshAgent?.[Symbol.dispose]();
  }

  #spawn(launch: Launch): Pty {
    const { cwd, step, tethered, restart } = this.spec;
    this.#pty = new Pty({
      ...withRawVariables(launch),
      cwd: launch.cwd ?? cwd,
      size: this.screen.size,
      onOutput: (bytes) => this.#output(bytes),
      room: () => this.#backlog ? 0 : this.room(),
      // As in any terminal, a `nohup` job outlives the shell. But it must not meet the next start.
      spares: ({ code }) => !step && !tethered && (!restart || code === 0),
    });
    if (this.replies.facts[CELL_PIXELS]) this.#tellSize();
    this.startedAt = performance.now();
    this.agent?.started(this.#pty.pid);
    return this.#pty;
  }

  async #supervise(first: Pty): Promise<ChildStatus> {
    const { signal } = this.#ending;
    let pty: Pty | undefined = first;
    let status: ChildStatus = { code: null, signal: null };
    for (let backoff = FIRST_BACKOFF_MS;; backoff = Math.min(2 * backoff, MAX_BACKOFF_MS)) {
      if (pty) {
        status = await this.#outlive(pty);
        if (signal.aborted) return status;
        if (performance.now() - this.startedAt > HEALTHY_MS) backoff = FIRST_BACKOFF_MS;
      }
      await pause(backoff, signal);
      pty = await this.#respawn();
      if (!pty && signal.aborted) return status;
    }
  }

  async #outlive(pty: Pty): Promise<ChildStatus> {
    await using _reaper = startReaper(this.spec.dir, pty.pid);
    const status = await pty.closed;
    await this.#takingBacklog;
    this.#pty = undefined;
    this.#startsAfresh = !!this.agent?.canStartOtherwise();
    if (!this.#startsAfresh && (!this.spec.restart || status.code === 0)) this.#ending.abort();
    const description = describeEnding({ reason: "exited", ...status });
    this.agentError = await this.agent?.exited(description, this.restarting);
    if (this.restarting) {
      // What the dead program set would confuse the next one. CAN ends a half-printed sequence.
      this.#output(encode(`\x18${this.screen.modes.undo()}${RESET_DRAWING}\r\n`));
      if (!this.#startsAfresh) this.events.crashed();
    }
    return status;
  }

  async #respawn(): Promise<Pty | undefined> {
    try {
      const launch = this.restarting && await this.prepare(true);
      if (!launch || !this.restarting) return undefined;
      const pty = this.#spawn(launch);
      this.events.restarted();
      return pty;
    } catch (error) {
      this.events.warning(messageOf(error));
      if (!this.spec.restart) this.#ending.abort();
      return undefined;
    }
  }

  #tellSize(): void {
    const { size } = this.screen;
    const cell = pixelsIn(this.replies.facts[CELL_PIXELS]);
    this.#pty?.resize(size, cell && areaOf(size, cell));
    this.screen.reportSize();
  }

  #output(bytes: Uint8Array): void {
    const taken = this.#backlog ? 0 : this.#take(bytes);
    if (taken === bytes.length) return;
    this.#backlog = concat([this.#backlog ?? new Uint8Array(), bytes.subarray(taken)]);
    this.#takingBacklog ??= this.#takeBacklog();
  }

  #take(bytes: Uint8Array): number {
    const taken = this.screen.write(bytes, PARSE_MS);
    this.events.output();
    this.#recorder?.output(bytes.subarray(0, taken));
    this.agent?.output();
    return taken;
  }

  /** Output that is costly to follow holds the program back, as it would in a terminal. */
  async #takeBacklog(): Promise<void> {
    do {
      await yieldToEventLoop();
      this.#backlog = this.#backlog!.subarray(this.#take(this.#backlog!));
    } while (this.#backlog.length > 0 && !this.#killed);
    this.#backlog = this.#takingBacklog = undefined;
    this.#pty?.roomMade();
  }
}
