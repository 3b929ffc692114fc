/** The turn driver: feeds the turn machine what happens, and carries out what it decides. */
import { decode } from "../bytes.ts";
import { messageOf } from "../failure.ts";
import type { AgentEvent, AgentRequest } from "../protocol/agent_messages.ts";
import type { Agent, AgentPort, Submission } from "./agent.ts";
import type { Evidence } from "./evidence/evidence.ts";
import { explain } from "./explain.ts";
import { gesturesOf } from "./gesture.ts";
import { prepareLaunch, removeLaunchFiles } from "./launcher.ts";
import { next, whyNoAnswer } from "./machine/machine.ts";
import { type Effect, initialState, type Input, type Job, type State } from "./machine/state.ts";
import { catchUp, isIdle, lookAgainIn, statusOf } from "./machine/status.ts";
import type { Profile } from "./profile.ts";
import { Typist } from "./typist.ts";
import { Watcher } from "./watcher.ts";

/** Output is looked at this soon, and so no more often. */
const LOOK_MS = 20;
/** A box that is empty this long after a key did not take that key as text. */
const UNECHOED_MS = 3000;

export class Driver implements Agent {
  readonly #port: AgentPort;
  readonly #profile: Profile;
  readonly #watcher: Watcher;
  readonly #typist: Typist;
  readonly #submissions = new Map<string, (submission: Submission) => void>();
  #state: State;
  #evidence: Evidence | undefined;
  #evidenceFault: string | undefined;
  #pid = 0;
  #resumed = false;
  #typedAt = -Infinity;
  #job: { stop: AbortController; done: Promise<void> } | undefined;
  #timer: { id: ReturnType<typeof setTimeout>; at: number } | undefined;

