/** The part of an inbox that knows of failed turns, and of the messages that wait behind them. */
import type { InboxDatabase } from "./inbox_database.ts";

/** A turn that failed. */
export interface FailedTurn {
  readonly id: string;
  readonly error: string;
  /** What to send at a retry. Without it, the message itself still has its text. */
  readonly prompt?: string;
  /** Its number in the conversation, if a crash cut it short. */
  readonly number?: number;
  /** At a usage limit: when it is to be tried again unasked, in milliseconds since 1970. */
  readonly goesOnAt?: number;
}

/** The queued messages that wait behind a failure, as SQL. */
export const BEHIND_FAILURE = "state = 'queued' AND seq IN (SELECT seq FROM behind_failure)";

export class InboxFailures {
  constructor(private readonly database: InboxDatabase) {}

  /** Oldest first: the one that messages wait behind, those at a usage limit, and the latest. */
  list(): (FailedTurn & { failedAt: number })[] {
    return this.database.run("SELECT * FROM failures ORDER BY rowid").map((row) => ({
      id: String(row.id),
      error: String(row.error),
      prompt: row.prompt === null ? undefined : JSON.parse(String(row.prompt)),
      failedAt: Number(row.failed_at),
      goesOnAt: row.goes_on_at === null ? undefined : Number(row.goes_on_at),
    }));
  }

  /** Notes a failure, and keeps back every message that is queued now. */
  add({ id, error, prompt, number, goesOnAt }: FailedTurn): void {
    this.database.transaction(() => {
      this.supersede();
      // As JSON, a text may hold a NUL.
      const text = prompt === undefined ? null : JSON.stringify(prompt);
      const sql = "INSERT OR REPLACE INTO failures VALUES (?, ?, ?, ?, ?)";
      this.database.run(sql, id, error, text, Date.now(), goesOnAt ?? null);
      // All go on together, and none does by itself while any needs a decision.
      this.database.run(
        "UPDATE failures SET goes_on_at = iif((SELECT min(goes_on_at NOT NULL) FROM failures), ?, NULL)",
        goesOnAt ?? null,
      );
      this.database.run(
        "INSERT OR IGNORE INTO behind_failure SELECT seq FROM messages WHERE state = 'queued'",
      );
      if (number !== undefined) this.noteCutTurn(number);
    });
  }

  /** Keeps back the message `seq` too, if a usage limit is being waited out. */
  queueBehindLimit(seq: number): void {
    this.database.run(
      "INSERT INTO behind_failure SELECT ? FROM failures WHERE goes_on_at NOT NULL LIMIT 1",
      seq,
    );
  }

  /** A later turn has been run. Only a failure that messages wait behind still needs a decision. */
  supersede(): void {
    this.database.run(`DELETE FROM failures WHERE goes_on_at IS NULL AND (
      rowid > (SELECT min(rowid) FROM failures)
      OR NOT EXISTS (SELECT 1 FROM messages WHERE ${BEHIND_FAILURE}))`);
  }

  /** Gives up the failed turn `id`, and says whether it was one. What waits behind it stays. */
  drop(id: string): boolean {
    const sql = "UPDATE failures SET prompt = NULL WHERE id = ? AND prompt NOT NULL RETURNING id";
    return this.database.run(sql, id).length > 0;
  }

  /** Forgets the failures of which nothing is left to decide. */
  tidy(): void {
    this.database.run(`DELETE FROM failures WHERE prompt IS NULL
      AND id NOT IN (SELECT id FROM messages WHERE state = 'uncertain')
      AND NOT EXISTS (SELECT 1 FROM messages WHERE ${BEHIND_FAILURE})`);
  }

  /** Forgets one failure. If it is the first, what waited behind it may go. */
  forget(id: string): void {
    if (this.list()[0]?.id === id) this.database.run("DELETE FROM behind_failure");
    this.database.run("DELETE FROM failures WHERE id = ?", id);
  }

  /** Ends the wait at a usage limit, so that a person decides on what it held. */
  endWait(): void {
    this.database.run("UPDATE failures SET goes_on_at = NULL");
  }

  /** A person has decided: forgets every failure, and lets what waited go. */
  release(): void {
    this.database.run("DELETE FROM failures");
    this.database.run("DELETE FROM behind_failure");
  }

  /** Notes that the turn of this number, which a crash cut short, needs no second look. */
  noteCutTurn(number: number): void {
    this.database.run("INSERT OR REPLACE INTO cut_turn VALUES (1, ?)", number);
  }

  isNoted(cutTurn: number): boolean {
    return this.database.run("SELECT 1 FROM cut_turn WHERE number = ?", cutTurn).length > 0;
  }

  /** Starts afresh, for a new session. */
  reset(): void {
    this.release();
    this.database.run("DELETE FROM cut_turn");
  }
}
