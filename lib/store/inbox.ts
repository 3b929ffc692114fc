/**
 * A session's durable queue of messages, shared by its host and by whoever sends.
 *
 * Typing a message and recording that it was typed cannot be one step. So a message is claimed,
 * typed, then recorded as delivered, and one that a crash leaves claimed becomes uncertain.
 */
import { decode, encode } from "../bytes.ts";
import { Failure } from "../failure.ts";
import { type Actor, ActorSchema } from "../protocol/events.ts";
import type { InboxSummary, Message, MessageState } from "../protocol/session_info.ts";
import { InboxDatabase, inboxExists } from "./inbox_database.ts";
import { BEHIND_FAILURE, InboxFailures } from "./inbox_failures.ts";
import { type NewMessage, newMessage, type Sender } from "./inbox_message.ts";
import { sessionFile } from "./layout.ts";
import { isHostAlive } from "./lock.ts";

export const MAX_WAITING_MESSAGES = 10_000;
const MAX_WAITING_BYTES = 64 << 20;
/** How many messages back an id is still known. */
const REMEMBERED_IDS = 100_000;
const WAITING = "state IN ('queued', 'claimed', 'uncertain', 'stranded')";
/** A hold is lifted while a driver who came after it is connected. */
const IS_LIFTED =
  "EXISTS (SELECT 1 FROM leases WHERE held AND leases.revision = delivery.revision)";
/** The oldest message that the mode lets through. One that is to go first has a `seq` below 0. */
const NEXT = `SELECT seq FROM messages, delivery
  WHERE state = 'queued' AND NOT (${BEHIND_FAILURE})
    AND (NOT hold OR ${IS_LIFTED} OR (flushed AND seq <= flushed))
  ORDER BY seq LIMIT 1`;

export const EMPTY_INBOX: InboxSummary = {
  hold: false,
  revision: 0,
  pending: 0,
  uncertain: 0,
  stranded: 0,
};

/**
 * An inbox as it stands once its session has ended: no host will type what was queued. The next
 * session of that name stores as much.
 */
export function afterEnd<Summary extends InboxSummary>(summary: Summary): Summary {
  const { pending, stranded, behindFailure } = summary;
  const none = behindFailure === undefined ? {} : { behindFailure: 0 };
  return { ...summary, ...none, pending: 0, stranded: stranded + pending };
}

type Added = { state: MessageState; duplicate: boolean };
type Row = Record<string, unknown>;

function toMessage(row: Row): Message {
  const { id, state, body, queued_at: queuedAt } = row;
  return { id, state, text: decode(body as Uint8Array), queuedAt } as Message;
}

export class Inbox implements Disposable {
  readonly failures: InboxFailures;
  readonly #database: InboxDatabase;

