/**
 * A session's durable queue of messages, shared by its host and by whoever sends.
 *
 * Typing a message and recording that it was typed cannot be one step. So a message is claimed,
 * typed, then recorded as delivered, and one that a crash leaves claimed becomes uncertain.
 */
import type { DatabaseSync, SQLInputValue } from "node:sqlite";
import { decode, encode } from "../bytes.ts";
import { Failure, messageOf } from "../failure.ts";
import { type Actor, ActorSchema } from "../protocol/events.ts";
import {
  type InboxSummary,
  MAX_MESSAGE_BYTES,
  type Message,
  type MessageState,
} from "../protocol/session_info.ts";
import { inboxExists, openInboxDatabase, SENDERS_TABLE } from "./inbox_database.ts";
import { sessionFile } from "./layout.ts";

export const MAX_WAITING_MESSAGES = 10_000;
const MAX_WAITING_BYTES = 64 << 20;
const MAX_ID_LENGTH = 256;
/** How many messages back an id is still known. */
const REMEMBERED_IDS = 100_000;
/** A driver that vanishes leaves its lease behind; one this many writes old can restore nothing. */
const REMEMBERED_LEASES = 1000;
const WAITING = "state IN ('queued', 'claimed', 'uncertain', 'stranded')";
/** The oldest message that the mode lets through. */
const NEXT = `SELECT seq FROM messages, delivery
  WHERE state = 'queued' AND (NOT hold OR seq <= flushed) ORDER BY seq LIMIT 1`;

/** Who sent a message. One from a client of the first release has no sender. */
export interface Sender {
  readonly from?: Actor;
  /** Its sender takes it as failed when the host leaves, so no later host may type it. */
  readonly transient?: boolean;
}

/** A message that is within the limits, and ready to be queued. */
export interface NewMessage extends Sender {
  readonly id: string;
  readonly body: Uint8Array;
  readonly digest: string;
}

export async function newMessage(id: string, text: string, sender: Sender): Promise<NewMessage> {
  const body = encode(text);
  if (id.length === 0 || id.length > MAX_ID_LENGTH) {
    throw new Failure(`a message's id may have ${MAX_ID_LENGTH} characters`, "usage");
  }
  if (body.length > MAX_MESSAGE_BYTES) throw new Failure("a message may have 1 MiB; send a path");
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", body)).toHex();
  return { id, body, digest, ...sender };
}

export const EMPTY_INBOX: InboxSummary = {
  hold: false,
  revision: 0,
  pending: 0,
  uncertain: 0,
  stranded: 0,
};

type Added = { state: MessageState; duplicate: boolean };
type Row = Record<string, unknown>;

function toMessage(row: Row): Message {
  const { id, state, body, queued_at: queuedAt } = row;
  return { id, state, text: decode(body as Uint8Array), queuedAt } as Message;
}

export class Inbox implements Disposable {
  readonly #path: string;
  readonly #database: DatabaseSync;

