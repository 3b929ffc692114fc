/** Reading checkpoints, and a checkout as it is now, without writing to any store. */
import { Failure } from "../failure.ts";
import { exists } from "../files.ts";
import { join } from "../path.ts";
import type { Checkpoint, Import } from "../protocol/checkpoint.ts";
import { type Change, changesBetween, type LeftOut, separateLeftOut } from "./changes.ts";
import { findImports } from "./imports.ts";
import { MAX_FILE_BYTES } from "./left_out.ts";
import { withImports } from "./merge.ts";
import { Scratch } from "./objects.ts";
import { MAX_CHECKPOINT_BYTES, type Place } from "./recorder.ts";
import { headOf, openRepository } from "./repository.ts";
import { Scanner } from "./scanner.ts";
import { seedIndex } from "./seed.ts";
import { SessionIndex } from "./session_index.ts";
import { formatOf, Store, storeDir } from "./store.ts";

/** A checkpoint that did not fail. */
export type Taken = Checkpoint & { readonly tree: string };

/** What differs between two checkpoints, less what other people's commits brought. */
export interface Work {
  readonly recorded: Change[];
  readonly leftOut: LeftOut[];
  /** How many commits came in. */
  readonly importedCommits: number;
}

/** Throws the reason if `checkpoint` failed. */
export function taken(checkpoint: Checkpoint): Taken {
  if (checkpoint.tree) return checkpoint as Taken;
  throw new Failure(`no checkpoint could be taken: ${checkpoint.error}`, "failed", "no-checkpoint");
}

export class View extends Scratch {
  constructor(private readonly owner: Omit<Place, "top">, checkpoints: readonly Taken[]) {
    const { dataDir, sessionDir } = owner;
    // The release before checkpoints kept its snapshots in the session's directory.
    const dirs = checkpoints.map(({ store }) =>
      store ? storeDir(dataDir, store) : join(sessionDir, "snapshots")
    );
    super(formatOf(checkpoints[0].tree), [...new Set(dirs)]);
  }

  /** The checkout at `top` as it is now. Its new objects last as long as this view. */
  async now(top: string): Promise<Taken> {
    const repository = await openRepository(top, this.owner.dataDir);
    const store = await Store.of(this.owner.dataDir, repository);
    const index = this.path(`index-${crypto.randomUUID()}`);
    const sessionIndex = await SessionIndex.of(this.owner.sessionDir, top, store);
    const last = exists(store.dir) ? sessionIndex.readLatest() : undefined;
    if (!last || !await sessionIndex.copyTo(index)) {
      await seedIndex(repository, this, index, MAX_FILE_BYTES);
    }
    // Git sets the time of an object that it finds in place of writing it, so the repository's
    // become readable only afterwards.
    this.alsoRead(store.dir);
    const [tree, head] = await Promise.all([
      new Scanner(repository, this, index).scan({ room: MAX_CHECKPOINT_BYTES }),
      headOf(repository),
    ]);
    const found = await findImports(repository, this, last?.position, head);
    this.alsoRead(repository.commonDir);
    return { tree, top, head, imports: found.imports };
  }

  /** `imports` are all that came in between the two. `pathspecs` are Git's. */
  async workBetween(
    before: Taken,
    after: Taken,
    imports: readonly Import[] = after.imports ?? [],
    pathspecs: readonly string[] = [],
  ): Promise<Work> {
    const start = await withImports(this, before.tree, imports);
    const changes = await changesBetween(this.git, start, after.tree, pathspecs);
    const importedCommits = imports.reduce((sum, { commits }) => sum + commits, 0);
    return { ...await separateLeftOut(this, changes), importedCommits };
  }
}
