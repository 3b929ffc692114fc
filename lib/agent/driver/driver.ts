/** The turn driver: feeds the turn machine what happens, and carries out what it decides. */
import { decode } from "../../bytes.ts";
import type { AgentEvent, AgentRequest } from "../../protocol/agent_messages.ts";
import type { Agent, AgentLaunch, AgentPort, Submission, SubmitAs } from "../agent.ts";
import { Alarm } from "./alarm.ts";
import { BUILT_IN } from "../clis/built_in.ts";
import type { Cli } from "../clis/cli.ts";
import { withLimit } from "../evidence/limits.ts";
import { EvidenceReader } from "../evidence/reader.ts";
import { describeExit, justRefused } from "./exit_reason.ts";
import { explain } from "./explain.ts";
import { gesturesOf } from "../keys/gesture.ts";
import { prepareLaunch, removeLaunchFiles } from "../launch/launcher.ts";
import { next } from "../machine/machine.ts";
import {
  type Effect,
  initialState,
  type Input,
  type KeyTask,
  type State,
} from "../machine/state.ts";
import { catchUp, isIdle, lookAgainIn, statusOf } from "../machine/status.ts";
import { isLocalCommand } from "../machine/transitions.ts";
import type { Profile } from "../profiles/profile.ts";
import { KeyPresser } from "../keys/key_presser.ts";
import { rejectionOf } from "./rejection.ts";
import { Resumption } from "../launch/resumption.ts";
import { linesBetween, screenLines } from "../screen/view.ts";
import { Watcher } from "../screen/watcher.ts";
import { traitsOf } from "./traits.ts";
import { WorkingDirectory } from "./working_directory.ts";

/** Output is looked at this soon, and so no more often. */
const LOOK_MS = 20;
/** A box that is empty this long after a key did not take that key as text. */
const UNECHOED_MS = 3000;
/** Each CLI's true sign of work has a spinner or a clock, so one that is still for this long is text. */
const STILL_SIGN_MS = 3000;
/** How long after a person's Enter a CLI may open a new record, as for a prompt or `/resume`. */
const ENTER_EFFECT_MS = 3000;

/** The time since 1970 of a time by `performance.now()`. */
function wallClock(time: number): number {
  return Date.now() - (performance.now() - time);
}

export class Driver implements Agent {
  readonly #port: AgentPort;
  readonly #profile: Profile;
  readonly #cli: Cli | undefined;
  readonly #watcher: Watcher;
  readonly #keys: KeyPresser;
  readonly #resumption: Resumption;
  readonly #directory: WorkingDirectory;
  readonly #nextLook = new Alarm(() => this.#look());
  readonly #submissions = new Map<string, (submission: Submission) => void>();
  #state: State;
  #reader: EvidenceReader | undefined;
  #pid = 0;
  #typedAt = -Infinity;
  #task: { stop: AbortController; done: Promise<void> } | undefined;

