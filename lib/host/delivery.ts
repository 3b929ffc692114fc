/** The host's side of the inbox: hands messages to the child, in order, when it can take them. */
import type { Submission } from "../agent/agent.ts";
import { isDirectoryLocked } from "../directory_lock.ts";
import { Failure, hasCode, messageOf } from "../failure.ts";
import type { InboxSummary, MessageState } from "../protocol/session_info.ts";
import { setBlocked } from "../store/blocked.ts";
import { EMPTY_INBOX, Inbox } from "../store/inbox.ts";
import { newMessage, type Sender } from "../store/inbox_message.ts";
import { wakeFollowers } from "../store/lock.ts";
import { Bell, pause } from "../wait.ts";
import type { Obstacle, Status } from "../wire/messages.ts";

/** SQLite waits without letting anything else run, so a busy inbox is tried again instead. */
const BUSY_WAIT_MS = 50;
/** How often to look again while a message waits for the child, and after a fault. */
const RECHECK_MS = 50, RETRY_MS = 500;

/** How often to try to queue a message while others keep the inbox busy: for about 10 s. */
const ENQUEUE_TRIES = 100;

/** What became of a message. `withdrawn` is one that its sender cancelled as it was being typed. */
export type Handover = Submission | "withdrawn";

const STATE_AFTER: Readonly<Record<Handover, MessageState>> = {
  withdrawn: "dropped",
  delivered: "delivered",
  untouched: "queued",
  uncertain: "uncertain",
};

/** Whoever types a message: an agent's turn driver, or the plain typist. */
export interface Recipient {
  obstacle(): Obstacle | undefined;
  submit(id: string, text: string, sender: Sender): Promise<Handover>;
}

export interface DeliveryOptions {
  readonly dir: string;
  readonly recipient: Recipient;
  /** Runs before a message is typed, and forbids that by throwing. */
  beforeTyping(sender: Sender): void;
  /** Whether nothing may be typed for now. Whoever ends that pokes. */
  isHeld(): boolean;
  /** Runs each time that the inbox has been brought up to date. */
  inspect(inbox: Inbox): void;
  /** What to send after a restart that finds no backlog. */
  readonly wake: string | undefined;
  changed(): void;
  warning(message: string): void;
}

export class Delivery {
  readonly #bell = new Bell();
  readonly #stopping = new AbortController();
  /** Changes to the inbox that are still to be made, oldest first. */
  readonly #writes: { change(inbox: Inbox): unknown; create: boolean }[] = [];
  /** The latest connection of each driver. An earlier one may end after it has begun. */
  readonly #leases = new Map<string, object>();
  #summary: InboxSummary = EMPTY_INBOX;
  #obstacle: Obstacle | undefined;
  #shown: Status["inbox"] | undefined;
  #wakeDue = false;
  #submitting = false;
  #isHeldByHost = false;
  #fault: string | undefined;

  constructor(private readonly options: DeliveryOptions) {}

  /** The inbox as it was last read. */
  get summary(): InboxSummary {
    return this.#summary;
  }