  constructor(port: AgentPort, profile: Profile) {
    const { prompt, working, workingTitle } = profile.screen;
    this.#port = port;
    this.#profile = profile;
    this.#watcher = new Watcher(port.screen, profile.screen);
    this.#typist = new Typist(port, profile, () => this.#watcher.read());
    const traits = {
      line: !!prompt,
      showsWork: !!(working ?? workingTitle),
      evidence: false,
      streamScreen: !!port.spec.streamScreen,
    };
    const idPrefix = crypto.randomUUID().slice(0, 8);
    this.#state = initialState(traits, idPrefix, port.conversation);
    port.emit(statusOf(this.#state));
  }

  get ready(): boolean {
    return this.#state.queue.length === 0 && isIdle(this.#state);
  }

  launch(resume: boolean): Promise<{ command: string[]; env: Record<string, string> }> {
    const wanted = (resume || this.#port.adopts) && this.#profile.resume;
    const conversation = wanted ? this.#state.conversation : undefined;
    const { command, env, evidence } = prepareLaunch(
      this.#port,
      this.#profile,
      conversation,
      () => this.output(),
    );
    this.#resumed = conversation !== undefined;
    this.#evidence = evidence;
    this.#evidenceFault = undefined;
    return Promise.resolve({ command, env });
  }

  started(pid: number): void {
    this.#pid = pid;
    this.#watcher.restart();
    this.#feed({ type: "started", evidence: !!this.#evidence, resumed: this.#resumed });
  }

  async exited(description: string, willRestart: boolean): Promise<string> {
    this.#job?.stop.abort();
    await this.#job?.done;
    this.#poll();
    const { turn } = this.#state;
    const gained = turn && !turn.heard ? this.#watcher.gained(turn.prompt) : undefined;
    this.#feed({ type: "exited", description, willRestart, gained });
    this.#evidence?.close?.();
    this.#evidence = undefined;
    return `the agent ${description}`;
  }

  output(): void {
    this.#lookIn(LOOK_MS);
  }

  typed(bytes: Uint8Array): void {
    this.#typedAt = performance.now();
    if (this.#state.turn && this.#port.lineLimit()) this.#watcher.typedAhead += decode(bytes);
    for (const gesture of gesturesOf(bytes, this.#profile.keys.cancel)) {
      const { turn, sentAt } = this.#state;
      if (gesture === "enter" && !turn && sentAt === undefined) this.#watcher.mark();
      this.#feed({ type: "person", gesture });
    }
  }

  submit(turn: string, text: string): Promise<Submission> {
    this.#look();
    if (!this.ready) return Promise.resolve("untouched");
    return new Promise((resolve) => {
      this.#submissions.set(turn, resolve);
      this.#feed({ type: "prompt", turn, text });
      this.#look();
    });
  }

  get remembers(): boolean {
    return Boolean(this.#profile.resume && this.#state.conversation);
  }

  catchUp(): AgentEvent[] {
    return catchUp(this.#state);
  }

  handle(request: AgentRequest, reply: (event: AgentEvent) => void): void {
    this.#look();
    if (request.type === "explain") {
      const evidence = this.#evidenceFault ?? this.#evidence?.origin;
      const facts = explain(this.#state, this.#profile, evidence, this.#port.logFault());
      return reply({ type: "explanation", facts });
    }
    if (request.type === "answer") {
      const message = whyNoAnswer(this.#state, request.request, request.option);
      if (message) return reply({ type: "rejected", id: request.request, message });
    }
    this.#feed(request);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.exited("was stopped", false);
    clearTimeout(this.#timer?.id);
    removeLaunchFiles(this.#port.dir);
  }

  #lookIn(ms: number | undefined): void {
    if (ms === undefined || this.#state.child === "absent") return;
    const at = performance.now() + ms;
    if (this.#timer && this.#timer.at <= at) return;
    clearTimeout(this.#timer?.id);
    const id = setTimeout(() => {
      this.#timer = undefined;
      this.#look();
    }, ms);
    this.#timer = { id, at };
  }

  /** Evidence that cannot be read is given up, and the screen takes over. */
  #poll(): void {
    const { child, turn, sentAt, reading } = this.#state;
    const expecting = turn ? !turn.heard : sentAt !== undefined || reading.kind === "working";
    const moment = { pid: this.#pid, up: child === "up", expecting };
    let signals;
    try {
      signals = this.#evidenceFault ? [] : [...this.#evidence?.poll(moment) ?? []];
    } catch (error) {
      this.#evidenceFault = `lost: ${messageOf(error)}`;
    }
    for (const signal of signals ?? []) this.#feed({ type: "signal", signal });
  }

  #look(): void {
    if (this.#state.child === "absent") return;
    this.#poll();
    const { turn, sentAt } = this.#state;
    this.#watcher.following = turn ? !turn.heard : sentAt !== undefined;
    const reading = this.#watcher.read();
    const now = performance.now();
    const { lastOutputAt } = this.#port.screen;
    const echoed = lastOutputAt > this.#typedAt ||
      (!this.#state.traits.line && now - this.#typedAt > UNECHOED_MS);
    if (reading.kind === "input" && reading.draft === "" && echoed && now >= this.#state.calmAt) {
      this.#port.clearDraft();
    }
    this.#feed({
      type: "look",
      reading,
      quietMs: now - lastOutputAt,
      blocked: this.#port.drafting() || !!this.#evidence?.connecting,
      gained: (prompt) => this.#watcher.gained(prompt),
      typedPrompt: () => this.#watcher.typedPrompt(),
    });
  }

  #feed(input: Input): void {
    const wasReady = this.ready;
    const { state, effects } = next(this.#state, input, performance.now());
    this.#state = state;
    for (const effect of effects) this.#carryOut(effect);
    this.#port.emit(statusOf(this.#state));
    this.#lookIn(input.type === "look" ? lookAgainIn(this.#state) : LOOK_MS);
    // The host may submit at once, which must not happen in the middle of a look.
    if (this.ready && !wasReady) queueMicrotask(() => this.#port.readyChanged());
  }

  #carryOut(effect: Effect): void {
    switch (effect.type) {
      case "emit":
        return this.#port.emit(effect.event);
      case "type":
        return this.#start(effect);
      case "abandon":
        return this.#job?.stop.abort();
      case "settle":
        this.#submissions.get(effect.turn)?.(effect.submission);
        this.#submissions.delete(effect.turn);
    }
  }

  #start(job: Job): void {
    if (job.job === "prompt") this.#watcher.mark();
    const stop = new AbortController();
    const run = async (): Promise<void> => {
      using _held = this.#port.holdKeys();
      this.#feed({ type: "typed", job: job.job, typed: await this.#typist.run(job, stop.signal) });
    };
    this.#job = { stop, done: run() };
  }
}
