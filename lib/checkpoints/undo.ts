/** Carries an undo out in steps, so that a kill at any of them loses nothing. Hold its lock. */
import { Failure } from "../failure.ts";
import type { Actor } from "../protocol/actor.ts";
import type { UndoEvent, Undone } from "../protocol/undo.ts";
import { type Change, changesBetween, contentsOf, treesOf } from "./changes.ts";
import { PendingUndo, type UndoPlan } from "./pending_undo.ts";
import type { Place } from "./recorder.ts";
import { openRepository } from "./repository.ts";
import { planRest, planRevert } from "./revert.ts";
import { formatOf, Store } from "./store.ts";
import { View } from "./view.ts";
import { nameSome } from "./wording.ts";
import { unwritable, writeFiles } from "./write_files.ts";

/** An event names no more files than this. */
const MAX_LOGGED_FILES = 20;

export interface UndoRequest extends Pick<UndoEvent, "of" | "redo"> {
  readonly by: Actor;
  /** What to take back, and the tree of the checkout just after that was done if it is known. */
  readonly changes: readonly Change[];
  readonly since?: string;
  readonly notes: readonly string[];
  /** Where the agent works. It is not removed, even if that leaves it empty. */
  readonly directory?: string;
}

/** Changes the files, and leaves the plan for the caller to log and remove. */
export async function undo(place: Place, view: View, request: UndoRequest): Promise<UndoPlan> {
  const { top, dataDir, sessionDir } = place;
  const { of, redo, by } = request;
  const now = await view.now(top);
  const { edits, conflicts, kept } = await planRevert(view, top, now.tree, request);
  if (conflicts.length > 0) {
    throw new Failure(
      `turn ${of} cannot be ${redo ? "redone" : "undone"}, and nothing was changed: later edits ` +
        `conflict with that in ${nameSome(conflicts)}; undo those first, or edit by hand`,
      "failed",
      "conflict",
    );
  }
  const closed = unwritable(top, edits);
  if (closed.length > 0) {
    throw new Failure(
      `nothing was changed: you may not write in ${nameSome(closed)}; mend that first`,
    );
  }
  // From here on the store has both sides of every file, whatever happens to this process.
  const store = await Store.of(dataDir, await openRepository(top));
  store.make();
  using _inUse = await store.lock();
  await store.copyFrom(view, await store.missing(contentsOf(edits)));
  const [from, to] = await treesOf(store, edits);
  store.claim(sessionDir, [from, to]);

  const files = edits.slice(0, MAX_LOGGED_FILES).map(({ path }) => path.toWellFormed());
  const what = { of, redo, files, count: edits.length, top, store: store.id, trees: { from, to } };
  const ignored = kept.length > 0 ? [`files that Git ignores are kept: ${nameSome(kept)}`] : [];
  const plan: UndoPlan = {
    event: { type: "undo", id: crypto.randomUUID(), ...what },
    by,
    notes: [...request.notes, ...ignored],
    done: false,
  };
  const pending = new PendingUndo(sessionDir);
  pending.write(plan);
  await writeFiles(view, top, edits, request.directory);
  pending.write({ ...plan, done: true });
  return { ...plan, done: true };
}

/** Writes the files that a killed undo did not get to. One that has been edited since stays. */
export async function finishUndo(owner: Omit<Place, "top">, plan: UndoPlan): Promise<UndoPlan> {
  if (plan.done) return plan;
  const { top, store, trees: { from, to } } = plan.event;
  using view = new View(owner, [{ store, tree: to }]);
  const now = await view.now(top);
  const rest = await planRest(view, top, now.tree, await changesBetween(view.git, from, to));
  await writeFiles(view, top, rest.edits);
  const edited = rest.conflicts.length > 0
    ? [`files that were edited since it was interrupted are kept: ${nameSome(rest.conflicts)}`]
    : [];
  const finished = { ...plan, notes: [...plan.notes, ...edited], done: true };
  new PendingUndo(owner.sessionDir).write(finished);
  return finished;
}

export async function resultOf(dataDir: string, { event, notes }: UndoPlan): Promise<Undone> {
  const { from, to } = event.trees;
  const store = new Store(dataDir, event.store, formatOf(to));
  const files = (await changesBetween(store.git, from, to)).map(({ path, before, after }) => {
    const change = !before ? "added" : after ? "modified" : "deleted";
    return { path: path.toWellFormed(), change } as const;
  });
  return { turn: event.of, redo: event.redo, files, notes };
}