  get status(): Status["inbox"] {
    const { revision: _revision, failed: _failed, ...summary } = this.#summary;
    return { ...summary, waitingFor: summary.pending > 0 ? this.#obstacle : undefined };
  }

  /** Reads the inbox afresh, and says how many messages will be typed without a person's decision. */
  recount(): { queued: number } {
    this.#refresh();
    const { pending, behindFailure = 0 } = this.#summary;
    return { queued: pending - behindFailure - (this.#submitting ? 1 : 0) };
  }

  /** Takes over what an earlier host left. Gives the id of the message that it was typing. */
  recover(sameSession: boolean): string | undefined {
    this.#wakeDue = sameSession && this.options.wake !== undefined;
    try {
      using inbox = Inbox.existing(this.options.dir);
      const halfTyped = inbox?.recover(sameSession);
      this.#summary = inbox?.summary() ?? EMPTY_INBOX;
      return halfTyped;
    } catch (error) {
      this.#report(error);
    }
  }

  /** Says that the inbox may have changed, or that the child may now be ready. */
  poke(): void {
    // The loop is not looking while it waits for a message to be taken, which may be for long.
    if (this.#submitting) this.#refresh();
    this.#bell.ring();
  }

  childRestarted(): void {
    this.#wakeDue = this.options.wake !== undefined;
    this.poke();
  }

  /**
   * Lifts a hold for a driver's connection, until the result is disposed of. One that `isBack` after
   * an outage lifts only the hold that it first found.
   */
  lease(client: string, isBack = false): Disposable {
    const connection = {};
    this.#leases.set(client, connection);
    this.write((inbox) => {
      if (this.#isHeldByHost) return;
      if (!isBack) inbox.lease(client);
      inbox.setConnected(client, true);
    }, false);
    const end = (): void => {
      if (this.#leases.get(client) !== connection) return;
      this.#leases.delete(client);
      this.write((inbox) => inbox.setConnected(client, false), false);
    };
    return { [Symbol.dispose]: end };
  }

  /** Holds the inbox until someone says otherwise. To attach and look is not to say so. */
  hold(): void {
    this.#isHeldByHost = true;
    this.write((inbox) => inbox.setHold(true));
  }

  toggleHold(): void {
    this.write((inbox) => inbox.setHold(!inbox.summary().hold));
  }

  /** Queues a message that came to the host itself. `queued` runs before it can be typed. */
  async enqueue(id: string, text: string, sender: Sender, queued = (): void => {}): Promise<void> {
    const message = await newMessage(id, text, sender);
    for (let tries = 1;; tries++) {
      if (this.#stopping.signal.aborted) throw new Failure("the session is ending");
      try {
        using inbox = this.#open(true)!;
        if (inbox.insert(message).duplicate) {
          throw new Failure(`there is already a message "${id}"`);
        }
        break;
      } catch (error) {
        if (!isBusy(error) || tries === ENQUEUE_TRIES) throw error;
        await pause(RECHECK_MS);
      }
    }
    queued();
    this.poke();
  }

  /** Drops message `id` if it is still queued. */
  unqueue(id: string): void {
    this.write((inbox) => inbox.unqueue(id), false);
  }

  /** Drops the messages that no later host may type. */
  dropTransient(): void {
    this.write((inbox) => inbox.dropTransient(), false);
  }

  /** Lets the message in hand finish, and takes no other. */
  stop(): void {
    this.#stopping.abort();
    this.poke();
  }

  /** Delivers until stopped. */
  async run(): Promise<void> {
    while (!this.#stopping.signal.aborted) {
      const again = await this.#step().catch((error) => this.#report(error));
      this.#changed();
      if (again === 0) continue;
      const timer = again && setTimeout(() => this.poke(), again);
      await this.#bell.wait();
      if (timer) clearTimeout(timer);
    }
  }

  /** Delivers one message if it can. Gives the time after which to try again unasked. */
  async #step(): Promise<number | undefined> {
    const { recipient, beforeTyping, wake } = this.options;
    using inbox = this.#catchUp();
    if (this.#summary.pending === 0 && !this.#wakeDue) return undefined;
    if (this.options.isHeld()) return undefined;
    if (isDirectoryLocked(this.options.dir)) return RETRY_MS; // Its work is being landed.
    if ((this.#obstacle = recipient.obstacle())) return RECHECK_MS;
    if (this.#wakeDue) {
      const text = this.#summary.pending === 0 ? wake : undefined;
      using created = text === undefined ? undefined : this.#open(true);
      await created?.add(`wake-${crypto.randomUUID()}`, text!, { from: { kind: "host" } });
      this.#wakeDue = false;
      return 0;
    }
    const next = inbox?.nextId();
    if (!inbox || next === undefined) return undefined;
    const sender = inbox.senderOf(next);
    beforeTyping(sender);
    const message = inbox.claim(next);
    if (!message) return 0;
    this.#submitting = true;
    this.#changed();
    const submission = await recipient.submit(message.id, message.text, sender)
      .catch((error): Submission => (this.#report(error), "uncertain"));
    this.#submitting = false;
    // Whoever sent a transient message follows its turn, and has seen that fail.
    const state =
      STATE_AFTER[submission === "uncertain" && sender.transient ? "withdrawn" : submission];
    this.write((inbox) => inbox.move(message.id, ["claimed"], state), false);
    // That has rung the bell, so the next step follows at once.
    return submission === "untouched" ? RECHECK_MS : undefined;
  }

  /** Tells clients and followers of the inbox's status, if it is new. */
  #changed(): void {
    const { dir, changed } = this.options;
    const { status } = this;
    changed();
    if (JSON.stringify(status) === JSON.stringify(this.#shown)) return;
    if (status.waitingFor !== this.#shown?.waitingFor) {
      // An agent's status says what it waits for. For any other program, `ls` reads it from here.
      setBlocked(dir, "draft", status.waitingFor === "draft");
      setBlocked(dir, "dialog", status.waitingFor === "dialog");
    }
    this.#shown = status;
    wakeFollowers(dir);
  }

  /** Changes the inbox now, or as soon as it is not busy. Without `create`, only if there is one. */
  write(change: (inbox: Inbox) => unknown, create = true): void {
    this.#writes.push({ change, create });
    this.#refresh();
    this.#bell.ring();
  }

  #refresh(): void {
    try {
      this.#catchUp()?.[Symbol.dispose]();
    } catch (error) {
      this.#report(error);
    }
    this.#changed();
  }

  /** Opens the inbox, makes the changes that wait, and reads its summary. */
  #catchUp(): Inbox | undefined {
    const inbox = this.#open(this.#writes.some(({ create }) => create));
    try {
      for (; this.#writes.length > 0; this.#writes.shift()) {
        if (inbox) this.#writes[0].change(inbox);
      }
      if (inbox) this.options.inspect(inbox);
      this.#summary = inbox?.summary() ?? EMPTY_INBOX;
      return inbox;
    } catch (error) {
      inbox?.[Symbol.dispose]();
      throw error;
    }
  }

  #open(create: boolean): Inbox | undefined {
    const { dir } = this.options;
    return create ? new Inbox(dir, BUSY_WAIT_MS) : Inbox.existing(dir, BUSY_WAIT_MS);
  }

  /** Warns of a fault once, and gives the time after which to try again. */
  #report(error: unknown): number {
    const fault = messageOf(error);
    if (isBusy(error)) return RECHECK_MS;
    if (fault !== this.#fault) this.options.warning(this.#fault = fault);
    return RETRY_MS;
  }
}

function isBusy(error: unknown): boolean {
  return hasCode(error, "inbox-busy");
}
