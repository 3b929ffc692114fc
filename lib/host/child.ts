/** The hosted program and its screen, through every restart of that program. */
import type { Agent } from "../agent/agent.ts";
import { encode } from "../bytes.ts";
import { messageOf } from "../failure.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import { startReaper } from "../store/reaper.ts";
import { Recorder } from "../terminal/asciicast.ts";
import { checkLaunchable } from "../terminal/executable.ts";
import { type ChildStatus, Pty } from "../terminal/pty.ts";
import { Screen } from "../terminal/screen.ts";
import { RESET_DRAWING } from "../terminal/sequences.ts";
import { DEFAULT_SIZE, type Size } from "../terminal/size.ts";
import { pause } from "../wait.ts";
import { describeEnding } from "../wire/messages.ts";
import { childEnvironment, isLightTheme } from "./environment.ts";

const FIRST_BACKOFF_MS = 200, MAX_BACKOFF_MS = 30_000;
/** A child that lived this long was not in a crash loop, and the backoff starts over. */
const HEALTHY_MS = 10_000;
/** A child that asks its terminal questions and never reads gets no answers past these. */
const MAX_UNREAD_REPLIES = 4096;

export interface ChildEvents {
  output(): void;
  /** It has died, and is going to be started again. */
  crashed(): void;
  restarted(): void;
  warning(message: string): void;
}

interface Launch {
  readonly command: string[];
  readonly env: Record<string, string>;
}

export class Child implements Disposable {
  readonly screen: Screen;
  readonly env: Record<string, string>;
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
  /** The agent could not resume its conversation, and is started once more without it. */
  #startsAfresh = false;
  #unreadReplies = 0;

  constructor(private readonly spec: HostSpec, id: string, private readonly events: ChildEvents) {
    this.env = childEnvironment(id, spec.env);
    this.screen = new Screen(spec.size ?? DEFAULT_SIZE, {
      onReply: (text) => this.#reply(text),
      light: isLightTheme(this.env),
    });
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

  /** Types `bytes`. Resolves to whether a running program's terminal took them all. */
  write(bytes: Uint8Array): Promise<boolean> {
    return this.#pty?.write(bytes) ?? Promise.resolve(false);
  }

  resize(size: Size): void {
    this.screen.resize(size);
    this.#pty?.resize(size);
    this.#recorder?.resize(size);
    this.resizedAt = this.screen.output.end;
  }

  /** Ends the program and all its processes, and starts no other. */
  end(): void {
    this.#ending.abort();
    this.#pty?.end();
  }

  [Symbol.dispose](): void {
    this.#recorder?.[Symbol.dispose]();
    this.screen[Symbol.dispose]();
  }

  #spawn({ command, env }: Launch): Pty {
    const onOutput = (bytes: Uint8Array): void => this.#output(bytes);
    this.#pty = new Pty({ command, env, cwd: this.spec.cwd, size: this.screen.size, onOutput });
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
    this.#pty = undefined;
    this.#startsAfresh = !!this.agent?.failedToResume();
    if (!this.#startsAfresh && (!this.spec.restart || status.code === 0)) this.#ending.abort();
    const description = describeEnding({ reason: "exited", ...status });
    this.agentError = await this.agent?.exited(description, this.restarting);
    if (this.restarting) {
      // What the dead program set would confuse the next one. CAN ends a half-printed sequence.
      this.#output(encode(`\x18${this.screen.modes.undo()}${RESET_DRAWING}\r\n`));
      this.events.crashed();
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

  #output(bytes: Uint8Array): void {
    this.screen.write(bytes);
    this.#recorder?.output(bytes);
    this.agent?.output();
    this.events.output();
  }

  #reply(text: string): void {
    if (this.#unreadReplies >= MAX_UNREAD_REPLIES) return;
    this.#unreadReplies++;
    this.write(encode(text)).then(() => this.#unreadReplies--);
  }
}
