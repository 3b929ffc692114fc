/** Frees the checkpoints that no session needs any more. */
import { decode } from "../bytes.ts";
import { exists } from "../files.ts";
import { join } from "../path.ts";
import { subdirectories } from "../store/layout.ts";
import { joinLines } from "./plumbing.ts";
import { CHECKPOINTS, Store, TREES_FILE } from "./store.ts";

/** The deepest session is a flow's step: `runs/RUN/steps/STEP`. */
const MAX_DEPTH = 5;

/** Call it after removing sessions. It is safe while others run, whose checkpoints wait for it. */
export async function sweepCheckpoints(dataDir: string): Promise<void> {
  for (const id of subdirectories(join(dataDir, CHECKPOINTS))) {
    if (!/^\w+$/.test(id)) continue; // Another process is making it.
    try {
      await sweep(dataDir, id);
    } catch (error) {
      // Another sweep has removed it.
      if (exists(join(dataDir, CHECKPOINTS, id))) throw error;
    }
  }
}

async function sweep(dataDir: string, id: string): Promise<void> {
  // Nothing here depends on the format of its ids.
  const store = new Store(dataDir, id, "sha1");
  const { git, dir } = store;
  using _alone = await store.lock(true);
  const trees = claimsUnder(dataDir, id, MAX_DEPTH);
  if (trees.length === 0) return await Deno.remove(dir, { recursive: true });

  const walk = ["rev-list", "--objects", "--missing=allow-any", "--ignore-missing", "--stdin"];
  const [needed, present] = await Promise.all([
    git.bytes(walk, { input: joinLines([...new Set(trees)]) }),
    git.lines(["cat-file", "--batch-all-objects", "--batch-check=%(objectname)"]),
  ]);
  if (decode(needed).split("\n").length - 1 === present.length) return;

  const packs = join(dir, "objects/pack");
  const pack = await git.text(["pack-objects", "--quiet", join(packs, "pack")], { input: needed });
  for (const { name } of [...Deno.readDirSync(packs)]) {
    if (!name.includes(pack)) await Deno.remove(join(packs, name));
  }
  for (const name of subdirectories(join(dir, "objects"))) {
    if (name.length === 2) await Deno.remove(join(dir, "objects", name), { recursive: true });
  }
}

/** The trees of store `id` that the sessions under `dir` need, wherever they have been moved to. */
function claimsUnder(dir: string, id: string, depth: number): string[] {
  const isTop = depth === MAX_DEPTH;
  if (depth < 0 || (!isTop && exists(join(dir, ".git")))) return [];
  const claims = join(dir, CHECKPOINTS, id, TREES_FILE);
  const own = exists(claims) && Deno.readTextFileSync(claims).match(/^(\w{40}|\w{64})$/gm) || [];
  const inner = subdirectories(dir).filter((name) =>
    !isTop || ![CHECKPOINTS, "trash"].includes(name)
  );
  return [...own, ...inner.flatMap((name) => claimsUnder(join(dir, name), id, depth - 1))];
}
