/** Sets two runs side by side, step by step. */
import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { totalCost } from "../../turns/cost.ts";
import type { Files } from "../journal/entries.ts";
import { isContainer } from "../journal/step_state.ts";
import type { StoredRun } from "../journal/stored_run.ts";
import { difference, filesBetween } from "../steps/files.ts";
import { textFileOf } from "../steps/outputs.ts";
import { summaryOf } from "./status.ts";
import { endedAttempt } from "./step_detail.ts";
import type { ComparedStep, Comparison, RunStatus, StepStatus } from "./types.ts";
import { stepWord } from "./ways_on.ts";

/** Each patch takes a few runs of Git, and nobody reads that of the thousandth item. */
const MAX_PATCHES = 20;

/** A run that is open, and its status. */
export interface Compared {
  readonly run: StoredRun;
  readonly status: RunStatus;
}

interface Side {
  readonly shown: ComparedStep;
  /** Equal for two steps exactly if all of their output is. */
  readonly outputDigest: string;
  readonly files?: Files;
}

export async function compareRuns(a: Compared, b: Compared): Promise<Comparison> {
  const [ofA, ofB] = [await sidesOf(a), await sidesOf(b)];
  const steps: Comparison["steps"] = [];
  let patches = 0;
  for (const id of merged([...ofA.keys()], [...ofB.keys()])) {
    const [one, other] = [ofA.get(id), ofB.get(id)];
    const differs = differences(one, other);
    const hasPatch = differs.includes("files") && patches++ < MAX_PATCHES;
    const patch = hasPatch ? await patchBetween(b.run, one?.files, other?.files) : undefined;
    steps.push({ id, differs, a: one?.shown, b: other?.shown, patch });
  }
  const isSame = ({ differs }: Comparison["steps"][number]): number => Number(differs.length === 0);
  steps.sort((one, other) => isSame(one) - isSame(other));
  return { a: summaryOf(a.status), b: summaryOf(b.status), steps };
}

/** The ids of `first` in order, with each that only `second` has after the one that it followed. */
function merged(first: string[], second: string[]): string[] {
  const shared = new Set(first);
  let anchor: string | undefined;
  const extras = Map.groupBy(second, (id) => shared.has(id) ? (anchor = id, null) : anchor);
  return [...extras.get(undefined) ?? [], ...first.flatMap((id) => [id, ...extras.get(id) ?? []])];
}

/** By id, in the order in which the steps ended. Those that never did come last. */
async function sidesOf({ run, status }: Compared): Promise<Map<string, Side>> {
  const endOf = ({ id }: StepStatus): number =>
    run.state.steps.get(id)!.history.at(-1)?.seq ?? Number.MAX_SAFE_INTEGER;
  const sides = new Map<string, Side>();
  for (const step of status.steps.toSorted((one, other) => endOf(one) - endOf(other))) {
    sides.set(step.id, await sideOf(run, step));
  }
  return sides;
}

async function sideOf(run: StoredRun, step: StepStatus): Promise<Side> {
  const state = run.state.steps.get(step.id)!;
  const results = state.history.map(({ seq }) => run.resultAt(seq));
  const result = run.resultOf(state);
  const costs = results.flatMap(({ cost }) => cost ?? []);
  const [first, last] = [results[0]?.files, results.at(-1)?.files];
  const isOneSpan = first === last || first?.before.top !== last?.after.top;
  const files = isOneSpan ? last : await filesBetween(run, first!.before, last!.after);
  const text = result ? endedAttempt(run, state.step, state.attempt, result).text : "";
  const output = state.choice === undefined
    ? text
    : [state.choice, text].filter(Boolean).join(": ");
  const digest = createHash("sha256").update(output);
  const wholeText = textFileOf(state.step, run.attemptDir(step.id, state.attempt));
  if ((result?.output_truncated ?? result?.output_bytes) && existsSync(wholeText)) {
    for await (const piece of createReadStream(wholeText)) digest.update(piece);
  }
  const { status, exit_code, elapsed_ms, human_intervention, reused_from, item } = step;
  const isKnown = files?.before.tree && files.after.tree && !isContainer(state);
  const shown = {
    status,
    exit_code,
    elapsed_ms,
    human_intervention,
    reused_from,
    item,
    output,
    files_changed: isKnown ? files.changed?.count ?? 0 : undefined,
    files: files?.changed?.paths ?? [],
    cost: costs.length > 0 ? totalCost(costs) : undefined,
  };
  return { shown, outputDigest: digest.digest("hex"), files };
}

function differences(one?: Side, other?: Side): Comparison["steps"][number]["differs"] {
  if (!one || !other) return ["result"];
  const resultOf = ({ shown }: Side): string => `${stepWord(shown)} ${shown.exit_code}`;
  const differs = {
    result: resultOf(one) !== resultOf(other),
    output: one.outputDigest !== other.outputDigest,
    files: one.files?.changed?.digest !== other.files?.changed?.digest,
    mark: one.shown.human_intervention !== other.shown.human_intervention,
  };
  return (["result", "output", "files", "mark"] as const).filter((part) => differs[part]);
}

async function patchBetween(
  run: StoredRun,
  one?: Files,
  other?: Files,
): Promise<string | undefined> {
  if (!one || !other) return undefined;
  const only = [...new Set([one, other].flatMap(({ changed }) => changed?.paths ?? []))];
  return (await difference(run, one.after, other.after, { form: "readable", only }))?.patch;
}
