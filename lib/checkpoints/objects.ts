/** A bare Git directory of relaykit's own, in which no setting of the user's alters a byte. */
import { exists } from "../files.ts";
import { dirname, join } from "../path.ts";
import { joinRecords } from "./names.ts";
import { Git, joinLines, type RunOptions } from "./plumbing.ts";

/** What a tree has at a path. */
export interface Entry {
  readonly mode: string;
  readonly id: string;
}

/** Entries by path. One that is `undefined` is to be removed. */
export type Entries = Iterable<readonly [path: string, entry: Entry | undefined]>;

/** `info/attributes` overrides every `.gitattributes` of a checkout. */
const ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding\n";

/** Git looks through its directories again for each object that it misses, which adds up. */
const MAX_ASKED = 20_000;

const configFor = (format: string): string =>
  `[core]
  repositoryFormatVersion = 1
  quotePath = false
  protectNTFS = false
  looseCompression = 1
  attributesFile = /dev/null
[extensions]
  objectFormat = ${format}
[index]
  version = 4
  skipHash = true
[pack]
  compression = 1
  threads = 1
  window = 4
`;

export class Objects {
  readonly git: Git;

  /** Opens the directory `dir`, which {@linkcode Objects.make} has made. */
  constructor(readonly dir: string, readonly format: string, options: RunOptions = {}) {
    const withoutSettings = {
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_CONFIG_COUNT: "0",
      GIT_CONFIG_PARAMETERS: "",
    };
    this.git = new Git(dir, {
      ...options,
      env: { GIT_DIR: dir, ...withoutSettings, ...options.env },
    });
  }

  /** Makes the directory, whole or not at all, unless it is there. */
  make(): void {
    if (exists(this.dir)) return;
    const draft = `${this.dir}.${crypto.randomUUID()}.tmp`;
    for (const part of ["objects/info", "objects/pack", "refs", "info"]) {
      Deno.mkdirSync(join(draft, part), { recursive: true, mode: 0o700 });
    }
    Deno.writeTextFileSync(join(draft, "HEAD"), "ref: refs/heads/none\n");
    Deno.writeTextFileSync(join(draft, "config"), configFor(this.format));
    Deno.writeTextFileSync(join(draft, "info/attributes"), ATTRIBUTES);
    try {
      Deno.renameSync(draft, this.dir);
    } catch (error) {
      Deno.removeSync(draft, { recursive: true });
      if (!exists(this.dir)) throw error;
    }
  }

  /** `git` with the index file `index`, and the files under `top` if that is given. */
  withIndex(index: string, top?: string): Git {
    return this.git.with({ GIT_INDEX_FILE: index, ...top && { GIT_WORK_TREE: top } }, top);
  }

  /** Sets or removes entries of an index. An entry replaces any that are in its way. */
  async setEntries(index: string, entries: Entries): Promise<void> {
    const none = { mode: "0", id: "0".repeat(this.format === "sha256" ? 64 : 40) };
    const records = Array.from(entries, ([path, { mode, id } = none]) => `${mode} ${id}\t${path}`);
    if (records.length === 0) return;
    const input = joinRecords(records);
    await this.withIndex(index).bytes(["update-index", "-z", "--index-info"], { input });
  }

  /** The tree of an index. Its files' contents need not be here. */
  writeTree(index: string): Promise<string> {
    return this.withIndex(index).text(["write-tree", "--missing-ok"]);
  }

  /** A tree of these entries: by themselves, or set in the tree `base`. */
  async treeOf(entries: Entries, base?: string): Promise<string> {
    const index = join(this.dir, `${crypto.randomUUID()}.tmp`);
    try {
      if (base) await this.withIndex(index).bytes(["read-tree", base]);
      await this.setEntries(index, Array.from(entries).filter(([, entry]) => entry || base));
      return await this.writeTree(index);
    } finally {
      await Deno.remove(index).catch(() => {});
    }
  }

  read(id: string): Promise<Uint8Array> {
    return this.git.bytes(["cat-file", "blob", id]);
  }

  write(contents: Uint8Array): Promise<string> {
    return this.git.text(["hash-object", "-w", "--no-filters", "--stdin"], { input: contents });
  }

  /** Those of `ids` that are not here. */
  async missing(ids: readonly string[]): Promise<string[]> {
    if (ids.length > MAX_ASKED) {
      const list = ["cat-file", "--batch-all-objects", "--batch-check=%(objectname)"];
      return [...new Set(ids).difference(new Set(await this.git.lines(list)))];
    }
    const sizes = await sizesOf(this.git, ids);
    return ids.filter((_, at) => sizes[at] === undefined);
  }
}

/** The size of each object, or `undefined` for one that is not there. */
export async function sizesOf(git: Git, ids: readonly string[]): Promise<(number | undefined)[]> {
  if (ids.length === 0) return [];
  const check = ["cat-file", "--buffer", "--batch-check=%(objectsize)"];
  const lines = await git.lines(check, { input: joinLines(ids) });
  return lines.map((line) => line.endsWith("missing") ? undefined : Number(line));
}

/** Objects that last as long as one piece of work. It can read those of other Git directories. */
export class Scratch extends Objects implements Disposable {
  constructor(format: string, readable: readonly string[] = []) {
    super(join(Deno.makeTempDirSync({ prefix: "relaykit-" }), "git"), format);
    this.make();
    for (const dir of readable) this.alsoRead(dir);
  }

  alsoRead(gitDir: string): void {
    const line = `${join(gitDir, "objects")}\n`;
    Deno.writeTextFileSync(join(this.dir, "objects/info/alternates"), line, { append: true });
  }

  /** A path for a file that goes with it. */
  path(name: string): string {
    return join(dirname(this.dir), name);
  }

  [Symbol.dispose](): void {
    Deno.removeSync(dirname(this.dir), { recursive: true });
  }
}