  /** Opens the inbox of `dir`, creating it if need be. */
  constructor(private readonly dir: string, waitMs = 10_000) {
    this.#database = new InboxDatabase(sessionFile(dir, "inbox.db"), waitMs);
    this.failures = new InboxFailures(this.#database);
  }

  /** Opens the inbox of `dir` only if something has made one. */
  static existing(dir: string, waitMs?: number): Inbox | undefined {
    return inboxExists(sessionFile(dir, "inbox.db")) ? new Inbox(dir, waitMs) : undefined;
  }

  /** Queues `text`, and says whether it is new. The same id and text again changes nothing. */
  async add(id: string, text: string, sender: Sender = {}): Promise<Added> {
    return this.insert(await newMessage(id, text, sender));
  }

  /** The part of `add` that does not wait. */
  insert({ id, body, digest, from, transient = false, command }: NewMessage): Added {
    return this.#database.transaction(() => {
      const [known] = this.#database.run("SELECT state, digest FROM messages WHERE id = ?", id);
      if (known?.digest === digest) return { state: known.state as MessageState, duplicate: true };
      if (known) {
        throw new Failure(
          `message id "${id}" was used for another text; choose a new id`,
          "failed",
          "id-taken",
        );
      }
      const [{ count, bytes }] = this.#database.run(
        `SELECT count(*) count, total(length(body)) bytes FROM messages WHERE ${WAITING}`,
      );
      if (
        Number(count) >= MAX_WAITING_MESSAGES || Number(bytes) + body.length > MAX_WAITING_BYTES
      ) {
        throw new Failure(`the inbox is full (${count} messages wait); deliver or drop some first`);
      }
      const [{ seq }] = this.#database.run(
        "INSERT INTO messages VALUES (NULL, ?, 'queued', coalesce(?, x''), ?, ?) RETURNING seq",
        ...[id, body, digest, Date.now()],
      );
      this.#database.run(
        `DELETE FROM messages WHERE seq BETWEEN 1 AND ? AND NOT ${WAITING}`,
        Number(seq) - REMEMBERED_IDS,
      );
      this.#database.run(
        "DELETE FROM senders WHERE seq BETWEEN 1 AND ?",
        Number(seq) - REMEMBERED_IDS,
      );
      const actor = JSON.stringify(from ?? null);
      this.#database.run(
        "INSERT INTO senders VALUES (?, ?, ?)",
        Number(seq),
        actor,
        Number(transient),
      );
      if (command) this.#database.run("INSERT INTO commands VALUES (?)", Number(seq));
      else this.failures.queueBehindLimit(Number(seq));
      return { state: "queued", duplicate: false };
    });
  }

  summary(): InboxSummary {
    const [{ hold, isLifted, behindFailure, failed, ...counts }] = this.#database.run(`SELECT
      hold, ${IS_LIFTED} isLifted, revision,
      (SELECT count(*) FROM messages WHERE state IN ('queued', 'claimed')) pending,
      (SELECT count(*) FROM messages WHERE state = 'uncertain') uncertain,
      (SELECT count(*) FROM messages WHERE state = 'stranded') stranded,
      (SELECT count(*) FROM messages WHERE ${BEHIND_FAILURE}) behindFailure,
      (SELECT json_patch(json_object('id', id, 'error', error), json_object('goesOnAt', goes_on_at))
        FROM failures ORDER BY rowid LIMIT 1) failed
      FROM delivery`);
    const failure = failed ? { failed: JSON.parse(String(failed)), behindFailure } : {};
    // A host that was killed has lost its drivers, and could not say so.
    const isHeld = hold === 1 && !(isLifted && isHostAlive(this.dir));
    return { hold: isHeld, ...counts, ...failure } as InboxSummary;
  }

  /** The failed prompts, then the messages that are neither delivered nor dropped, oldest first. */
  waiting(): Message[] {
    const sql = `SELECT * FROM messages WHERE ${WAITING} ORDER BY seq`;
    const messages = this.#database.run(sql).map(toMessage);
    const failed = this.failures.list().flatMap(({ id, prompt, failedAt }): Message[] =>
      prompt === undefined || messages.some((message) => message.id === id)
        ? []
        : [{ id, state: "failed", text: prompt, queuedAt: this.queuedAt(id) ?? failedAt }]
    );
    return [...failed, ...messages];
  }

  stateOf(id: string): MessageState | undefined {
    return this.#database.run("SELECT state FROM messages WHERE id = ?", id)[0]
      ?.state as MessageState;
  }

  /** Whether message `id` is yet to be typed, now or at the end of a usage limit. */
  willDeliver(id: string): boolean {
    const failure = this.failures.list().find((each) => each.id === id);
    if (failure) return failure.goesOnAt !== undefined && failure.prompt !== undefined;
    return ["queued", "claimed"].includes(this.stateOf(id) ?? "");
  }

  /** When message `id` was queued, in milliseconds since 1970. */
  queuedAt(id: string): number | undefined {
    return this.#database.run("SELECT queued_at FROM messages WHERE id = ?", id)[0]
      ?.queued_at as number;
  }

  senderOf(id: string): Sender {
    const [row] = this.#database.run(
      "SELECT actor, transient, seq IN commands command FROM senders JOIN messages USING (seq) WHERE id = ?",
      id,
    );
    if (!row) return {};
    const from = ActorSchema.safeParse(JSON.parse(row.actor as string)).data;
    return { from, transient: row.transient === 1, ...row.command === 1 && { command: true } };
  }

  /** The id of the message to deliver next. */
  nextId(): string | undefined {
    return this.#database.run(`SELECT id FROM messages WHERE seq = (${NEXT})`)[0]?.id as
      | string
      | undefined;
  }

  /** Claims message `id`, if it is still the next to deliver. */
  claim(id: string): Message | undefined {
    const sql =
      `UPDATE messages SET state = 'claimed' WHERE seq = (${NEXT}) AND id = ? RETURNING *`;
    return this.#database.run(sql, id).map(toMessage)[0];
  }

  /** Moves message `id` to state `to`, if it is in one of the states `from`. Says whether it was. */
  move(id: string, from: readonly MessageState[], to: MessageState): boolean {
    const body = to === "delivered" || to === "dropped" ? "x''" : "body";
    return this.#database.run(
      `UPDATE messages SET state = ?, body = ${body}
       WHERE id = ? AND state IN (SELECT value FROM json_each(?)) RETURNING seq`,
      ...[to, id, JSON.stringify(from)],
    ).length > 0;
  }

  /**
   * Queues an uncertain or stranded message again, or the prompt of a failed turn, which what
   * waited behind it then follows. Says whether `id` was any of these.
   */
  retry(id: string): boolean {
    return this.#database.transaction(() => {
      const failure = this.failures.list().find((each) => each.id === id);
      if (failure?.goesOnAt !== undefined) {
        this.endLimit();
        return true;
      }
      const isRequeued = this.move(id, ["uncertain", "stranded"], "queued");
      if (!isRequeued && failure?.prompt === undefined) return false;
      if (!isRequeued) this.#queueFirst(id, failure!.prompt!);
      this.failures.forget(id);
      return true;
    });
  }

  /** Queues again the prompts that a usage limit has cut, and lets go what waited behind them. */
  endLimit(): void {
    this.#database.transaction(() => {
      for (const { id, prompt, goesOnAt } of this.failures.list()) {
        if (goesOnAt === undefined) continue;
        if (prompt !== undefined) this.#queueFirst(id, prompt);
        this.failures.forget(id);
      }
    });
  }

  /** Discards a message that waits, or the prompt of a failed turn. Says whether `id` was one. */
  drop(id: string): boolean {
    return this.#database.transaction(() => {
      const hadFailed = this.failures.drop(id);
      const wasWaiting = this.move(id, ["queued", "uncertain", "stranded"], "dropped");
      this.failures.tidy();
      return hadFailed || wasWaiting;
    });
  }

  /** Discards message `id` if it is still queued, and says whether it was. */
  unqueue(id: string): boolean {
    return this.#database.transaction(() => this.stateOf(id) === "queued" && this.drop(id));
  }

  /** Queues `text` ahead of all else. */
  addFirst(id: string, text: string, from: Actor | undefined): void {
    this.#database.transaction(() => {
      this.#queueFirst(id, text);
      this.#database.run(
        "INSERT OR REPLACE INTO senders SELECT seq, ?, 0 FROM messages WHERE id = ?",
        ...[JSON.stringify(from ?? null), id],
      );
    });
  }

  /** Queues `wake` ahead of all else, to finish the turn `id` that a crash has cut short. */
  takeUp(id: string, number: number, wake: { id: string; text: string }): void {
    this.#database.transaction(() => {
      this.move(id, ["uncertain"], "delivered");
      this.addFirst(wake.id, wake.text, { kind: "host" });
      this.failures.noteCutTurn(number);
    });
  }

  /** Drops the messages that were only for the host that has left, or is leaving. */
  dropTransient(): void {
    this.#database.run(`UPDATE messages SET state = 'dropped', body = x''
      WHERE ${WAITING} AND (SELECT transient FROM senders WHERE senders.seq = messages.seq)`);
  }

  /**
   * Takes over from an earlier host, of the same session or of one that has ended. Gives the id of
   * the message that this session was typing, if there was one.
   */
  recover(sameSession: boolean): string | undefined {
    return this.#database.transaction(() => {
      this.dropTransient();
      this.#database.run("UPDATE leases SET held = 0 WHERE held");
      const [claimed] = this.#database.run(
        "UPDATE messages SET state = 'uncertain' WHERE state = 'claimed' RETURNING id",
      );
      if (sameSession) return claimed?.id as string | undefined;
      this.failures.reset();
      this.#database.run("DELETE FROM senders WHERE seq < 0");
      this.#database.run("UPDATE messages SET state = 'stranded' WHERE state = 'queued'");
      this.#database.run("DELETE FROM messages WHERE state IN ('delivered', 'dropped')");
      if (this.summary().hold) this.setHold(false);
    });
  }

  setHold(hold: boolean): void {
    this.#database.transaction(() => {
      const sql = "UPDATE delivery SET hold = ?, revision = revision + 1, flushed = 0";
      this.#database.run(sql, Number(hold));
      this.#database.run("DELETE FROM leases");
    });
  }

  /** Lets through what is queued now, also behind a failure, and keeps the mode. */
  flush(): void {
    this.#database.transaction(() => {
      this.endLimit();
      this.#database.run(
        "UPDATE delivery SET flushed = (SELECT coalesce(max(seq), 0) FROM messages)",
      );
      this.failures.release();
    });
  }

  /** Lets a driver lift the hold that it finds, until someone writes the mode again. */
  lease(client: string): void {
    const sql = "INSERT OR IGNORE INTO leases SELECT ?, 1, revision FROM delivery WHERE hold";
    this.#database.run(sql, client);
  }

  /** A lease counts only while its driver is connected. */
  setConnected(client: string, isConnected: boolean): void {
    this.#database.run("UPDATE leases SET held = ? WHERE client = ?", Number(isConnected), client);
  }

  [Symbol.dispose](): void {
    this.#database[Symbol.dispose]();
  }

  /** Queues a message ahead of all others, in place of any that had its id. */
  #queueFirst(id: string, text: string): void {
    const [{ seq }] = this.#database.run(
      `INSERT INTO messages VALUES ((SELECT min(0, coalesce(min(seq), 0)) - 1 FROM messages),
         ?, 'queued', coalesce(?, x''), '', ?)
       ON CONFLICT (id) DO UPDATE SET state = 'queued', body = excluded.body RETURNING seq`,
      ...[id, encode(text), Date.now()],
    );
    // It must outlast this host like any other message.
    this.#database.run("UPDATE senders SET transient = 0 WHERE seq = ?", Number(seq));
  }
}
