/** What a session, or one of its turns, changed in its checkout, and who had a hand in that. */
import { compareCheckpoints, type Comparison } from "../../checkpoints/compare.ts";
import { MAX_PATCH_BYTES } from "../../checkpoints/patch.ts";
import { describeLeftOut, nameSome } from "../../checkpoints/wording.ts";
import { Failure, hasCode, messageOf } from "../../failure.ts";
import { exists } from "../../files.ts";
import { checkoutOf } from "../../git/branch.ts";
import { commitOf } from "../../git/worktree.ts";
import type { DiffOptions } from "../../protocol/diff.ts";
import type { SessionInfo } from "../../protocol/session_info.ts";
import { readTurns } from "../../store/turn_records.ts";
import type { Diff } from "../../turns/diff_text.ts";
import { neighboursIn } from "./checkout_sharing.ts";
import { findTurn, ownerOf, SessionCheckpoints, type Stretch } from "./stretches.ts";

const NOTHING: Comparison = { files: [], patch: "", leftOut: [], notes: [] };

export async function readDiff(info: SessionInfo, options: DiffOptions = {}): Promise<Diff> {
  if (options.base && options.turn !== undefined) {
    throw new Failure("a diff is of one turn or against the base, and not both", "usage");
  }
  const diff = await (options.base ? diffAgainstBase : diffOfTurns)(info, options);
  if (!diff.cut) return diff;
  const cut = `the patch stops before ${MAX_PATCH_BYTES >> 20} MiB; name paths to see the rest`;
  return { ...diff, notes: [...diff.notes, cut] };
}

async function diffAgainstBase(info: SessionInfo, options: DiffOptions): Promise<Diff> {
  const [{ compareWithBase }, { baseOf, shortRef }] = await Promise.all([
    import("../../checkpoints/against_base.ts"),
    import("../../tasks/task.ts"),
  ]);
  const { name, directory } = info;
  const top = exists(directory) ? checkoutOf(directory) : undefined;
  if (!top) {
    const next = `'relaykit diff ${name}' shows what it changed`;
    throw new Failure(`"${name}" worked in ${directory}, which is now no Git checkout; ${next}`);
  }
  const base = await baseOf(top);
  if (!base) {
    throw new Failure(`"${name}" has no base branch: its repository has no main or master`);
  }
  if (!await commitOf(top, base)) {
    const next = `'relaykit diff ${name}' shows what it changed`;
    throw new Failure(`the base of "${name}", ${shortRef(base)}, is gone; ${next}`);
  }
  return { turns: [], ...await compareWithBase(top, base, options) };
}

async function diffOfTurns(info: SessionInfo, options: DiffOptions): Promise<Diff> {
  const { name, dir, profile } = info;
  if (!profile) {
    throw new Failure(`"${name}" has no agent, so no checkpoints; try 'git diff' there`);
  }
  const checkpoints = new SessionCheckpoints(info);
  const turn = options.turn === undefined ? undefined : await findTurn(info, options.turn);
  const { stretches, notes } = turn ? checkpoints.ofTurn(turn) : await checkpoints.ofSession();
  const turns = turn ? [turn] : readTurns(dir);
  const compared = [];
  for (const stretch of stretches) {
    compared.push({ stretch, ...await compare(info, stretch, options) });
  }
  // One patch fits one checkout, so it is that of the last in which the agent changed something.
  const changed = compared.filter(({ files, leftOut }) => files.length + leftOut.length > 0);
  const last = changed.pop() ?? compared.at(-1);
  if (!last) return { turns, ...NOTHING, notes };

  const { stretch: { before, after }, ...shown } = last;
  const elsewhere = changed.map(({ stretch, files, leftOut }) => {
    const paths = [...files.map(({ path }) => path), ...leftOut];
    return `it also changed files in ${stretch.before.top}: ${nameSome(paths)}`;
  });
  const where = compared.length > 1 ? [`these changes are in ${before.top}`] : [];
  const skipped = typeof after === "string" ? [] : checkpoints.skippedIn(after);
  const large = describeLeftOut(skipped.map((path) => ({ path, reason: "large" })), "left out");
  const [from, to] = turn ? [turn.at, turn.endedAt] : [info.startedAt, info.outcome?.endedAt];
  const others = neighboursIn(info, before.top!, from, to).map((other) => `"${other.name}"`);
  const shared = others.length > 0
    ? [`this checkout is shared with ${others.join(", ")}, whose changes show here too`]
    : [];
  return {
    turns,
    ...shown,
    leftOut: [...shown.leftOut, ...skipped],
    notes: [...where, ...elsewhere, ...shared, ...notes, ...shown.notes, ...large],
  };
}

async function compare(
  info: SessionInfo,
  { before, after, ...between }: Stretch,
  { paths, form }: DiffOptions,
): Promise<Comparison> {
  try {
    return await compareCheckpoints(ownerOf(info), before, after, { ...between, paths, form });
  } catch (error) {
    const cause = messageOf(error);
    if (hasCode(error, "no-checkpoint")) throw new Failure(`"${info.name}" has no diff: ${cause}`);
    if (before.store) throw error;
    const borrowed = "an earlier release recorded this with objects of the repository's";
    throw new Failure(`${borrowed}, which may have been removed since: ${cause}`);
  }
}
