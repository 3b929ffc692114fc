/**
 * Finds which results of an earlier run still stand for the files as they are now.
 *
 * A result stands if the files are as its step left them, or if all that has changed them since is
 * later steps of that run which succeeded. Anything else was not seen by the step, and undoes it.
 */
import { realpathSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { exists } from "../../files.ts";
import type { Checkpoint } from "../../protocol/checkpoint.ts";
import type { StoredRun } from "../journal/stored_run.ts";
import { difference, RunFiles } from "./files.ts";
import { newPlaceOf } from "./rerun.ts";

const MAX_NAMED = 3;

/** The files for which a result stands, or why it does not. */
export type Standing = { on: Checkpoint } | { why: string };

/** An attempt of a step that succeeded in the end, and the files round it. */
interface Span {
  readonly step: string;
  readonly startSeq: number;
  readonly seq: number;
  readonly before: Checkpoint;
  readonly after: Checkpoint;
  readonly isExact: boolean;
}

/** By the id of each step of `old` that succeeded in a Git checkout. */
export async function standingsOf(
  run: StoredRun,
  old: StoredRun,
  files: RunFiles,
): Promise<Map<string, Standing>> {
  const standings = new Map<string, Standing>();
  for (const [top, spans] of Map.groupBy(spansOf(old), ({ after }) => after.top ?? "")) {
    const place = newPlaceOf(run, old, top);
    const now = place === undefined ? undefined : await files.now(place);
    const judged = now
      ? await judge(
        run,
        spans,
        now,
        flowFilesIn([top, now.top ?? "", run.state.from?.restore?.checkout ?? ""], [run, old]),
      )
      : spans.map(({ step }): [string, Standing] => [step, { why: `its work is in ${top}` }]);
    // The latest attempt at each step comes first.
    for (const [step, standing] of judged) if (!standings.has(step)) standings.set(step, standing);
  }
  return standings;
}

/** What has changed in the checkout since the last attempt of `run` ended, if that can be told. */
export async function changesSinceLastAttempt(run: StoredRun): Promise<string | undefined> {
  const seq = run.state.steps.values().reduce(
    (latest, { history }) => Math.max(latest, history.at(-1)?.seq ?? 0),
    0,
  );
  const left = seq > 0 && run.state.running.size === 0 ? run.resultAt(seq).files?.after : undefined;
  if (!left?.top) return undefined;
  await using files = new RunFiles(run);
  const now = await files.now(left.top);
  const flowFiles = flowFilesIn([left.top], [run]);
  const paths = now &&
    (await difference(run, left, now))?.paths.filter((path) => !flowFiles.has(path));
  return paths?.length ? nameSome(paths) : undefined;
}

function* spansOf(old: StoredRun): Generator<Span> {
  for (const { step, phase, history } of old.state.steps.values()) {
    if (phase.is !== "succeeded") continue;
    for (const { startSeq, seq } of history) {
      const { files, reused_on } = old.resultAt(seq);
      const { before, after, inexact } = reused_on
        ? { before: reused_on, after: reused_on, inexact: false }
        : files ?? {};
      if (!before || !after) continue;
      // A result that was taken over stood at the start of the run, and an answer is to the files
      // as they were when the question was asked.
      const moment = reused_on ? 0 : step.type === "human" ? startSeq : undefined;
      const span = { startSeq: moment ?? startSeq, seq: moment ?? seq };
      yield { step: step.id, ...span, before, after, isExact: !inexact };
    }
  }
}

/** Works back from the last attempt, and keeps in mind those from which the way leads to `now`. */
async function judge(
  run: StoredRun,
  spans: Span[],
  now: Checkpoint,
  flowFiles: Set<string>,
): Promise<[string, Standing][]> {
  const changesByTree = new Map<string | undefined, string[] | undefined>();
  async function changesSince(checkpoint: Checkpoint): Promise<string[] | undefined> {
    if (!changesByTree.has(checkpoint.tree)) {
      const paths = (await difference(run, checkpoint, now))?.paths;
      changesByTree.set(checkpoint.tree, paths?.filter((path) => !flowFiles.has(path)));
    }
    return changesByTree.get(checkpoint.tree);
  }

  const goodTrees = new Set<string>();
  let earliestGoodStart = Infinity;
  const judged: [string, Standing][] = [];
  for (const span of spans.toSorted((a, b) => b.seq - a.seq)) {
    const left = span.isExact ? span.after : span.before;
    // An attempt that was under way as this one ended accounts for what came next.
    const leadsOn = left.tree !== undefined &&
      (goodTrees.has(left.tree) || (span.isExact && earliestGoodStart < span.seq));
    const changes = leadsOn ? [] : await changesSince(left);
    if (changes?.length !== 0) {
      judged.push([span.step, { why: whyChanged(changes) }]);
      continue;
    }
    judged.push([span.step, { on: now }]);
    if (span.before.tree) goodTrees.add(span.before.tree);
    if (span.isExact) earliestGoodStart = Math.min(earliestGoodStart, span.startSeq);
  }
  return judged;
}

function whyChanged(paths: string[] | undefined): string {
  if (!paths) return "the files that it ran on cannot be compared with the present ones";
  return `files have changed since it ran: ${nameSome(paths)}`;
}

function nameSome(paths: string[]): string {
  const more = paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : "";
  return paths.slice(0, MAX_NAMED).join(", ") + more;
}

/** Editing the flow is what `--reuse` is for, and each step's definition is compared by itself. */
function flowFilesIn(tops: string[], runs: StoredRun[]): Set<string> {
  const files = runs.map(({ state: { file } }) =>
    exists(dirname(file)) ? join(realpathSync(dirname(file)), basename(file)) : file
  );
  return new Set(tops.filter(Boolean).flatMap((top) => files.map((file) => relative(top, file))));
}
