/**
 * Keeps an index of relaykit's own equal to a checkout's files. The user's repository says which
 * paths count: those that it tracks, and those that it does not ignore. Their bytes are read with
 * none of its settings.
 */
import { Failure } from "../failure.ts";
import { exists } from "../files.ts";
import { dirname, join } from "../path.ts";
import { yieldToEventLoop } from "../wait.ts";
import {
  fingerprintOfFile,
  fingerprintOfRepository,
  MARKER_MODE,
  markerId,
  MAX_FILE_BYTES,
  type Reason,
  reasonOf,
} from "./left_out.ts";
import { compareListings } from "./listing.ts";
import { joinRecords } from "./names.ts";
import type { Entry, Objects } from "./objects.ts";
import type { Git } from "./plumbing.ts";
import type { Repository } from "./repository.ts";

/** What a small file takes on disk, until it is packed. */
const BLOCK_BYTES = 4096;
/** Looking at this many files keeps a host from its terminal for a few milliseconds. */
const LOOKS_AT_A_TIME = 500;
/** More than this is a directory that should have been ignored, and would take minutes. */
const MAX_LOOKS = 200_000;
/** Each repository inside the checkout takes a run of `git status`. */
const REPOSITORIES_AT_A_TIME = 8;
/** Past this many files that cannot be read, the fault is taken to be the disk's. */
const MAX_UNREADABLE = 100;

const LIST = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate"];
const LIST_CHANGED = ["diff-files", "-z", "--name-only", "--ignore-submodules=all"];

export interface ScanOptions {
  /** How many bytes it may copy. The smallest files come first, and the rest get markers. */
  readonly room?: number;
  readonly settings?: Readonly<Record<string, string>>;
}

/** What one scan has to do to the index. */
interface Plan {
  /** Markers and removals. */
  readonly entries: Map<string, Entry | undefined>;
  readonly toRead: { path: string; info?: Deno.FileInfo }[];
}

/** After a scan has failed, use a new scanner. */
export class Scanner {
  readonly #git: Git;
  #listing: Uint8Array | undefined;
  #tree: string | undefined;
  /** The listed paths whose changes the index would not show, each with its marker if it has one. */
  readonly #watched = new Map<string, string | undefined>();

  constructor(
    private readonly repository: Repository,
    private readonly objects: Objects,
    private readonly index: string,
  ) {
    this.#git = objects.withIndex(index, repository.top);
  }

