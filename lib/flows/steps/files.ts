/** The checkpoints that a runner takes round its attempts, so that it knows what each worked on. */
import { createHash } from "node:crypto";
import { join, relative } from "node:path";
import { compareCheckpoints } from "../../checkpoints/compare.ts";
import { Recorder } from "../../checkpoints/recorder.ts";
import { checkoutOf } from "../../git/branch.ts";
import { Checkpoint } from "../../protocol/checkpoint.ts";
import { type Format, readStored, writeStored } from "../../store/stored.ts";
import { Bell, within } from "../../wait.ts";
import type { Files } from "../journal/entries.ts";
import type { StoredRun } from "../journal/stored_run.ts";

/** The checkpoint after one step serves as the one before the next, if that starts this soon. */
const FRESH_MS = 100;
/** The first of a fan-out's attempts to end waits this long for the others. */
const GATHER_MS = 50;
const MAX_PATHS_JOURNALED = 100;
const BEFORE: Format<Checkpoint> = { what: "checkpoint", version: 1, schema: Checkpoint };

/** One checkout. Attempts that begin or end together share a checkpoint. */
class Checkout {
  #underWay: Promise<unknown> = Promise.resolve();
  #next: Promise<Checkpoint> | undefined;
  #latest: { checkpoint: Checkpoint; at: number } | undefined;
  /** How many attempts have begun since the latest checkpoint, less those that want the next. */
  #atWork = 0;
  readonly #allEnded = new Bell();

  constructor(readonly recorder: Recorder) {}

  /** The files for an attempt that begins now. */
  async begin(): Promise<Checkpoint> {
    const latest = this.#latest;
    const isFresh = latest && performance.now() - latest.at < FRESH_MS;
    const checkpoint = isFresh ? latest.checkpoint : await this.take();
    this.#atWork++;
    return checkpoint;
  }

  /** A checkpoint that is begun after this call. */
  take(): Promise<Checkpoint> {
    if (this.#atWork > 0 && --this.#atWork === 0) this.#allEnded.ring();
    this.#next ??= this.#underWay.then(async () => {
      if (this.#atWork > 0) await within(GATHER_MS, this.#allEnded.wait());
      [this.#next, this.#atWork] = [undefined, 0];
      const checkpoint = await this.recorder.take();
      this.#latest = { checkpoint, at: performance.now() };
      return checkpoint;
    });
    return this.#underWay = this.#next;
  }
}

/** The checkouts that a run works in. */
export class RunFiles implements AsyncDisposable {
  readonly #checkouts = new Map<string, Checkout>();

  constructor(private readonly run: StoredRun) {}

  /** The files of the checkout that holds `cwd`, as they are now. Outside Git there are none. */
  async now(cwd: string): Promise<Checkpoint | undefined> {
    return await this.#checkoutOf(cwd)?.take();
  }

  /** The files as an attempt began. That is noted in its directory, for a runner that adopts it. */
  async before(
    { dir, adopted }: { dir: string; adopted: boolean },
    cwd: string,
  ): Promise<Checkpoint | undefined> {
    const note = join(dir, "before.json");
    if (adopted) return readStored(note, BEFORE);
    const checkpoint = await this.#checkoutOf(cwd)?.begin();
    if (checkpoint) writeStored(note, BEFORE, checkpoint);
    return checkpoint;
  }

  /** What became of the files from `before` until now. */
  async since(before: Checkpoint | undefined, inexact: boolean): Promise<Files | undefined> {
    const after = before?.top === undefined ? undefined : await this.now(before.top);
    return before && after &&
      { ...await filesBetween(this.run, before, after), inexact: inexact || undefined };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const { recorder } of this.#checkouts.values()) await recorder[Symbol.asyncDispose]();
  }

  #checkoutOf(cwd: string): Checkout | undefined {
    const top = checkoutOf(cwd);
    if (!top) return undefined;
    const place = { dataDir: this.run.dataDir, sessionDir: this.run.dir, top };
    if (!this.#checkouts.has(top)) this.#checkouts.set(top, new Checkout(new Recorder(place)));
    return this.#checkouts.get(top);
  }
}

/** What differs between two checkpoints. */
export interface Difference {
  paths: string[];
  patch: string;
}

/** What differs, apart from relaykit's own files. It is `undefined` if that cannot be told. */
export async function difference(
  run: StoredRun,
  before: Checkpoint,
  after: Checkpoint,
  { form = "none", only = [] }: { form?: "none" | "readable"; only?: string[] } = {},
): Promise<Difference | undefined> {
  if (!before.tree || !after.tree) return undefined;
  if (before.tree === after.tree) return { paths: [], patch: "" };
  const dataDir = relative(after.top ?? "/", run.dataDir);
  const paths = only.map((path) => `:(literal)${path}`);
  if (dataDir !== "" && !dataDir.startsWith("..")) paths.push(`:(exclude,literal)${dataDir}`);
  const owner = { dataDir: run.dataDir, sessionDir: run.dir };
  // The checkpoints of a run that has been pruned are gone.
  const found = await compareCheckpoints(owner, before, after, { form, paths })
    .catch(() => undefined);
  if (!found) return undefined;
  const named = found.files.flatMap(({ from, path }) => from === undefined ? [path] : [from, path]);
  return { paths: [...named, ...found.leftOut], patch: found.patch };
}

/** The two checkpoints of an attempt, with what it changed. */
export async function filesBetween(
  run: StoredRun,
  before: Checkpoint,
  after: Checkpoint,
): Promise<Files> {
  const { paths = [], patch = "" } = await difference(run, before, after, { form: "readable" }) ??
    {};
  if (paths.length === 0) return { before, after };
  // The patch names the contents on both sides, also of a binary file.
  const digest = createHash("sha256").update(JSON.stringify(paths)).update(patch).digest("hex");
  const changed = { count: paths.length, paths: paths.slice(0, MAX_PATHS_JOURNALED), digest };
  return { before, after, changed };
}