  /** Opens the inbox of `dir`, creating it if need be. */
  constructor(dir: string, waitMs = 10_000) {
    this.#path = sessionFile(dir, "inbox.db");
    this.#database = this.#explained(() => openInboxDatabase(this.#path, waitMs));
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
  insert({ id, body, digest, from, transient = false }: NewMessage): Added {
    return this.#transaction(() => {
      const [known] = this.#run("SELECT state, digest FROM messages WHERE id = ?", id);
      if (known?.digest === digest) return { state: known.state as MessageState, duplicate: true };
      if (known) throw new Failure(`message id "${id}" was used for another text; choose a new id`);
      const [{ count, bytes }] = this.#run(
        `SELECT count(*) count, total(length(body)) bytes FROM messages WHERE ${WAITING}`,
      );
      if (
        Number(count) >= MAX_WAITING_MESSAGES || Number(bytes) + body.length > MAX_WAITING_BYTES
      ) {
        throw new Failure(`the inbox is full (${count} messages wait); deliver or drop some first`);
      }
      const [{ seq }] = this.#run(
        "INSERT INTO messages VALUES (NULL, ?, 'queued', coalesce(?, x''), ?, ?) RETURNING seq",
        ...[id, body, digest, Date.now()],
      );
      this.#run(
        `DELETE FROM messages WHERE seq < ? AND NOT ${WAITING}`,
        Number(seq) - REMEMBERED_IDS,
      );
      this.#run(SENDERS_TABLE);
      this.#run("DELETE FROM senders WHERE seq < ?", Number(seq) - REMEMBERED_IDS);
      const actor = JSON.stringify(from ?? null);
      this.#run("INSERT INTO senders VALUES (?, ?, ?)", Number(seq), actor, Number(transient));
      return { state: "queued", duplicate: false };
    });
  }

  summary(): InboxSummary {
    const [{ hold, ...counts }] = this.#run(`SELECT hold, revision,
      (SELECT count(*) FROM messages WHERE state IN ('queued', 'claimed')) pending,
      (SELECT count(*) FROM messages WHERE state = 'uncertain') uncertain,
      (SELECT count(*) FROM messages WHERE state = 'stranded') stranded
      FROM delivery`);
    return { hold: hold === 1, ...counts } as InboxSummary;
  }

  /** The messages that are neither delivered nor dropped, oldest first. */
  waiting(): Message[] {
    return this.#run(`SELECT * FROM messages WHERE ${WAITING} ORDER BY seq`).map(toMessage);
  }

  stateOf(id: string): MessageState | undefined {
    return this.#run("SELECT state FROM messages WHERE id = ?", id)[0]?.state as MessageState;
  }

  /** When message `id` was queued, in milliseconds since 1970. */
  queuedAt(id: string): number | undefined {
    return this.#run("SELECT queued_at FROM messages WHERE id = ?", id)[0]?.queued_at as number;
  }

  senderOf(id: string): Sender {
    if (!this.#hasSenders()) return {};
    const [row] = this.#run("SELECT * FROM senders JOIN messages USING (seq) WHERE id = ?", id);
    if (!row) return {};
    const from = ActorSchema.safeParse(JSON.parse(row.actor as string)).data;
    return { from, transient: row.transient === 1 };
  }

  /** The id of the message to deliver next. */
  nextId(): string | undefined {
    return this.#run(`SELECT id FROM messages WHERE seq = (${NEXT})`)[0]?.id as string | undefined;
  }

  /** Claims message `id`, if it is still the next to deliver. */
  claim(id: string): Message | undefined {
    const sql =
      `UPDATE messages SET state = 'claimed' WHERE seq = (${NEXT}) AND id = ? RETURNING *`;
    return this.#run(sql, id).map(toMessage)[0];
  }

  /** Moves message `id` to state `to`, if it is in one of the states `from`. Says whether it was. */
  move(id: string, from: readonly MessageState[], to: MessageState): boolean {
    const body = to === "delivered" || to === "dropped" ? "x''" : "body";
    return this.#run(
      `UPDATE messages SET state = ?, body = ${body}
       WHERE id = ? AND state IN (SELECT value FROM json_each(?)) RETURNING seq`,
      ...[to, id, JSON.stringify(from)],
    ).length > 0;
  }

  /** Drops the messages that were only for the host that has left, or is leaving. */
  dropTransient(): void {
    if (!this.#hasSenders()) return;
    this.#run(`UPDATE messages SET state = 'dropped', body = x''
      WHERE ${WAITING} AND (SELECT transient FROM senders WHERE senders.seq = messages.seq)`);
  }

  /** Takes over from an earlier host, of the same session or of one that has ended. */
  recover(sameSession: boolean): void {
    this.#transaction(() => {
      this.dropTransient();
      this.#run("UPDATE messages SET state = 'uncertain' WHERE state = 'claimed'");
      if (sameSession) return;
      this.#run("UPDATE messages SET state = 'stranded' WHERE state = 'queued'");
      this.#run("DELETE FROM messages WHERE state IN ('delivered', 'dropped')");
      if (this.summary().hold) this.setHold(false);
    });
  }

  /** Writes the mode, and gives the new revision. */
  setHold(hold: boolean): number {
    const [{ revision }] = this.#run(
      "UPDATE delivery SET hold = ?, revision = revision + 1, flushed = 0 RETURNING revision",
      Number(hold),
    );
    return Number(revision);
  }

  /** Lets through what is queued now, and keeps the mode. */
  flush(): void {
    this.#run("UPDATE delivery SET flushed = (SELECT coalesce(max(seq), 0) FROM messages)");
  }

  /** Switches to auto for a driver. When it reconnects, its write or a later one still stands. */
  lease(client: string): void {
    this.#transaction(() => {
      if (this.#run("SELECT 1 FROM leases WHERE client = ?", client).length > 0) return;
      const held = Number(this.summary().hold);
      const revision = this.setHold(false);
      this.#run("INSERT INTO leases VALUES (?, ?, ?)", client, held, revision);
      this.#run("DELETE FROM leases WHERE revision < ?", revision - REMEMBERED_LEASES);
    });
  }

  /** Restores the mode that a driver found, unless someone has written it since. */
  release(client: string): void {
    this.#transaction(() => {
      const [lease] = this.#run("DELETE FROM leases WHERE client = ? RETURNING *", client);
      if (lease?.held && lease.revision === this.summary().revision) this.setHold(true);
    });
  }

  [Symbol.dispose](): void {
    this.#database.close();
  }

  #hasSenders(): boolean {
    return this.#run("SELECT 1 FROM sqlite_schema WHERE name = 'senders'").length > 0;
  }

  #run(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#explained(() => this.#database.prepare(sql).all(...values));
  }

  #transaction<T>(work: () => T): T {
    this.#run("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.#run("COMMIT");
      return result;
    } finally {
      if (this.#database.isTransaction) this.#run("ROLLBACK");
    }
  }

  #explained<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (error instanceof Failure) throw error;
      const cause = messageOf(error);
      throw new Failure(
        /malformed|not a database/.test(cause)
          ? `the inbox ${this.#path} is damaged; restore it, or remove it to start an empty one`
          : `cannot use the inbox ${this.#path}: ${cause}`,
      );
    }
  }
}
