/**
 * What a session keeps of one checkout from one checkpoint to the next: its index, and a note of the
 * latest. Both can be made again. They lie in a Git directory of their own, whose objects are the
 * store's, because there the index can be split: a change then rewrites only a small part of it.
 */
import * as z from "../deps/zod.ts";
import { exists } from "../files.ts";
import { join } from "../path.ts";
import { discard, type Format, readStored, writeStored } from "../store/stored.ts";
import { Position } from "./imports.ts";
import { Objects } from "./objects.ts";
import { copyIndex } from "./repository.ts";
import { CHECKPOINTS, keyFor, type Store } from "./store.ts";

const Latest = z.object({ tree: z.string(), position: Position });
export type Latest = z.infer<typeof Latest>;
const FORMAT: Format<Latest> = { what: "latest checkpoint", version: 1, schema: Latest };

const SPLIT = { "core.splitIndex": "true", "splitIndex.sharedIndexExpire": "now" };

export class SessionIndex extends Objects {
  readonly file: string = join(this.dir, "index");
  readonly #note = join(this.dir, "latest.json");

  static async of(sessionDir: string, top: string, store: Store): Promise<SessionIndex> {
    const dir = join(sessionDir, CHECKPOINTS, store.id, await keyFor(top));
    const env = { GIT_OBJECT_DIRECTORY: join(store.dir, "objects") };
    return new SessionIndex(dir, store.format, { env, settings: SPLIT });
  }

  /** Without the note, the index is not to be trusted. */
  readLatest(): Latest | undefined {
    try {
      return readStored(this.#note, FORMAT);
    } catch {
      return undefined;
    }
  }

  writeLatest(latest: Latest): void {
    writeStored(this.#note, FORMAT, latest);
  }

  /** Takes over from an earlier host, and gives the latest checkpoint if there is one. */
  async open(): Promise<Latest | undefined> {
    this.make();
    for (const stale of [".lock", ".tmp.lock"]) discard(this.file + stale);
    const latest = this.readLatest();
    // A host that was killed in a scan has left entries that no tree claims, and a sweep may take.
    const tree = latest && exists(this.file) && await this.writeTree(this.file).catch(() => "");
    if (!latest || tree !== latest.tree) discard(this.file);
    return latest;
  }

  /** Copies the index, as one file. It says whether it could, which a host at work may prevent. */
  async copyTo(path: string): Promise<boolean> {
    if (!await copyIndex(this.file, path)) return false;
    const whole = { settings: { "core.splitIndex": "false" } };
    return await this.withIndex(path).bytes(["update-index", "--no-split-index"], whole)
      .then(() => true, () => (discard(path), false));
  }
}