  /** Brings the index up to date, and gives its tree. */
  async scan(options: ScanOptions = {}): Promise<string> {
    const [{ listing, closed }, changed, earlier] = await Promise.all([
      this.#list(),
      this.#git.records(LIST_CHANGED, { env: { LC_ALL: "C" } }),
      this.#listing ?? this.#readIndex(),
    ]);
    const { added, dropped } = compareListings(earlier, listing);
    this.#listing = listing;
    const paths = new Set([...dropped, ...changed, ...added, ...closed, ...this.#watched.keys()]);
    if (paths.size > MAX_LOOKS) {
      throw new Failure(`over ${MAX_LOOKS} files are new or changed; add some to .gitignore`);
    }
    const plan = await this.#plan(paths, dropped);
    const toRead = this.#fit(plan, options.room ?? Infinity);
    if (plan.entries.size > 0 || toRead.length > 0) this.#tree = undefined;
    await this.objects.setEntries(this.index, plan.entries);
    const unreadable: Plan = { entries: new Map(), toRead: [] };
    await this.#read(toRead, unreadable, options);
    await this.objects.setEntries(this.index, unreadable.entries);
    return this.#tree ??= await this.objects.writeTree(this.index);
  }

  /** What lies in a directory that cannot be opened is stood for by one path, `DIRECTORY/*`. */
  async #list(): Promise<{ listing: Uint8Array; closed: string[] }> {
    let warnings = "";
    const listing = await this.repository.git.bytes([...LIST, ...this.repository.hiding], {
      env: { LC_ALL: "C" },
      onWarnings: (text) => warnings = text,
    });
    const closed = warnings.matchAll(/^warning: could not open directory '(.+\/)':/gm);
    return { listing, closed: Array.from(closed, ([, directory]) => `${directory}*`) };
  }

  /** Takes over an index, and gives its paths as a listing. */
  async #readIndex(): Promise<Uint8Array> {
    const paths = (await this.#git.records(["ls-files", "-z", "--stage"])).flatMap((record) => {
      const path = record.slice(record.indexOf("\t") + 1);
      if (!record.startsWith(MARKER_MODE)) return [path];
      const id = record.split(" ")[1];
      if (reasonOf(id) === "ignored") return [];
      this.#watched.set(path, id);
      return [path];
    });
    return joinRecords(paths);
  }

  async #plan(paths: ReadonlySet<string>, dropped: ReadonlySet<string>): Promise<Plan> {
    const plan: Plan = { entries: new Map(), toRead: [] };
    const look = looker(this.repository.top);
    const nested: string[] = [];
    let looks = 0;
    for (const path of paths) {
      if (++looks % LOOKS_AT_A_TIME === 0) await yieldToEventLoop();
      const info = look(path);
      const isFile = typeof info === "object" && (info.isFile || info.isSymlink);
      if (dropped.has(path)) {
        this.#watched.delete(path);
        const reason = isFile ? "ignored" : info === "unreadable" ? info : undefined;
        plan.entries.set(path, reason && this.#marker(reason));
      } else if (info === "unnameable") {
        this.#watched.set(path, undefined);
        plan.toRead.push({ path });
      } else if (info === "unreadable") this.#watch(plan, path, this.#marker(info));
      else if (isFile) this.#planFile(plan, path, info);
      else if (info?.isDirectory && exists(join(this.repository.top, path, ".git"))) {
        nested.push(path);
      } else this.#watch(plan, path, undefined);
    }
    // These come last, to replace whatever was recorded inside them.
    while (nested.length > 0) {
      await Promise.all(
        nested.splice(0, REPOSITORIES_AT_A_TIME).map(async (path) => {
          const fingerprint = await fingerprintOfRepository(join(this.repository.top, path));
          this.#watch(plan, path, this.#marker("repository", fingerprint));
        }),
      );
    }
    return plan;
  }

  #planFile(plan: Plan, path: string, info: Deno.FileInfo): void {
    const fingerprint = fingerprintOfFile(info);
    if (info.size > MAX_FILE_BYTES) {
      return this.#watch(plan, path, this.#marker("large", fingerprint));
    }
    // Were it copied once there is room, it would seem to be that turn's work.
    const marker = this.#watched.get(path);
    if (marker === this.#marker("full", fingerprint).id) return;
    // Git would take the marker for a submodule.
    if (marker) plan.entries.set(path, undefined);
    this.#watched.delete(path);
    plan.toRead.push({ path, info });
  }

  /** Gives the files that fit into `room`, and plans markers for the others. */
  #fit(plan: Plan, room: number): Plan["toRead"] {
    return plan.toRead.sort((a, b) => (a.info?.size ?? 0) - (b.info?.size ?? 0))
      .filter(({ path, info }) => {
        room -= Math.max(info?.size ?? 0, BLOCK_BYTES);
        if (room >= 0 || !info) return true;
        this.#watch(plan, path, this.#marker("full", fingerprintOfFile(info)));
        return false;
      });
  }

  /** One file that cannot be read fails the whole command, so a failure is tried again in halves. */
  async #read(files: Plan["toRead"], unreadable: Plan, options: ScanOptions): Promise<void> {
    if (files.length === 0) return;
    const how = ["--add", "--remove", "--replace"];
    try {
      await this.#git.bytes(["update-index", ...how, "-z", "--stdin"], {
        input: joinRecords(files.map(({ path }) => path)),
        settings: options.settings,
      });
    } catch (error) {
      if (unreadable.entries.size >= MAX_UNREADABLE) throw error;
      const [{ path, info }] = files;
      if (files.length === 1) {
        const marker = this.#marker("unreadable", info && fingerprintOfFile(info));
        return this.#watch(unreadable, path, marker);
      }
      await this.#read(files.slice(0, files.length >> 1), unreadable, options);
      await this.#read(files.slice(files.length >> 1), unreadable, options);
    }
  }

  /** Plans a marker or no entry for `path`, and has every later scan look at it. */
  #watch(plan: Plan, path: string, marker: Entry | undefined): void {
    if (this.#watched.has(path) && this.#watched.get(path) === marker?.id) return;
    this.#watched.set(path, marker?.id);
    plan.entries.set(path, marker);
  }

  #marker(reason: Reason, fingerprint?: string): Entry {
    return { mode: MARKER_MODE, id: markerId(this.repository.format, reason, fingerprint) };
  }
}

/** `unnameable` is a name that is not UTF-8, which Git can open and Deno cannot. */
type Sight = Deno.FileInfo | "unreadable" | "unnameable" | undefined;

/** Looks at paths under `top` as Git does: nothing lies beyond a symbolic link. */
export function looker(top: string): (path: string) => Sight {
  const directories = new Map<string, Sight>();
  return function look(path: string): Sight {
    const parent = dirname(path);
    if (parent !== ".") {
      if (!directories.has(parent)) directories.set(parent, look(parent));
      const above = directories.get(parent);
      if (typeof above !== "object") return above;
      if (!above.isDirectory) return undefined;
    }
    if (!path.isWellFormed()) return "unnameable";
    try {
      return Deno.lstatSync(`${top}/${path}`);
    } catch (error) {
      return error instanceof Deno.errors.NotFound ? undefined : "unreadable";
    }
  };
}
