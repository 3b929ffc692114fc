/** Adds the runs to a recap, whose sessions include their agent steps. */
import { statIfThere } from "../files.ts";
import { type Recap, type RecapOptions, sumOf } from "../history/recap.ts";
import { join } from "../path.ts";
import { subdirectories } from "../store/layout.ts";
import { isHostAlive } from "../store/lock.ts";
import { openQuestions } from "../store/questions.ts";
import type { Cost } from "../turns/cost.ts";
import { StoredRun } from "./journal/stored_run.ts";
import { openRuns } from "./open.ts";

/** A run in a few words. */
export interface RunRecap {
  readonly name: string;
  readonly status: string;
  readonly needsPerson: boolean;
  readonly steps: { readonly all: number; readonly succeeded: number };
  /** A line for each step that has failed, or that waits for a person. */
  readonly setbacks: readonly string[];
  /** Of all its steps, and of its `llm` steps alone, which no session accounts for. */
  readonly cost?: Cost;
  readonly llmCost?: Cost;
}

export async function withRuns(
  recap: Recap,
  dataDir: string,
  { names, since = 0 }: RecapOptions,
): Promise<Recap & { runs: RunRecap[] }> {
  const asking = openQuestions(dataDir).map(({ name }) => name.split("/")[0]);
  // Reading a journal takes far longer than these looks at its files.
  const isCurrent = (id: string): boolean => {
    const dir = join(dataDir, "runs", id);
    const writtenAt = statIfThere(join(dir, "journal.sqlite"))?.mtime?.getTime() ?? -1;
    return writtenAt >= since || asking.includes(id) || isHostAlive(dir);
  };
  const ids = subdirectories(join(dataDir, "runs"))
    .filter((id) => (names?.includes(id) ?? true) && isCurrent(id));
  const [runs, warnings]: [RunRecap[], string[]] = [[], [...recap.warnings]];
  for (const id of ids) {
    await recapRun(dataDir, id, recap).then(
      (run) => runs.push(run),
      (error) => warnings.push(`the run "${id}" is left out: ${error.message}`),
    );
  }
  const cost = sumOf([recap, ...runs.map(({ llmCost }) => ({ cost: llmCost }))]);
  return { ...recap, runs, cost, warnings };
}

async function recapRun(dataDir: string, id: string, { sessions }: Recap): Promise<RunRecap> {
  const { status, steps, needs_person } = await (await (await openRuns({ dataDir })).open(id))
    .status();
  const setbacks = steps.flatMap((step) => {
    const why = step.question?.question ?? step.attention ?? step.reason;
    if (needs_person.includes(step.id)) return `${step.id} needs a person: ${why ?? step.status}`;
    return step.reason === undefined ? [] : `${step.id} ${step.status}: ${step.reason}`;
  });
  const succeeded = steps.filter((step) => step.status === "succeeded").length;
  const llmCost = costOfLlmSteps(dataDir, id);
  return {
    name: id,
    status,
    needsPerson: needs_person.length > 0,
    steps: { all: steps.length, succeeded },
    setbacks,
    cost: sumOf([...sessions.filter(({ name }) => name.startsWith(`${id}/`)), { cost: llmCost }]),
    llmCost,
  };
}

function costOfLlmSteps(dataDir: string, id: string): Cost | undefined {
  using run = StoredRun.read(dataDir, id);
  const steps = [...run.state.steps.values()].filter(({ step }) => step.type === "llm");
  const results = steps.flatMap(({ history }) => history.map(({ seq }) => run.resultAt(seq)));
  return sumOf(results);
}
