/** Follows the lines of one file through one session's history, to the turn that wrote each. */
import { withImports } from "../checkpoints/merge.ts";
import type { Scratch } from "../checkpoints/objects.ts";
import type { Author } from "../protocol/blame.ts";
import type { State } from "./histories.ts";
import { blobsNamed, carry, type Hunk, hunksOf, type Pair } from "./hunks.ts";

/** What one turn did to one file. All the lines that it wrote there share this object. */
export interface Writing {
  readonly author: Author;
  added: number;
  removed: number;
  /** How many of its lines were changed or removed between turns. */
  overridden: number;
}

/** Who wrote a line; or why that cannot be said, although some turn may have. */
export type Finding = Writing | { readonly author?: undefined; readonly doubt: string };

/** For each line, the writing that it comes from. The list may be shorter than the file. */
export type Origins = readonly (Writing | undefined)[];

/** The file from one state on, up to the next that changes it. It has no `blob` while it is absent. */
export interface Version {
  readonly blob?: string;
  readonly since: number;
  readonly origins: Origins;
}

/** How the file got from one state to the next. */
interface Step {
  readonly state: State;
  readonly pair: Pair;
  /** It was renamed, and these were its lines before. */
  readonly origins?: Origins;
  /** What it was before is not recorded. */
  readonly isUnknown?: boolean;
}

/** `states`, with one before each turn for what other people's commits did during it. */
export async function withImportsApart(
  objects: Scratch,
  states: readonly State[],
): Promise<State[]> {
  const all: State[] = [];
  for (const state of states) {
    if (state.imports) {
      const tree = await withImports(objects, all.at(-1)!.tree, state.imports);
      all.push({ tree, since: state.since });
    }
    all.push(state);
  }
  return all;
}

/** The versions of the file at `path`, oldest first. */
export async function lineageOf(
  objects: Scratch,
  states: readonly State[],
  path: string,
): Promise<Version[]> {
  const blobs = await blobsNamed(objects, states.map(({ tree }) => `${tree}:${path}`));
  const steps: Step[] = [];
  for (let at = 1; at < states.length; at++) {
    const [older, newer] = [blobs[at - 1], blobs[at]];
    if (older === newer) continue;
    const trees = older && newer ? [states[at - 1].tree, states[at].tree] as const : undefined;
    const pair = { blobs: [older, newer] as const, trees };
    const arrival = older ? {} : await arrivalOf(objects, states.slice(0, at + 1), path, newer!);
    steps.push({ state: states[at], pair, ...arrival });
  }
  const hunks = await hunksOf(objects, steps.map(({ pair }) => pair), path);
  const versions: Version[] = [{ blob: blobs[0], since: states[0].since, origins: [] }];
  const removed = new RemovedLines();
  for (const [at, { state, pair, origins: renamed, isUnknown }] of steps.entries()) {
    const older = renamed ?? versions.at(-1)!.origins;
    const origins = isUnknown ? [] : follow(older, hunks[at], state, removed);
    versions.push({ blob: pair.blobs[1], since: state.since, origins });
  }
  return versions;
}

/** Whether a file that appears in the last of `states` is new, or renamed, or was left out before. */
async function arrivalOf(
  objects: Scratch,
  states: readonly State[],
  path: string,
  blob: string,
): Promise<Partial<Step>> {
  const [before, after] = states.slice(-2).map(({ tree }) => tree);
  const compare = ["diff-tree", "-r", "-z", "--find-renames", "--name-status", before, after];
  const records = await objects.git.records(compare).catch(() => []);
  for (let at = 0; at < records.length; at += records[at][0] === "R" ? 3 : 2) {
    if (records[at] === "A" && records[at + 1] === path) return {};
    if (records[at][0] !== "R" || records[at + 2] !== path) continue;
    const last = (await lineageOf(objects, states.slice(0, -1), records[at + 1])).at(-1)!;
    return { pair: { blobs: [last.blob, blob] }, origins: last.origins };
  }
  return { isUnknown: true };
}

function follow(
  older: Origins,
  hunks: readonly Hunk[],
  { author, isUndone }: State,
  removedLines: RemovedLines,
): Origins {
  const writing = author && { author, added: 0, removed: 0, overridden: 0 };
  for (const { start, removed, added } of hunks) {
    for (const [at, text] of removed.entries()) {
      const origin = older[start + at];
      if (writing || isUndone) removedLines.add(text, origin);
      else if (origin) origin.overridden++;
    }
    if (!writing) continue;
    writing.added += added.length;
    writing.removed += removed.length;
  }
  return carry(older, hunks, (text) => writing ?? (isUndone ? removedLines.get(text) : undefined));
}

/** The lines that turns and undos have removed, any of which an undo may bring back. */
class RemovedLines {
  readonly #origins = new Map<string, Writing | undefined>();

  /** A text that has had two origins has none. */
  add(text: string, origin: Writing | undefined): void {
    const isAgreed = !this.#origins.has(text) || this.#origins.get(text) === origin;
    this.#origins.set(text, isAgreed ? origin : undefined);
  }

  get(text: string): Writing | undefined {
    return this.#origins.get(text);
  }
}
