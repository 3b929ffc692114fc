/**
 * `cache/turns.db`: a brief of every turn of every session, and its words, for `recap` and `search`.
 * It is made from the logs and brought up to date at each use, so it can be deleted at any time.
 */
import { DatabaseSync, type SQLInputValue } from "node:sqlite";
import { exists, statIfThere } from "../files.ts";
import { messageOf } from "../failure.ts";
import { join } from "../path.ts";
import { cacheDir, makePrivateDir, subdirectories } from "../store/layout.ts";
import { LogFiles, logPath } from "../store/log_files.ts";
import { discard } from "../store/stored.ts";
import { eventsAfter, headerOf } from "../store/turn_log.ts";
import { TurnFold } from "../turns/fold.ts";
import type { TurnRecord } from "../turns/record.ts";
import { briefOf, comparable, wordsOf } from "./brief.ts";

/** An index of any other version is made anew. */
const VERSION = 1;
/** Another process may be indexing a long log. */
const BUSY_MS = 60_000;

const SCHEMA = `
  -- A log, as it was when it was read. Its turns up to the seq "settled" can no longer change.
  CREATE TABLE IF NOT EXISTS logs (
    name TEXT PRIMARY KEY, agent TEXT, inode INTEGER, born REAL, size INTEGER, settled INTEGER,
    count INTEGER, start INTEGER
  );
  CREATE TABLE IF NOT EXISTS turns (
    id INTEGER PRIMARY KEY, name TEXT REFERENCES logs ON DELETE CASCADE, seq INTEGER, at REAL,
    brief TEXT
  );
  CREATE INDEX IF NOT EXISTS turns_by_log ON turns (name, seq);
  CREATE INDEX IF NOT EXISTS turns_by_time ON turns (at);
  -- These are apart, so that a search reads only what it compares.
  CREATE TABLE IF NOT EXISTS words (id INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE, text);
  CREATE TABLE IF NOT EXISTS comparable_words (
    id INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE, text
  );
  PRAGMA user_version = ${VERSION};
`;

type Row = Record<string, SQLInputValue>;

function indexPath(dataDir: string): string {
  return join(cacheDir(dataDir), "turns.db");
}

/** The directory of every session, closed session and flow step, by its name. */
function sessionDirs(dataDir: string): Map<string, string> {
  const under = (parent: string, prefix = ""): [string, string][] =>
    subdirectories(parent).map((name) => [prefix + name, `${parent}/${name}`]);
  return new Map([
    ...under(join(dataDir, "closed")),
    ...under(join(dataDir, "sessions")),
    ...under(join(dataDir, "runs")).flatMap(([run, dir]) => under(`${dir}/steps`, `${run}/`)),
  ]);
}

