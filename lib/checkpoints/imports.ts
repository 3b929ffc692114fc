/**
 * Tells the commits that came into a checkout from those that were made in it, so that a rebase or a
 * pull does not pass for the agent's work. In doubt a commit counts as made here, and is shown.
 */
import * as z from "../deps/zod.ts";
import { Import } from "../protocol/checkpoint.ts";
import { changesBetween } from "./changes.ts";
import { treeAsCheckedOut } from "./checked_out.ts";
import type { Objects } from "./objects.ts";
import { joinLines } from "./plumbing.ts";
import { movesSince } from "./reflog.ts";
import type { Repository } from "./repository.ts";

/** How many commits and imports are remembered. An agent seldom goes back further. */
const MAX_MADE = 200, MAX_HELD = 20;

/** Where a checkout's history stood at a checkpoint. */
export const Position = z.object({
  head: z.optional(z.string()),
  at: z.number(),
  reflogLength: z.int(),
  /** The latest commits that were made here. */
  made: z.array(z.string()),
  /** The latest imports that are still part of its history, each with its newest commit. */
  held: z.array(z.object({ tip: z.string(), import: Import })),
});
export type Position = z.infer<typeof Position>;

interface Commit {
  readonly id: string;
  readonly time: number;
  readonly parents: string[];
}

type Found = { imports: Import[] } & Pick<Position, "made" | "held">;

/** What has come in or left again on the way from `earlier` to the commit `head`. */
export async function findImports(
  repository: Repository,
  objects: Objects,
  earlier: Position | undefined,
  head: string | undefined,
): Promise<Found> {
  const none = { imports: [], made: earlier?.made ?? [], held: earlier?.held ?? [] };
  if (!head || !earlier?.head || head === earlier.head) return none;
  // It fails if the earlier commit has been destroyed. All that changed is then shown.
  return await follow(repository, objects, { ...earlier, head: earlier.head }, head)
    .catch(() => none);
}

async function follow(
  repository: Repository,
  objects: Objects,
  earlier: Position & { head: string },
  head: string,
): Promise<Found> {
  const { git } = repository;
  const list = ["rev-list", "--topo-order", "--reverse", "--timestamp", "--parents"];
  const commits = (await git.lines([...list, head, `^${earlier.head}`])).map((line) => {
    const [seconds, id, ...parents] = line.split(" ");
    return { id, time: Number(seconds), parents };
  });
  const foreign = await foreignAmong(repository, commits, earlier, head);
  const imports: Import[] = [];
  const held = [];
  const gone = new Set(
    earlier.held.length === 0 ? [] : await git.lines(["rev-list", earlier.head, `^${head}`]),
  );
  for (const each of earlier.held) {
    const { from, to, commits } = each.import;
    if (gone.has(each.tip)) imports.unshift({ from: to, to: from, commits: -commits });
    else held.push(each);
  }

  const covered = new Set(commits.flatMap(({ id, parents }) => foreign.has(id) ? parents : []));
  const known = [earlier.head];
  for (const tip of foreign.difference(covered)) {
    const base = await git.text(["merge-base", tip, ...known], { alsoFine: 1 });
    if (!base) continue; // It is a history of its own, which has replaced every file.
    const changes = await changesBetween(git, base, tip);
    const [from, to, count] = await Promise.all([
      treeAsCheckedOut(repository, objects, changes.map(({ path, before }) => [path, before])),
      treeAsCheckedOut(repository, objects, changes.map(({ path, after }) => [path, after])),
      git.text(["rev-list", "--count", tip, "--not", ...known]),
    ]);
    imports.push({ from, to, commits: Number(count) });
    held.push({ tip, import: imports.at(-1)! });
    known.push(tip);
  }
  const made = commits.map(({ id }) => id).filter((id) => !foreign.has(id));
  return {
    imports,
    made: [...earlier.made, ...made].slice(-MAX_MADE),
    held: held.slice(-MAX_HELD),
  };
}

/** Those of `commits`, which are oldest first, that are seen to have come from elsewhere. */
async function foreignAmong(
  repository: Repository,
  commits: readonly Commit[],
  earlier: Position & { head: string },
  head: string,
): Promise<Set<string>> {
  const { git } = repository;
  const moves = await movesSince(repository, earlier.reflogLength);
  const made = new Set(moves.filter(({ how }) => how === "made").map(({ to }) => to));
  for (const id of earlier.made) made.add(id);
  // Without a log of the moves, only its age tells a commit that was made here and then pushed.
  const isLogged = moves[0]?.from === earlier.head;
  const since = Math.floor(earlier.at / 1000);
  for (const { id, time } of commits) if (!isLogged && time >= since) made.add(id);
  if (commits.every(({ id }) => made.has(id))) return new Set();

  const sources = [
    ...moves.filter(({ how }) => isLogged && how === "arrived").map(({ to }) => to),
    ...commits.flatMap(({ id, parents }) => made.has(id) ? parents.slice(1) : []),
  ];
  const branch = await git.text(["branch", "--show-current"]);
  const others = ["--not", `--exclude=${branch}`, "--branches", "--remotes"];
  const onlyHere = new Set(
    await git.lines(["rev-list", "--ignore-missing", head, "--stdin", ...others], {
      input: joinLines([earlier.head, ...sources].map((id) => `^${id}`)),
    }),
  );
  const own = new Set<string>();
  for (const { id, parents } of commits) {
    if (made.has(id) || onlyHere.has(id) || parents.some((parent) => own.has(parent))) own.add(id);
  }
  return new Set(commits.map(({ id }) => id).filter((id) => !own.has(id)));
}
