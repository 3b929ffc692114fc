/**
 * Records a checkout's files as a Git tree, with an index and objects of relaykit's own. Nothing is
 * written to the repository, so the user's index, branches and stash are as they were.
 */
import { existsSync, lstatSync } from "node:fs";
import { Failure } from "../failure.ts";
import { join, resolve } from "../path.ts";
import { git } from "./git.ts";

/** A larger file is left out: it is a build product or data, and would be copied at every change. */
export const MAX_FILE_BYTES = 10 << 20;
/** More changed files than this is a directory that should have been ignored. */
const MAX_CHANGED_FILES = 20_000;
const FILES_PER_COMMAND = 200;

/** The repository's configuration must not start programs, or write beside its own index. */
const SETTINGS = {
  "core.fsmonitor": "false",
  "core.hooksPath": "/dev/null",
  "core.splitIndex": "false",
  "core.safecrlf": "false",
  "core.quotePath": "false",
};

export interface Snapshot {
  readonly tree: string;
  /** New or changed files that were too large to record. */
  readonly skipped: string[];
}

/** Takes snapshots of one checkout, one at a time. */
export class Snapshotter {
  #env: Record<string, string> | undefined;
  #tree: string | undefined;

  /** `store` holds the index and the new objects. `earlier` is another store whose trees it can read. */
  constructor(
    readonly top: string,
    private readonly store: string,
    private readonly earlier?: string,
  ) {}

  async take(): Promise<Snapshot> {
    const listing = await this.git(
      "ls-files",
      "-z",
      "--modified",
      "--others",
      "--exclude-standard",
    );
    // A repository inside this one is listed as a directory.
    const paths = [...new Set(listing.split("\0"))].filter((path) => path && !path.endsWith("/"));
    if (paths.length > MAX_CHANGED_FILES) {
      throw new Failure(`over ${MAX_CHANGED_FILES} files are new or changed; add to .gitignore`);
    }
    const { small = [], large = [] } = Object.groupBy(
      paths,
      (path) => sizeOf(join(this.top, path)) > MAX_FILE_BYTES ? "large" : "small",
    );
    for (let at = 0; at < small.length; at += FILES_PER_COMMAND) {
      const some = small.slice(at, at + FILES_PER_COMMAND);
      this.#tree = undefined;
      await this.git("update-index", "--add", "--remove", "--replace", "--", ...some);
    }
    this.#tree ??= await this.git("write-tree");
    return { tree: this.#tree, skipped: large };
  }

  /** Runs `git` with this store in place of the repository's index and objects. */
  async git(...args: string[]): Promise<string> {
    this.#env ??= await this.#prepare();
    return await git(this.top, args, this.#env);
  }

  async #prepare(): Promise<Record<string, string>> {
    const paths = await git(this.top, [
      "rev-parse",
      "--git-path",
      "objects",
      "--git-path",
      "index",
    ]);
    const [objects, index] = paths.split("\n").map((path) => resolve(this.top, path));
    const own = { objects: join(this.store, "objects"), index: join(this.store, "index") };
    Deno.mkdirSync(join(own.objects, "info"), { recursive: true, mode: 0o700 });
    const alternates = this.earlier ? [objects, join(this.earlier, "objects")] : [objects];
    Deno.writeTextFileSync(join(own.objects, "info/alternates"), `${alternates.join("\n")}\n`);
    // Starting from the user's index spares reading every file. Git trusts an entry only if it is
    // older than the index itself, so the copy keeps the time.
    for (const stale of [own.index, `${own.index}.lock`]) await Deno.remove(stale).catch(() => {});
    if (existsSync(index)) {
      const { mtime } = await Deno.stat(index);
      await Deno.copyFile(index, own.index);
      await Deno.utime(own.index, mtime!, mtime!);
    }
    const settings = Object.entries(SETTINGS).flatMap(([key, value], number) => [
      [`GIT_CONFIG_KEY_${number}`, key],
      [`GIT_CONFIG_VALUE_${number}`, value],
    ]);
    return {
      GIT_INDEX_FILE: own.index,
      GIT_OBJECT_DIRECTORY: own.objects,
      GIT_CONFIG_COUNT: `${settings.length / 2}`,
      ...Object.fromEntries(settings),
    };
  }
}

function sizeOf(path: string): number {
  try {
    return lstatSync(path).size;
  } catch {
    return 0; // It was deleted, which is recorded too.
  }
}
