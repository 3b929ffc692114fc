/** A run's append-only journal: one SQLite file. Only the holder of the run's lock writes it. */
import { existsSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { DatabaseSync, type StatementSync } from "node:sqlite";
import { pathToFileURL } from "node:url";
import { Failure, messageOf } from "../../failure.ts";
import { type Draft, Entry, type EntryOf } from "./entries.ts";
import { parseExactJson } from "../file/exact_json.ts";
import { Refusal } from "../file/fault.ts";
import { EMPTY_SEAL, extendSeal, readSeal, type Seal, writeSeal } from "./journal_seal.ts";

/** Each version has the same table as the first, and more kinds of entries or more fields. */
const VERSION = 3;
/** A reader can meet the writer's brief lock as it opens or closes the file. */
const BUSY_TIMEOUT_MS = 5_000;
/**
 * The size of a write-ahead log whose writer was killed just after its header. It holds nothing,
 * and SQLite, if it may not write the log's index, fails on it with "locking protocol".
 */
const EMPTY_LOG_BYTES = 32;
/** SQLite's codes READONLY and CANTOPEN, which a side file gives that is half made or just gone. */
const SIDE_FILE_ERRORS = [8, 14];
const WAY_OUT = "restore the run's directory, or start a new run";

const SCHEMA = `
  CREATE TABLE entries (
    seq INTEGER PRIMARY KEY,
    entry_type TEXT NOT NULL,
    step_id TEXT,
    attempt INTEGER,
    at_ms INTEGER NOT NULL,
    payload TEXT NOT NULL
  ) STRICT;
  CREATE TRIGGER no_update BEFORE UPDATE ON entries
    BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
  CREATE TRIGGER no_delete BEFORE DELETE ON entries
    BEGIN SELECT RAISE(ABORT, 'the journal is append-only'); END;
  PRAGMA user_version = ${VERSION};
`;

/** An open journal. */
export class Journal implements Disposable {
  readonly #path: string;
  readonly #database: DatabaseSync;
  /** What the seal said before the journal was opened, or what this writer has sealed since. */
  #seal: Seal;
  #insert?: StatementSync;

  private constructor(path: string, database: DatabaseSync, seal: Seal) {
    this.#path = path;
    this.#database = database;
    this.#seal = seal;
  }

  /** Makes a journal that appears at `path` with its first entry, or not at all. */
  static create(path: string, first: Draft<EntryOf<"run.spawned">>): void {
    const draft = `${path}.${crypto.randomUUID()}`;
    Deno.writeFileSync(draft, new Uint8Array(), { mode: 0o600 });
    {
      using journal = new Journal(path, new DatabaseSync(draft), EMPTY_SEAL);
      journal.#database.exec(`BEGIN; ${SCHEMA}`);
      journal.append(first);
      journal.#database.exec("COMMIT; PRAGMA journal_mode = WAL");
    }
    Deno.renameSync(draft, path);
    using directory = Deno.openSync(dirname(path));
    directory.syncSync();
  }

  /** Opens a journal to append to it. */
  static forWriting(path: string): Journal {
    // Checked by a reader, because a writer would discard a damaged log as it closed.
    let seal = EMPTY_SEAL;
    {
      using reader = Journal.forReading(path);
      for (const [, sealSoFar] of reader.#rows()) seal = sealSoFar;
    }
    const journal = Journal.#open(path, seal, () => connect(path));
    journal.#database.exec("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON");
    if (versionOf(journal.#database) < VERSION) {
      journal.#database.exec(`PRAGMA user_version = ${VERSION}`);
    }
    return journal;
  }

  /**
   * Opens a journal, whether its writer is alive, gone or killed. It leaves no trace on disk, but
   * for SQLite's side files if a writer leaves meanwhile.
   */
  static forReading(path: string): Journal {
    const seal = readSeal(path); // Read first, so that a live writer cannot put it ahead.
    // Opened plainly, even to read, SQLite would create its side files or rewrite their index.
    const logBytes = statSync(`${path}-wal`, { throwIfNoEntry: false })?.size;
    const logged = logBytes !== undefined && logBytes !== EMPTY_LOG_BYTES;
    const query = !logged ? "?immutable=1" : existsSync(`${path}-shm`) ? "?readonly_shm=1" : "";
    return Journal.#open(path, seal, () => {
      try {
        return connect(pathToFileURL(path).href + query, { readOnly: true });
      } catch (error) {
        if (!SIDE_FILE_ERRORS.includes(Object(error).errcode & 0xff)) throw error;
        // A writer has come or gone since the side files were looked at.
        return connect(path, { readOnly: true });
      }
    });
  }

  static #open(path: string, seal: Seal, open: () => DatabaseSync): Journal {
    try {
      return new Journal(path, open(), seal);
    } catch (error) {
      throw unreadable(path, error);
    }
  }

  /** Commits an entry to disk, and returns it as it will be read back. */
  append(draft: Draft): Entry {
    const { entry_type, step_id, attempt } = draft;
    const at_ms = Date.now();
    const payload = JSON.stringify(draft.payload);
    try {
      this.#insert ??= this.#database.prepare("INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?)");
      const { lastInsertRowid } = this.#insert.run(entry_type, step_id, attempt, at_ms, payload);
      const row = { ...draft, seq: Number(lastInsertRowid), at_ms, payload };
      this.#seal = extendSeal(this.#seal, row);
      writeSeal(this.#path, this.#seal);
      return parseRow(row);
    } catch (error) {
      throw new Failure(`cannot write ${this.#path}: ${messageOf(error)}; fix that, then resume`);
    }
  }

  /** Every entry in order, one in memory at a time. */
  *entries(): Generator<Entry> {
    for (const [row] of this.#rows()) {
      try {
        yield parseRow(row);
      } catch (error) {
        throw unreadable(this.#path, error);
      }
    }
  }

  /** Every row with the seal up to it. Throws if one is lost: its step would be run again. */
  *#rows(): Generator<[Record<string, unknown>, Seal]> {
    const expected = this.#seal;
    let seal = EMPTY_SEAL;
    try {
      for (const row of this.#database.prepare("SELECT * FROM entries ORDER BY seq").iterate()) {
        seal = extendSeal(seal, row);
        if (row.seq !== seal.count) throw new Error(`entry ${seal.count} is missing`);
        if (seal.count === expected.count && seal.checksum !== expected.checksum) {
          throw new Error(`one of its first ${seal.count} entries is damaged; ${WAY_OUT}`);
        }
        yield [row, seal];
      }
      if (seal.count < expected.count) {
        throw new Error(`it has only ${seal.count} of its ${expected.count} entries; ${WAY_OUT}`);
      }
    } catch (error) {
      throw unreadable(this.#path, error);
    }
  }

  /** The entry numbered `seq`, which must exist. */
  entry(seq: number): Entry {
    return parseRow(this.#database.prepare("SELECT * FROM entries WHERE seq = ?").get(seq) ?? {});
  }

  /** Closes the file. */
  [Symbol.dispose](): void {
    this.#database.close();
  }
}

/** Opens the database at `location`, if it is a journal that this release can read. */
function connect(location: string, options: { readOnly?: boolean } = {}): DatabaseSync {
  const database = new DatabaseSync(location, options);
  try {
    database.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    // A reader keeps to one transaction, since the start of each can meet a half-made side file.
    if (options.readOnly) database.exec("BEGIN");
    const version = versionOf(database);
    if (version > VERSION) throw new Error(`its format is ${version}; upgrade relaykit`);
    if (version < 1) throw new Error("it is not a relaykit journal");
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

function versionOf(database: DatabaseSync): number {
  return Number(database.prepare("PRAGMA user_version").get()?.user_version);
}

function parseRow(row: Record<string, unknown>): Entry {
  try {
    return Entry.parse({ ...row, payload: parseExactJson(String(row.payload)) });
  } catch {
    throw new Error(`entry ${row.seq} is damaged`);
  }
}

function unreadable(path: string, cause: unknown): Refusal {
  return new Refusal("unreadable_journal", `cannot read ${path}: ${messageOf(cause)}`);
}