  constructor(port: AgentPort, profile: Profile) {
    this.#port = port;
    this.#profile = profile;
    this.#cli = BUILT_IN.get(profile.evidence ?? "");
    this.#resumption = new Resumption(port, profile);
    this.#directory = new WorkingDirectory(port, this.#resumption);
    this.#watcher = new Watcher(port.screen, profile.screen);
    this.#keys = new KeyPresser(port, profile, () => this.#watcher.read(), this.#cli?.questionTool);
    const idPrefix = crypto.randomUUID().slice(0, 8);
    this.#state = initialState(traitsOf(profile, port.spec), idPrefix, port.conversation);
    port.emit(statusOf(this.#state));
  }

  get ready(): boolean {
    return this.#state.queue.length === 0 && isIdle(this.#state);
  }

  launch(resume: boolean): Promise<AgentLaunch> {
    const isRestart = resume || this.#port.adopts;
    const plan = this.#resumption.beginLaunch(isRestart, this.#state.conversation);
    const wake = (): void => this.#evidenceArrived();
    const { evidence, worksIn, ...launch } = prepareLaunch(this.#port, this.#profile, plan, wake);
    this.#directory.path = worksIn;
    this.#reader = evidence && new EvidenceReader(evidence, this.#cli!, () => this.#directory.path);
    return Promise.resolve(launch);
  }

  started(pid: number): void {
    const { plan, notice } = this.#resumption;
    this.#pid = pid;
    this.#watcher.restart();
    if (plan.missing !== undefined) this.#port.holdInbox();
    this.#directory.moveTo(this.#directory.path);
    this.#feed({
      type: "started",
      evidence: !!this.#reader,
      resumed: plan.choosesConversation && plan.missing === undefined,
      mode: plan.mode?.onlyAtStart ? undefined : plan.mode?.id,
      lacksConversation: plan.missing !== undefined,
      notice,
    });
  }

  canStartOtherwise(): boolean {
    return this.#state.child === "starting" && this.#resumption.canStartOtherwise();
  }

  async exited(description: string, willRestart: boolean): Promise<string> {
    if (this.#state.child === "starting") this.#resumption.noteFailedStart();
    this.#task?.stop.abort();
    await this.#task?.done;
    this.#poll();
    const { turn } = this.#state;
    const gained = turn && !turn.promptConfirmed ? this.#watcher.gained(turn.prompt) : undefined;
    const reason = describeExit(
      description,
      this.#state,
      screenLines(this.#port.screen),
      this.#profile,
    );
    this.#feed({ type: "exited", description: reason, willRestart, gained });
    this.#reader?.evidence.close?.();
    this.#reader = undefined;
    return reason;
  }

  output(): void {
    this.#keys.notePrinted();
    this.#lookIn(LOOK_MS);
  }

  typed(bytes: Uint8Array): void {
    this.#typedAt = performance.now();
    if (this.#state.turn && this.#port.lineLimit()) this.#watcher.typedAhead += decode(bytes);
    for (const gesture of gesturesOf(bytes, this.#profile.keys.cancel)) {
      // The CLI has the key already. What it has made of that in a dialog must not be read first.
      if (gesture === "enter" && !this.#state.dialog) this.#look();
      const { turn, sent, dialog } = this.#state;
      if (!dialog && gesture === "enter") this.#watcher.suggestions.noteSent();
      else if (!dialog) this.#watcher.suggestions.noteKey(this.#typedAt);
      if (gesture === "enter" && !turn && !sent) this.#watcher.mark();
      this.#feed({ type: "person", gesture });
    }
  }

  submit(turn: string, text: string, as: SubmitAs): Promise<Submission> {
    this.#look();
    if (!this.ready) return Promise.resolve("untouched");
    return new Promise((resolve) => {
      this.#submissions.set(turn, resolve);
      const name = /^\/([\w-]+)(\s|$)/.exec(text)?.[1] ?? "";
      const isListed = as === "listed-command" && Object.hasOwn(this.#profile.slashCommands, name);
      const kind = as === "command" || isListed ? "command" : undefined;
      this.#feed({ type: "prompt", turn, text, kind });
      this.#look();
    });
  }

  get wasRefused(): boolean {
    return justRefused(this.#state) !== undefined;
  }

  get remembers(): boolean {
    return !!this.#profile.resume && this.#state.conversation !== undefined;
  }

  catchUp(): AgentEvent[] {
    return catchUp(this.#state);
  }

  handle(request: AgentRequest, reply: (event: AgentEvent) => void): void {
    this.#look();
    if (request.type === "explain") {
      const evidence = this.#reader?.fault ?? this.#reader?.evidence.origin;
      const facts = explain(this.#state, this.#profile, evidence, this.#port.logFault());
      return reply({ type: "explanation", facts });
    }
    const rejection = rejectionOf(request, this.#state, this.#profile);
    if (rejection) reply(rejection);
    else this.#feed(request);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.exited("was stopped", false);
    this.#nextLook.clear();
    removeLaunchFiles(this.#port.dir);
  }

  #lookIn(ms: number | undefined): void {
    if (ms !== undefined && this.#state.child !== "absent") this.#nextLook.setWithin(ms);
  }

  /** A reply's words need no look at the screen, so they do not wait for the next one. */
  #evidenceArrived(): void {
    if (this.#state.child === "absent") return;
    this.#poll();
    this.#lookIn(LOOK_MS);
  }

  #poll(): void {
    const { child, turn, sent, reading, enterAt } = this.#state;
    const unconfirmed = turn?.promptConfirmed === false && turn.phase !== "typing"
      ? { text: turn.prompt, at: turn.enteredAt }
      : sent;
    const followsEnter = performance.now() - enterAt < ENTER_EFFECT_MS;
    const context = {
      pid: this.#pid,
      up: child === "up" || reading.kind === "working",
      expecting: turn ? !turn.promptConfirmed : followsEnter || reading.kind === "working",
      sent: unconfirmed && { text: unconfirmed.text, at: wallClock(unconfirmed.at) },
      history: (): string[] => linesBetween(this.#port.screen, 0, Infinity),
    };
    for (const signal of this.#reader?.poll(context) ?? []) {
      if (signal.type === "directory") this.#directory.moveTo(signal.path);
      else this.#feed({ type: "signal", signal });
    }
  }

  /** A reply or a prompt may quote the CLI's sign of work. */
  #ignoreQuotedSignOfWork(): void {
    const reading = this.#watcher.read();
    const { turn, traits } = this.#state;
    const modelRests = traits.evidence && (!turn || !!turn.modelStop);
    const isStill = performance.now() - this.#port.screen.lastOutputAt >= STILL_SIGN_MS;
    if (reading.kind === "working" && reading.sign && modelRests && isStill) {
      this.#watcher.ignoreSign(reading.sign);
    }
  }

  #look(): void {
    if (this.#state.child === "absent") return;
    this.#poll();
    const { turn, sent } = this.#state;
    this.#watcher.following = turn ? !turn.promptConfirmed : !!sent;
    this.#ignoreQuotedSignOfWork();
    const reading = this.#watcher.read();
    if (reading.kind === "input" && reading.worktree && !this.#state.conversation) {
      this.#directory.takeFromScreen(reading.worktree);
    }
    const now = performance.now();
    const { lastOutputAt } = this.#port.screen;
    const echoed = lastOutputAt > this.#typedAt ||
      (!this.#state.traits.readsLines && now - this.#typedAt > UNECHOED_MS);
    if (
      reading.kind === "input" && reading.draft === "" && echoed && now >= this.#state.mayTypeAt
    ) {
      this.#port.clearDraft();
    }
    this.#feed({
      type: "look",
      reading,
      quietMs: now - this.#watcher.lastActiveAt,
      blocked: this.#port.drafting() || !!this.#reader?.evidence.connecting,
      gained: (prompt) =>
        isLocalCommand(this.#state.turn)
          ? this.#watcher.gainedByCommand(prompt)
          : this.#watcher.gained(prompt),
      showsPrompts: () => this.#watcher.showsPrompts(),
      typedPrompt: () => this.#watcher.typedPrompt(),
    });
  }

  #feed(input: Input): void {
    const wasReady = this.ready;
    const { state, effects } = next(this.#state, input, performance.now());
    const { turn } = this.#state;
    this.#state = state;
    // A turn that the next prompt has ended is already behind the evidence.
    const isPrompt = input.type === "signal" && input.signal.type === "prompt";
    if (turn?.promptConfirmed && state.turn?.id !== turn.id && !isPrompt) {
      this.#reader?.evidence.turnEnded?.();
    }
    if (state.child === "up" && state.mode && !state.wantedMode && !state.isPressingKeys) {
      this.#resumption.remember({ mode: state.mode });
    }
    for (const effect of effects) this.#carryOut(effect);
    this.#port.emit(statusOf(this.#state));
    this.#lookIn(input.type === "look" ? lookAgainIn(this.#state) : LOOK_MS);
    // The host may submit at once, which must not happen in the middle of a look.
    if (this.ready && !wasReady) queueMicrotask(() => this.#port.readyChanged());
  }

  #carryOut(effect: Effect): void {
    switch (effect.type) {
      case "emit":
        return this.#port.emit(withLimit(effect.event));
      case "followUp":
        return this.#port.followUp(effect.text);
      case "type":
        return this.#start(effect);
      case "abandon":
        return this.#task?.stop.abort();
      case "commandRan":
        return this.#reader?.evidence.commandRan?.(wallClock(effect.since));
      case "settle":
        this.#submissions.get(effect.turn)?.(effect.submission);
        this.#submissions.delete(effect.turn);
    }
  }

  #start(task: KeyTask): void {
    if (task.task === "prompt") {
      this.#watcher.mark();
      this.#watcher.suggestions.noteSent();
    }
    const stop = new AbortController();
    const run = async (): Promise<void> => {
      using _held = this.#port.holdKeys();
      this.#feed({
        type: "typed",
        task: task.task,
        typed: await this.#keys.run(task, stop.signal),
      });
    };
    this.#task = { stop, done: run() };
  }
}
