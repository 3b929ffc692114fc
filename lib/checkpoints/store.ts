/**
 * The objects of every checkpoint of one repository, in `checkpoints/ID` of the data directory. All
 * sessions in that repository share it, so a file is copied once. It has no refs: each session lists
 * the trees that it needs in its own directory, and `sweep.ts` frees the rest.
 */
import { encode } from "../bytes.ts";
import { join } from "../path.ts";
import { makePrivateDir } from "../store/layout.ts";
import { Objects } from "./objects.ts";
import { type Git, joinLines } from "./plumbing.ts";
import type { Repository } from "./repository.ts";

/** The most that one repository's checkpoints take. Past it, changed files are only named. */
export const MAX_STORE_BYTES = 2 * 2 ** 30;
/** A loose object is a whole copy of a file, and a pack holds only what differs between versions. */
const MAX_LOOSE_BYTES = 8 << 20;
const MAX_PACKS = 30;

/** Where a data directory keeps its stores, and a session's directory its claims on them. */
export const CHECKPOINTS = "checkpoints";
/** In a session's `checkpoints/ID`: the trees that it needs, one to a line. */
export const TREES_FILE = "trees";

/** A short name that is always the same for `text`. */
export async function keyFor(text: string): Promise<string> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", encode(text)), 0, 8).toHex();
}

export function storeDir(dataDir: string, id: string): string {
  return join(dataDir, CHECKPOINTS, id);
}

export function formatOf(objectId: string): string {
  return objectId.length === 64 ? "sha256" : "sha1";
}

export class Store extends Objects {
  constructor(dataDir: string, readonly id: string, format: string) {
    super(storeDir(dataDir, id), format);
  }

  /** The store of `repository`, which need not have been made yet. */
  static async of(dataDir: string, { commonDir, format }: Repository): Promise<Store> {
    return new Store(dataDir, await keyFor(`${format} ${commonDir}`), format);
  }

  /** Whoever adds objects holds this until it has claimed them. A sweep holds it alone. */
  async lock(alone = false): Promise<Disposable> {
    const directory = Deno.openSync(this.dir);
    if (!directory.tryLockSync(alone)) await directory.lock(alone);
    return directory;
  }

  /** Keeps `trees` for as long as the session's directory is there. */
  claim(sessionDir: string, trees: readonly string[]): void {
    const dir = join(sessionDir, CHECKPOINTS, this.id);
    makePrivateDir(dir);
    // The leading line break closes a line that a crash tore.
    const lines = trees.map((tree) => `\n${tree}`).join("");
    Deno.writeTextFileSync(join(dir, TREES_FILE), lines, { append: true, mode: 0o600 });
  }

  /** Copies objects from a repository, still compressed. All of them must be there. */
  async copyFrom({ git }: { git: Git }, ids: readonly string[]): Promise<void> {
    if (ids.length === 0) return;
    const pack = await git.bytes(["pack-objects", "--quiet", "--stdout", "--window=0"], {
      input: joinLines(ids),
    });
    const take = ids.length > 100 ? ["index-pack", "--stdin"] : ["unpack-objects", "-q"];
    await this.git.bytes(take, { input: pack });
  }

  async measure(): Promise<{ bytes: number; isUntidy: boolean }> {
    const lines = await this.git.lines(["count-objects", "-v"]);
    const counts = Object.fromEntries(lines.map((line) => line.split(": ")));
    const [loose, packed] = [counts.size * 1024, counts["size-pack"] * 1024];
    return { bytes: loose + packed, isUntidy: loose > MAX_LOOSE_BYTES || counts.packs > MAX_PACKS };
  }

  /** Packs what is loose, unless another process is doing so. Checkpoints go on meanwhile. */
  async tidy(signal: AbortSignal): Promise<void> {
    using _inUse = await this.lock();
    using objects = Deno.openSync(join(this.dir, "objects"));
    if (!objects.tryLockSync(true)) return;
    // This form never walks a tree, so it does not miss the objects that are only borrowed.
    await this.git.bytes(["repack", "-d", "-q", "-n", "--geometric=2"], { signal });
  }
}
