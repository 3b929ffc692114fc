/** `inbox.db`: its schema, and opening it so that damage is never taken for an empty queue. */
import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import { Failure, messageOf } from "../failure.ts";
import { discard, refuseNewer } from "./stored.ts";

const VERSION = 1;

/**
 * A commit is the removal of the rollback journal, which only EXTRA syncs. On macOS a plain `fsync`
 * leaves data in the drive's cache; elsewhere `fullfsync` does nothing.
 */
const DURABLE = "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON;";

const SCHEMA = `
  CREATE TABLE messages (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    state TEXT NOT NULL,
    -- UTF-8, emptied once the message is delivered or dropped; the digest still knows a retry.
    body BLOB NOT NULL,
    digest TEXT NOT NULL,
    queued_at INTEGER NOT NULL
  );
  CREATE INDEX messages_by_state ON messages (state, seq);
  CREATE TABLE delivery (hold INTEGER NOT NULL, revision INTEGER NOT NULL, flushed INTEGER NOT NULL);
  INSERT INTO delivery VALUES (0, 0, 0);
  -- The drivers that lift the hold of this revision. A lease is held while its driver is connected.
  CREATE TABLE leases (client TEXT PRIMARY KEY, held INTEGER NOT NULL, revision INTEGER NOT NULL);
  PRAGMA user_version = ${VERSION};
`;

/** These are added to an inbox that an earlier release made, which changes nothing that it holds. */
const LATER_TABLES = `
  CREATE TABLE IF NOT EXISTS senders (
    seq INTEGER PRIMARY KEY, actor TEXT NOT NULL, transient INTEGER NOT NULL
  );
  CREATE TABLE IF NOT EXISTS failures (
    id TEXT NOT NULL UNIQUE, error TEXT NOT NULL, prompt TEXT, failed_at INTEGER NOT NULL,
    goes_on_at INTEGER
  );
  CREATE TABLE IF NOT EXISTS behind_failure (seq INTEGER PRIMARY KEY);
  -- The messages that are commands of the CLI's own.
  CREATE TABLE IF NOT EXISTS commands (seq INTEGER PRIMARY KEY);
  -- The last turn that a crash cut short, once it has been taken up or noted as a failure.
  CREATE TABLE IF NOT EXISTS cut_turn (one INTEGER PRIMARY KEY, number INTEGER NOT NULL);
`;

/** Whether there is an inbox at `path`. */
export function inboxExists(path: string): boolean {
  try {
    return Boolean(Deno.lstatSync(path));
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return false;
    throw error;
  }
}

/** Builds the database aside and links it into place, so `path` is never there but empty. */
function create(path: string): void {
  const draft = `${path}.${Deno.pid}.tmp`;
  try {
    Deno.writeFileSync(draft, new Uint8Array(), { mode: 0o600 });
    using database = new DatabaseSync(draft);
    database.exec(`${DURABLE} BEGIN; ${SCHEMA} ${LATER_TABLES} COMMIT;`);
    Deno.linkSync(draft, path);
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
  } finally {
    discard(draft);
  }
}

/** Opens the inbox at `path`, creating it if need be. A busy one is waited for up to `waitMs`. */
function openInboxDatabase(path: string, waitMs: number): DatabaseSync {
  if (!inboxExists(path)) create(path);
  const database = new DatabaseSync(path);
  try {
    database.exec(`PRAGMA busy_timeout = ${waitMs}; ${DURABLE}`);
    const version = Number(database.prepare("PRAGMA user_version").get()!.user_version);
    refuseNewer(`inbox ${path}`, version, VERSION);
    // SQLite reads a missing part of its last page as zeros.
    const pageSize = Number(database.prepare("PRAGMA page_size").get()!.page_size);
    if (version === 0 || Deno.statSync(path).size % pageSize) throw new Error("it is malformed");
    const hasAll = database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'commands'").get();
    if (!hasAll) database.exec(`BEGIN IMMEDIATE; ${LATER_TABLES} COMMIT;`);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

/** An open inbox, whose errors are put in words for the user. */
export class InboxDatabase implements Disposable {
  readonly #database: DatabaseSync;

  constructor(private readonly path: string, waitMs: number) {
    this.#database = this.#explained(() => openInboxDatabase(path, waitMs));
  }

  run(sql: string, ...values: SQLInputValue[]): Record<string, unknown>[] {
    return this.#explained(() => this.#database.prepare(sql).all(...values));
  }

  transaction<T>(work: () => T): T {
    if (this.#database.isTransaction) return work();
    this.run("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.run("COMMIT");
      return result;
    } finally {
      if (this.#database.isTransaction) this.run("ROLLBACK");
    }
  }

  [Symbol.dispose](): void {
    this.#database.close();
  }

  #explained<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      if (error instanceof Failure) throw error;
      const cause = messageOf(error);
      throw new Failure(
        /malformed|not a database/.test(cause)
          ? `the inbox ${this.path} is damaged; restore it, or remove it to start an empty one`
          : `cannot use the inbox ${this.path}: ${cause}`,
        "failed",
        cause.includes("database is locked") ? "inbox-busy" : undefined,
      );
    }
  }
}
