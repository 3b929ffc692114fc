/**
 * Takes one session's checkpoints of one checkout. Every tree, and every file that differs from the
 * user's index, is copied into the store. Other files are borrowed from the repository until they
 * change, and are copied then, so a diff needs nothing but the store.
 */
import { messageOf } from "../failure.ts";
import { exists } from "../files.ts";
import { join } from "../path.ts";
import type { Checkpoint } from "../protocol/checkpoint.ts";
import { discard } from "../store/stored.ts";
import { changesBetween, contentsOf, entriesOf } from "./changes.ts";
import { treeAsCheckedOut } from "./checked_out.ts";
import { Head } from "./head.ts";
import { findImports } from "./imports.ts";
import { MAX_FILE_BYTES } from "./left_out.ts";
import { type Entry, sizesOf } from "./objects.ts";
import { movesSince, reflogLength } from "./reflog.ts";
import { openRepository, type Repository } from "./repository.ts";
import { Scanner } from "./scanner.ts";
import { type Borrowed, seedIndex } from "./seed.ts";
import { type Latest, SessionIndex } from "./session_index.ts";
import { MAX_STORE_BYTES, Store } from "./store.ts";

/** The most that one checkpoint copies, which takes some seconds. */
export const MAX_CHECKPOINT_BYTES = 512 << 20;
/**
 * So much of the tracked files is copied at the start, smallest first. That is all the source of
 * most projects, which then survives a turn that both edits it and destroys its commit.
 */
const COPIED_AT_ONCE_BYTES = 16 << 20;
/** At the start, larger files go straight into a pack, where no later packing compares them. */
const FIRST_SCAN = { "core.bigFileThreshold": "256k" };

/** Whose checkpoints, and of what. */
export interface Place {
  readonly dataDir: string;
  /** A session's directory, or a flow run's. The checkpoints are kept for as long as it is. */
  readonly sessionDir: string;
  /** The top directory of the checkout. */
  readonly top: string;
}

interface Opened {
  readonly repository: Repository;
  readonly store: Store;
  readonly index: SessionIndex;
  readonly head: Head;
  scanner?: Scanner;
}

/** A place may have only one at a time, which is in the process that has its directory's lock. */
export class Recorder implements AsyncDisposable {
  readonly #closing = new AbortController();
  #opened: Opened | undefined;
  #last: Latest | undefined;
  #taking: Promise<Checkpoint> = Promise.resolve({});
  #storeBytes = 0;
  #upkeep: Promise<void> | undefined;

  constructor(readonly place: Place, private readonly maxStoreBytes: number = MAX_STORE_BYTES) {}

  /** The files as they are now. It never throws: a checkpoint that failed has an `error`. */
  take(): Promise<Checkpoint> {
    return this.#taking = this.#taking.then(() => this.#tryToTake());
  }

  /** For a new worktree whose files are `now`: the files that it was made with, if that is known. */
  async asCreated(now: Checkpoint): Promise<Checkpoint | undefined> {
    if (!this.#opened || !now.tree) return undefined;
    const { repository, store } = this.#opened;
    const [first] = await movesSince(repository, 0);
    if (!first) return undefined;
    using _inUse = await store.lock();
    const changes = await changesBetween(
      store.git.with({ GIT_ALTERNATE_OBJECT_DIRECTORIES: quotedObjects(repository) }),
      first.to,
      now.tree,
    );
    const committed = changes.map(({ path, before }) => [path, before] as const);
    const files = await entriesOf(store.git, await treeAsCheckedOut(repository, store, committed));
    const edits = changes.flatMap(({ path, before }): [string, Entry | undefined][] =>
      !before || files.has(path) ? [[path, files.get(path)]] : []
    );
    const tree = await store.treeOf(edits, now.tree);
    store.claim(this.place.sessionDir, [tree]);
    await this.#ownChanges(this.#opened, tree, now.tree);
    return { ...now, tree, head: first.to, imports: undefined };
  }

  /** Resolves once the store is as tidy as the checkpoints so far call for. */
  async settled(): Promise<void> {
    await this.#upkeep;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closing.abort();
    await this.#upkeep;
  }

  async #tryToTake(): Promise<Checkpoint> {
    for (let tries = 1;; tries++) {
      try {
        return await this.#take(this.#opened ??= await this.#open());
      } catch (error) {
        // Whatever is wrong with the index, the next try starts without it.
        if (this.#opened) discard(this.#opened.index.file);
        this.#opened = undefined;
        if (tries === 2) return { top: this.place.top, error: messageOf(error) };
      }
    }
  }

  async #open(): Promise<Opened> {
    const repository = await openRepository(this.place.top, this.place.dataDir);
    const store = await Store.of(this.place.dataDir, repository);
    const index = await SessionIndex.of(this.place.sessionDir, this.place.top, store);
    // Making the directories below must not bring back a session that has been removed.
    Deno.statSync(this.place.sessionDir);
    if (!exists(store.dir)) discard(index.file);
    store.make();
    this.#last = await index.open();
    this.#storeBytes = (await store.measure()).bytes;
    return { repository, store, index, head: new Head(repository) };
  }

