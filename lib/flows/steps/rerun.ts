/** `--from STEP`: which steps run again, and the worktree that has the files from before them. */
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { restoreCheckpoint } from "../../checkpoints/restore.ts";
import { Failure } from "../../failure.ts";
import { checkoutOf } from "../../git/branch.ts";
import { addWorktree, resetWorktree } from "../../git/worktree.ts";
import { didYouMean } from "../../suggest.ts";
import { planOf } from "../file/plan.ts";
import type { Flow } from "../file/spec.ts";
import type { Files, Rerun } from "../journal/entries.ts";
import type { StoredRun } from "../journal/stored_run.ts";
import { isContainer, outwards, type StepState } from "../journal/step_state.ts";

/** The name of the worktree that stands in for the user's checkout. */
export const STAND_IN = "_rerun";

/** Whether `state` is the step `id`, a round or an item of it, or a step inside it. */
export function isWithin(state: StepState, id: string): boolean {
  return outwards(state).some(({ step, declared }) => step.id === id || declared.step.id === id);
}

/** Where a run of `flow` begins if it runs `step` of `old` again. Throws if there is no such step. */
export function planRerun(flow: Flow, old: StoredRun, step: string): Rerun {
  const all = [...old.state.steps.values()];
  const named = all.filter((each) => isWithin(each, step));
  if (named.length === 0) {
    const hint = didYouMean(step, all.slice(0, 1000).map((each) => each.step.id));
    throw new Failure(`run "${old.id}" has no step "${step}"${hint}`, "usage");
  }
  const declaredId = old.state.steps.get(step)?.declared.step.id ?? step;
  if (!planOf(flow.steps).byId.has(declaredId)) {
    throw new Failure(`the flow no longer has a step "${declaredId}"`, "usage");
  }

  const attempts = filesOfAttempts(old, withFollowers(named, all));
  const [first] = attempts;
  if (!first) return { step };
  const { top = "" } = first.before;
  const worktree = worktreeNamed(old, top);
  const hasChanged = attempts.some(({ after, changed }) => changed && after.top === top);
  if (!hasChanged && worktree === undefined) return { step };
  if (!first.before.tree) {
    throw new Failure(`the files from before "${step}" were not recorded: ${first.before.error}`);
  }
  const checkout = worktree === undefined
    ? top
    : old.state.from?.restore?.checkout ?? checkoutOf(old.state.cwd) ?? old.state.cwd;
  return { step, restore: { worktree: worktree ?? STAND_IN, checkout, checkpoint: first.before } };
}

/** `steps`, and all that came after them and waited for them. */
function withFollowers(steps: StepState[], all: StepState[]): Set<StepState> {
  const inside = Map.groupBy(all, ({ parent }) => parent);
  const found = new Set(steps);
  for (const step of found) {
    for (const child of inside.get(step) ?? []) found.add(child);
    for (const { dependents, round } of outwards(step)) {
      for (const dependent of dependents) found.add(dependent);
      if (round.owner?.step.type !== "loop") continue;
      for (const later of inside.get(round.owner)!) {
        if (later.round.number > round.number) found.add(later);
      }
    }
  }
  return found;
}

/** In the order in which they began. */
function filesOfAttempts(old: StoredRun, steps: Set<StepState>): Files[] {
  return [...steps].filter((step) => !isContainer(step)).flatMap(({ history }) => history)
    .sort((a, b) => a.startSeq - b.startSeq)
    .flatMap(({ seq }) => old.resultAt(seq).files ?? []);
}

/** The name of the worktree of `run`, or of a run that it reused, whose top directory is `top`. */
function worktreeNamed(run: StoredRun, top: string): string | undefined {
  const runs = resolve(top, "../../..");
  const isOfRun = basename(dirname(top)) === "worktrees" && existsSync(runs) &&
    realpathSync(runs) === realpathSync(dirname(run.dir));
  return isOfRun ? basename(top) : undefined;
}

/** Where `run` does the work that `old` did in the checkout `top`, unless that is a fresh worktree. */
export function newPlaceOf(run: StoredRun, old: StoredRun, top: string): string | undefined {
  const { restore } = run.state.from ?? {};
  const worktree = worktreeNamed(old, top);
  if (worktree !== undefined && worktree !== STAND_IN) {
    return worktree === restore?.worktree ? run.worktreePath(worktree) : undefined;
  }
  const checkout = worktree === undefined ? top : old.state.from?.restore?.checkout;
  const hasStandIn = restore?.worktree === STAND_IN && restore.checkout === checkout;
  return hasStandIn ? run.worktreePath(STAND_IN) : checkout;
}

/** Makes the worktree that a rerun starts in, unless that has been done. Gives what to tell of it. */
export async function restoreFiles(run: StoredRun): Promise<string[]> {
  const { step, restore } = run.state.from ?? {};
  const doneFile = join(run.dir, "restored");
  if (!restore || existsSync(doneFile)) return [];
  const { worktree, checkout, checkpoint } = restore;
  const path = run.worktreePath(worktree);
  const branch = `relaykit/${run.id}/${worktree}`;
  const { warning } = await addWorktree({ from: checkout, path, branch, mayRetry: true });
  // If that commit is gone, the checkpoint still has the files.
  if (checkpoint.head) await resetWorktree(path, branch, checkpoint.head).catch(() => {});
  const place = { dataDir: run.dataDir, sessionDir: run.dir, top: checkoutOf(path)! };
  const notes = await restoreCheckpoint(place, checkpoint);
  Deno.writeTextFileSync(doneFile, "", { mode: 0o600 });
  return [
    `the files are as they were before "${step}", in the worktree ${path}`,
    ...warning ? [warning] : [],
    ...notes,
  ];
}