function openDatabase(path: string): DatabaseSync {
  if (path !== ":memory:") Deno.openSync(path, { append: true, create: true, mode: 0o600 }).close();
  const database = new DatabaseSync(path);
  try {
    // What is deleted is overwritten, so that nothing of a pruned session stays in the file.
    database.exec(`PRAGMA busy_timeout = ${BUSY_MS}; PRAGMA secure_delete = ON;
      PRAGMA foreign_keys = ON; PRAGMA mmap_size = ${2 ** 30}`);
    const version = database.prepare("PRAGMA user_version").get()!.user_version;
    if (version === 0) database.exec(`BEGIN IMMEDIATE; ${SCHEMA} COMMIT`);
    else if (version !== VERSION) throw new Error("it is of another version");
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

/** Gives `read` the index, up to date. `warn` hears of each log that cannot be read. */
export async function withIndex<Result>(
  dataDir: string,
  warn: (message: string) => void,
  read: (index: TurnIndex) => Result,
): Promise<Result> {
  const attempt = async (path: string): Promise<Result> => {
    if (path !== ":memory:") makePrivateDir(cacheDir(dataDir));
    using index = new TurnIndex(path);
    await index.update(dataDir, warn);
    return read(index);
  };
  // A damaged index is thrown away. On a full or read-only disk, the logs are still there to read.
  return await attempt(indexPath(dataDir)).catch(() => {
    discard(indexPath(dataDir));
    return attempt(":memory:");
  });
}

/** Takes the sessions that are gone out of the index, if there is one. */
export function forgetRemoved(dataDir: string): void {
  const path = indexPath(dataDir);
  if (!exists(path)) return;
  try {
    using index = new TurnIndex(path);
    index.keepOnly(sessionDirs(dataDir));
  } catch {
    discard(path);
  }
}

export class TurnIndex implements Disposable {
  readonly #database: DatabaseSync;

  constructor(path: string) {
    this.#database = openDatabase(path);
  }

  run(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#database.prepare(sql).all(...values) as Row[];
  }

  /** Forgets every log but those that `names` has, and gives what is known of the rest. */
  keepOnly(names: ReadonlyMap<string, unknown>): Map<SQLInputValue, Row> {
    const logs = new Map(this.run("SELECT * FROM logs").map((log) => [log.name, log]));
    const gone = JSON.stringify([...logs.keys()].filter((name) => !names.has(String(name))));
    if (gone !== "[]") {
      this.run("DELETE FROM logs WHERE name IN (SELECT value FROM json_each(?))", gone);
    }
    return logs;
  }

  async update(dataDir: string, warn: (message: string) => void): Promise<void> {
    const dirs = sessionDirs(dataDir);
    const logs = this.keepOnly(dirs);
    for (const [name, dir] of dirs) {
      const file = statIfThere(logPath(dir));
      if (!file) continue;
      const [inode, born] = [file.ino ?? 0, file.birthtime?.getTime() ?? 0];
      const known = logs.get(name);
      const isSameFile = known?.inode === inode && known.born === born;
      if (isSameFile && known.size === file.size) continue;
      const hasGrown = isSameFile && Number(known.size) < file.size;
      let news;
      try {
        news = await readNews(dir, hasGrown ? Number(known.settled) : 0, Number(known?.count));
      } catch (error) {
        warn(`"${name}" is left out: ${messageOf(error)}`);
        continue;
      }
      this.#store({ name, inode, born, size: file.size }, news);
    }
  }

  [Symbol.dispose](): void {
    this.#database.close();
  }

  #store({ name, inode, born, size }: Row, news: News): void {
    const { after, agent, settled, count, start, turns } = news;
    const database = this.#database;
    database.exec("BEGIN IMMEDIATE");
    this.run("DELETE FROM turns WHERE name = ? AND seq > ?", name, after);
    this.run(
      `INSERT INTO logs VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE
       SET (agent, inode, born, size, settled, count, start) = (?2, ?3, ?4, ?5, ?6, ?7, ?8)`,
      ...[name, agent, inode, born, size, settled, count, start],
    );
    const addTurn = database.prepare("INSERT INTO turns VALUES (NULL, ?, ?, ?, ?)");
    const addWords = database.prepare("INSERT INTO words VALUES (?, ?)");
    const addComparable = database.prepare("INSERT INTO comparable_words VALUES (?, ?)");
    for (const { seq, at, brief, words } of turns) {
      const { lastInsertRowid: id } = addTurn.run(name, seq, at, brief);
      addWords.run(id, words);
      addComparable.run(id, comparable(words));
    }
    database.exec("COMMIT");
  }
}

/** What a log holds `after` a seq. The next reading starts after `settled`, and `count` turns. */
interface News {
  readonly after: number;
  readonly agent: string;
  readonly settled: number;
  readonly count: number;
  /** Where the present conversation starts. */
  readonly start: number;
  readonly turns: { seq: number; at: number; brief: string; words: string }[];
}

async function readNews(dir: string, after: number, count: number): Promise<News> {
  using files = new LogFiles(dir);
  const header = headerOf(files);
  const { start } = files.present;
  const conversationEnds = files.past.map(({ end }) => end).filter((end) => end > after);
  const records: TurnRecord[] = [];
  let fold = new TurnFold({ directory: header?.cwd, count: after > start ? count : 0 });
  for (const event of eventsAfter(dir, after)) {
    // Each conversation numbers its own turns.
    for (; event.seq > conversationEnds[0]; conversationEnds.shift()) {
      fold = new TurnFold({ directory: header?.cwd });
    }
    const { turn } = fold.add(event);
    if (event.type === "prompt") records.push(turn!);
  }
  // A turn's last checkpoint and tokens are logged, at the latest, during the turn after it.
  const unsettled = records.filter(({ seq }) => seq > start)
    .find((turn, index, all) => !turn.result || index >= all.length - 2);
  const turns = [];
  for (const turn of records) {
    const brief = JSON.stringify(await briefOf(turn));
    turns.push({ seq: turn.seq, at: turn.endedAt ?? turn.at, brief, words: wordsOf(turn) });
  }
  return {
    after,
    agent: header?.agent.profile ?? "pattern",
    settled: unsettled ? unsettled.seq - 1 : start,
    count: unsettled ? unsettled.number - 1 : 0,
    start,
    turns,
  };
}
