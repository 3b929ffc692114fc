/** A `Session` on this machine. */
import { Failure } from "../../failure.ts";
import type { DiffOptions } from "../../protocol/diff.ts";
import { Allowance, hasRules } from "../../protocol/allowance.ts";
import type { Actor, SessionEvent } from "../../protocol/events.ts";
import type { Outcome } from "../../protocol/outcome.ts";
import { MAX_MESSAGE_BYTES, type Message, type SessionInfo } from "../../protocol/session_info.ts";
import { readAgentStatus } from "../../store/agent_status.ts";
import { ringBell } from "../../store/bell.ts";
import type { Undone, UndoOptions } from "../../protocol/undo.ts";
import type {
  ExecOptions,
  Executed,
  ForkOptions,
  Landed,
  LandingPlan,
  LandOptions,
  ProgressOptions,
} from "../../protocol/task_types.ts";
import { isClosing } from "../../store/closing.ts";
import { writeDriveMark } from "../../store/drive_mark.ts";
import { enclosingAgent } from "../../store/enclosing_agent.ts";
import { afterEnd, EMPTY_INBOX, Inbox } from "../../store/inbox.ts";
import { withImages } from "../../store/images.ts";
import { dataDirOf, sessionDir } from "../../store/layout.ts";
import { isHostAlive, wakeFollowers } from "../../store/lock.ts";
import { LogFiles } from "../../store/log_files.ts";
import { readOutcome } from "../../store/outcome.ts";
import { readRecord, type SessionRecord } from "../../store/record.ts";
import { stopSession } from "../../store/stop.ts";
import { readTurns } from "../../store/turn_records.ts";
import type { TurnRecord } from "../../turns/record.ts";
import { pollUntil } from "../../wait.ts";
import { describeEnding } from "../../wire/messages.ts";
import {
  askForExplanation,
  refuseOlderHost,
  sendAllowance,
  sendAnswer,
  sendCancel,
  sendKeys,
  sendMode,
} from "./ask_host.ts";
import { findTurn, followInfo, followLog, followTurn, untilGone } from "./follow.ts";
import { ownRecord, type Place, readInfo, readState } from "./read_info.ts";
import { readSessionScreen } from "./read_screen.ts";
import type * as api from "../session.ts";
import { type Queued, type TurnNews, turnOf, type TurnSource } from "../turn.ts";

/** A step that has begun to close is gone, or open again, well within this long. */
const CLOSING_MS = 10_000;
/** An agent that is still starting changes its mode only once it is up. */
const MODE_MS = 60_000;
/** A host that is not frozen has seen a change to its inbox well within this long. */
const NOTICING_MS = 5000;

export class LocalSession implements api.Session, TurnSource {
  readonly name: string;
  readonly id: string;
  readonly #place: Place;
  readonly #from: Actor;

  constructor(place: Place, from: Actor, readonly warnings: readonly string[] = []) {
    this.name = place.name;
    this.id = place.id;
    this.#place = place;
    this.#from = from;
  }