  async #take(opened: Opened): Promise<Checkpoint> {
    const { repository, store, index } = opened;
    using _inUse = await store.lock();
    const isFirst = !exists(index.file);
    const borrowed = isFirst ? await seedIndex(repository, index, index.file, MAX_FILE_BYTES) : [];
    if (isFirst || !opened.scanner) opened.scanner = new Scanner(repository, index, index.file);
    // Another session's sweep may have made room.
    if (this.#room < MAX_FILE_BYTES) this.#storeBytes = (await store.measure()).bytes;
    const moment = { at: Date.now(), reflogLength: reflogLength(repository) };
    const [tree, head] = await Promise.all([
      opened.scanner.scan({ room: this.#room, settings: isFirst ? FIRST_SCAN : {} }),
      opened.head.read(),
    ]);
    const last = this.#last;
    const [{ imports, ...history }] = await Promise.all([
      findImports(repository, store, last?.position, head),
      last && this.#ownChanges(opened, last.tree, tree),
      this.#own(opened, smallestOf(borrowed, Math.min(COPIED_AT_ONCE_BYTES, this.#room))),
    ]);
    this.#last = { tree, position: { head, ...moment, ...history } };
    if (tree !== last?.tree || head !== last.position.head) {
      store.claim(this.place.sessionDir, [tree, ...imports.flatMap(({ from, to }) => [from, to])]);
      index.writeLatest(this.#last);
      this.#upkeep ??= this.#keepUp(store).finally(() => this.#upkeep = undefined);
    }
    const { top } = this.place;
    return { tree, top, head, store: store.id, ...imports.length > 0 && { imports } };
  }

  get #room(): number {
    return Math.min(MAX_CHECKPOINT_BYTES, this.maxStoreBytes - this.#storeBytes);
  }

  async #ownChanges(opened: Opened, before: string, after: string): Promise<void> {
    // A sweep or a crash may have taken the earlier tree, which must not spoil this checkpoint.
    const changes = await changesBetween(opened.store.git, before, after).catch(() => []);
    await this.#own(opened, contentsOf(changes));
  }

  /** Copies those of these objects that are only borrowed, as far as they are still to be had. */
  async #own({ repository, store }: Opened, ids: readonly string[]): Promise<void> {
    const missing = await store.missing(ids);
    const sizes = await sizesOf(repository.git, missing);
    const found = missing.map((id, at) => ({ id, size: sizes[at] ?? Infinity }));
    await store.copyFrom(repository, smallestOf(found, this.#room));
  }

  async #keepUp(store: Store): Promise<void> {
    try {
      const { bytes, isUntidy } = await store.measure();
      this.#storeBytes = bytes;
      if (isUntidy && !this.#closing.signal.aborted) await store.tidy(this.#closing.signal);
    } catch {
      // Nothing is lost, and the next change tries again.
    }
  }
}

/** The ids of as many objects as fit into `bytes`. */
function smallestOf(objects: readonly Borrowed[], bytes: number): string[] {
  const fitting = objects.toSorted((a, b) => a.size - b.size)
    .filter(({ size }) => (bytes -= size) >= 0);
  return [...new Set(fitting.map(({ id }) => id))];
}

/** In the variable that lists other object directories, an unquoted colon would part two paths. */
function quotedObjects({ commonDir }: Repository): string {
  return JSON.stringify(join(commonDir, "objects"));
}