  info(): Promise<SessionInfo> {
    return Promise.try(() => readInfo(this.#place.dir, ownRecord(this.#place)));
  }

  isRunning(): Promise<boolean> {
    const { dir } = this.#place;
    return Promise.try(() => readState(dir, ownRecord(this.#place).id).state === "running");
  }

  watch(signal?: AbortSignal): AsyncIterable<SessionInfo> {
    return followInfo(this.#place, signal);
  }

  events(options: api.EventOptions = {}): AsyncIterable<SessionEvent> {
    return followLog(this.#place, options);
  }

  turns(range: api.TurnRange = {}): Promise<TurnRecord[]> {
    return Promise.try(() => {
      ownRecord(this.#place);
      for (const [name, value] of Object.entries(range)) {
        if (value === undefined || (Number.isSafeInteger(value) && value >= 0)) continue;
        throw new Failure(`"${name}" is a whole number from 0, not ${value}`, "usage");
      }
      return readTurns(this.#place.dir, range);
    });
  }

  async prompt(text: string, options?: api.PromptOptions): Promise<api.Turn> {
    return turnOf(this, await this.enqueue(text, options));
  }

  /** The part of `prompt` that writes. The host may be down. */
  async enqueue(text: string, options: api.PromptOptions = {}): Promise<Queued> {
    const { id = crypto.randomUUID(), from = this.#from, transient, command } = options;
    const { dir, name } = this.#place;
    const record = ownRecord(this.#place);
    if (options.images?.length) text = await withImages(dir, text, options.images);
    if (record.agent && text.trim() === "") throw new Failure("the prompt is empty", "usage");
    if (command) checkCommand(text, record, enclosingAgent() ?? from);
    const outcome = readOutcome(dir, record.id);
    using inbox = outcome ? Inbox.existing(dir) : new Inbox(dir);
    // A retry is harmless even if the message itself made the session end.
    if (!inbox || (outcome && !inbox.stateOf(id))) {
      if (record.step) throw new Failure(`step "${name}" has ended, and did not get the message`);
      throw new Failure(`session "${name}" ${describeEnding(outcome!)}; start it again first`);
    }
    if (transient && !isHostAlive(dir)) {
      throw new Failure(`session "${name}" has no host; 'relaykit restart ${name}' starts one`);
    }
    refuseOlderHost(this.#place);
    if (record.step && !outcome && from.kind !== "flow") writeDriveMark(dir);
    using log = new LogFiles(dir);
    const end = log.lastSeq;
    const { state, duplicate } = await inbox.add(id, text, { from, transient, command });
    this.#inboxChanged();
    if (record.step && state === "queued") await this.#refuseIfTooLate(inbox, id);
    const earlier = state === "queued" ? undefined : findTurn(dir, id, inbox.queuedAt(id) ?? 0);
    return { id, state, duplicate, after: earlier ?? end };
  }

  follow(queued: Queued, signal?: AbortSignal): AsyncIterable<TurnNews> {
    return followTurn(this.#place, queued, signal);
  }

  async answer(request: string, option: string, options: api.AnswerOptions = {}): Promise<void> {
    const { text, from = this.#from } = options;
    if (![request, option].every((id) => id.length > 0 && id.length <= 256)) {
      throw new Failure("an answer needs the ids of a request and of an option", "usage");
    }
    await sendAnswer(
      this.#place,
      { type: "answer", request, option, text },
      enclosingAgent() ?? from,
    );
  }

  async cancel(turn?: string): Promise<void> {
    const { dir } = this.#place;
    const { state, agent, inbox: summary } = await this.info();
    turn ??= agent?.turn ?? (agent?.state === "limited" ? summary?.failed?.id : undefined);
    if (turn === undefined) return;
    using inbox = Inbox.existing(dir);
    if (inbox?.unqueue(turn)) this.#inboxChanged();
    else if (state === "running") await sendCancel(this.#place, turn, this.#from);
  }

  async allow(more: Allowance): Promise<void> {
    const checked = Allowance.safeParse(more).data;
    if (!checked) {
      throw new Failure("a budget is such as $5 or 2M, and a rule is a pattern", "usage");
    }
    if (hasRules(checked)) (await import("../../rules/judge.ts")).checkRules(checked);
    await sendAllowance(this.#place, checked, enclosingAgent() ?? this.#from);
  }

  async setMode(mode: string): Promise<void> {
    await sendMode(this.#place, mode, enclosingAgent() ?? this.#from);
    let isInTurn = false;
    for await (const { agent } of this.watch(AbortSignal.timeout(MODE_MS))) {
      if (agent?.mode === mode) return;
      isInTurn = agent?.state === "working";
      if (agent?.state === "attention") {
        throw new Failure(
          `the agent needs attention first (${agent.reason}), and then changes mode`,
        );
      }
    }
    if (isInTurn) throw new Failure("the agent is at work, and changes mode when its turn ends");
    throw new Failure(`the agent did not switch to the mode "${mode}"; attach to see its screen`);
  }

  async type(keys: string): Promise<void> {
    if (keys.length > MAX_MESSAGE_BYTES) throw new Failure("at most 1 MiB can be typed at once");
    await sendKeys(this.#place, keys, enclosingAgent() ?? this.#from);
  }

  async screen(options: api.ScreenOptions = {}): Promise<string[]> {
    ownRecord(this.#place);
    return await readSessionScreen(this.#place, options);
  }

  async inbox(action?: api.InboxAction): Promise<api.InboxContents> {
    const { dir, name } = this.#place;
    const hasEnded = readOutcome(dir, ownRecord(this.#place).id) !== undefined;
    if (hasEnded && (action?.type === "retry" || action?.type === "flush")) {
      throw new Failure(
        `"${name}" has ended; start it again, and then retry each message by its id`,
      );
    }
    using inbox = action ? new Inbox(dir) : Inbox.existing(dir);
    if (inbox && action) {
      refuseOlderHost(this.#place);
      apply(inbox, action);
      this.#inboxChanged();
    }
    const contents = { ...inbox?.summary() ?? EMPTY_INBOX, messages: inbox?.waiting() ?? [] };
    // Whoever has just decided on a failure must not find the session still failed.
    const isStale = (): boolean =>
      readAgentStatus(dir)?.state === "failed" && isHostAlive(dir) && !inbox?.summary().failed;
    if (action) await pollUntil(() => !isStale(), NOTICING_MS);
    if (!hasEnded) return contents;
    const messages = contents.messages
      .map((each): Message => each.state === "queued" ? { ...each, state: "stranded" } : each);
    return afterEnd({ ...contents, messages });
  }

  async explain(): Promise<Record<string, string>> {
    const { profile, inbox } = await this.info();
    if (!profile) {
      throw new Failure(`"${this.name}" has no agent; serve it with --agent or --prompt-pattern`);
    }
    const facts = await askForExplanation(this.#place);
    if (inbox?.hold) facts.inbox = "on hold, so its messages wait whatever the agent does";
    return facts;
  }

  async diff(which?: number | DiffOptions): Promise<api.Diff> {
    const options = typeof which === "number" ? { turn: which } : which;
    return await (await import("../changes/read_diff.ts")).readDiff(await this.info(), options);
  }

  async undo(options: UndoOptions = {}): Promise<Undone> {
    return await (await import("../changes/undo_turn.ts")).undoTurn(
      () => this.info(),
      options,
      this.#from,
    );
  }

  async followSetup(options: ProgressOptions = {}): Promise<void> {
    await (await import("../starting/follow_setup.ts")).followSetup(this, options);
  }

  async exec(command: readonly string[] = [], options: ExecOptions = {}): Promise<Executed> {
    return await (await import("../tasks/exec.ts")).execHere(await this.info(), command, options);
  }

  async fork(options: ForkOptions = {}): Promise<api.Forked> {
    const { forkSession } = await import("../tasks/fork.ts");
    return await forkSession(this.#neighbours(), this, options, ({ name, id, warnings }) => {
      const dir = sessionDir(dataDirOf(this.#place.dir, this.name), name);
      return new LocalSession({ dir, name, id }, this.#from, warnings);
    });
  }

  async planLanding(into?: string): Promise<LandingPlan> {
    return await (await import("../tasks/land.ts")).planSessionLanding(
      this.#neighbours(),
      this,
      into,
    );
  }

  async land(options: LandOptions = {}): Promise<Landed> {
    return await (await import("../tasks/land.ts")).landSession(this.#neighbours(), this, options);
  }

  gone(signal?: AbortSignal): Promise<void> {
    return untilGone(this.#place, signal);
  }

  async stop(): Promise<Outcome> {
    ownRecord(this.#place);
    const outcome = await stopSession(this.#place.dir);
    if (outcome) return outcome;
    throw new Failure(`session "${this.name}" was removed while it was being stopped`);
  }

  /** Takes message `id` back if the step's host had looked at its inbox for the last time. */
  async #refuseIfTooLate(inbox: Inbox, id: string): Promise<void> {
    const { dir, name } = this.#place;
    await pollUntil(() => !isClosing(dir) || !isHostAlive(dir), CLOSING_MS);
    if (isClosing(dir) && inbox.move(id, ["queued", "stranded"], "dropped")) {
      throw new Failure(`step "${name}" has ended, and did not get the message`);
    }
  }

  /** The other sessions of its data directory. */
  #neighbours(): Pick<api.Sessions, "find"> {
    const dataDir = dataDirOf(this.#place.dir, this.name);
    const find = (name: string): LocalSession | undefined => {
      const dir = sessionDir(dataDir, name);
      const record = readRecord(dir);
      return record && new LocalSession({ dir, name, id: record.id }, this.#from);
    };
    return { find: (name) => Promise.try(find, name) };
  }

  #inboxChanged(): void {
    ringBell(this.#place.dir);
    wakeFollowers(this.#place.dir);
  }
}

function apply(inbox: Inbox, action: api.InboxAction): unknown {
  if (action.type === "flush") return inbox.flush();
  if (!("id" in action)) return inbox.setHold(action.type === "hold");
  const { type, id } = action;
  if (inbox[type](id)) return;
  const state = inbox.stateOf(id);
  throw new Failure(state ? `cannot ${type} "${id}": it is ${state}` : `no message "${id}"`);
}

/** A command can change what an agent may do unasked, so no agent sends one. */
function checkCommand(text: string, { name, agent }: SessionRecord, from: Actor): void {
  if (from.kind === "agent") {
    throw new Failure("an agent cannot send a command; send text", "denied");
  }
  if (!agent) {
    throw new Failure(`"${name}" was started with no --agent; send that as text`, "usage");
  }
  if (!/^\/[\w:.-]+(\s|$)/.test(text)) {
    throw new Failure("a command starts with / and its name, as in '/compact'", "usage");
  }
}
