/** The runs of a data directory on this machine. */
import { resolve } from "node:path";
import { Failure, messageOf } from "../failure.ts";
import { polled } from "../polling.ts";
import type { Actor } from "../protocol/events.ts";
import { enclosingAgent } from "../store/enclosing_agent.ts";
import { resolveDataDir } from "../store/layout.ts";
import { yieldToEventLoop } from "../wait.ts";
import { Refusal } from "./file/fault.ts";
import { planOf } from "./file/plan.ts";
import { runInputs } from "./file/inputs.ts";
import {
  existingJournal,
  journalStamp,
  listRuns,
  newRunId,
  StoredRun,
} from "./journal/stored_run.ts";
import { LocalRun } from "./local_run.ts";
import type { OpenRunsOptions, Run, Runs, RunSpec } from "./runs.ts";
import { planRerun } from "./steps/rerun.ts";
import { asText } from "./steps/values.ts";
import { summaryOf } from "./views/status.ts";
import type { CheckedFlow, RunSummary } from "./views/types.ts";

const LIST_POLL_MS = 500;
/** A run in one of these changes only with its journal. Any other may have live processes. */
const AT_REST = ["succeeded", "failed", "declined", "budget_exceeded", "parked", "unreadable"];

export class LocalRuns implements Runs {
  readonly #dataDir: string;
  readonly #from: Actor;
  #known = new Map<string, { stamp: string; summary: RunSummary }>();

  constructor({ dataDir, from = { kind: "script" } }: OpenRunsOptions = {}) {
    this.#dataDir = resolveDataDir(dataDir);
    this.#from = enclosingAgent() ?? from;
  }

  async check(file: string, cwd = "."): Promise<CheckedFlow> {
    const { loadFlow } = await import("./file/check.ts");
    try {
      const { flow, warnings } = await loadFlow(file, resolve(cwd));
      const inputs = Object.entries(flow.inputs ?? {}).map(([name, input]) => ({
        name,
        description: input?.description,
        default: input?.default === undefined ? undefined : asText(input.default),
      }));
      const steps = planOf(flow.steps).all.map(({ step }) => step.id);
      return {
        faults: [],
        warnings,
        name: flow.name,
        description: flow.description,
        steps,
        inputs,
      };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return {
        error: error.reason,
        faults: [...error.faults],
        warnings: [],
        steps: [],
        inputs: [],
      };
    }
  }

  async start(spec: RunSpec): Promise<Run> {
    const { file, id = newRunId(), reuse, onWarning } = spec;
    if (spec.from !== undefined && reuse === undefined) {
      throw new Failure("--from needs --reuse, to name the run that has that step", "usage");
    }
    const cwd = resolve(spec.cwd ?? ".");
    const { loadFlow } = await import("./file/check.ts");
    const { flow, warnings } = await loadFlow(file, cwd);
    using old = reuse === undefined ? undefined : StoredRun.read(this.#dataDir, reuse);
    const inputs = runInputs(flow, spec.inputs ?? {}, old?.state.inputs);
    const from = old && spec.from !== undefined ? planRerun(flow, old, spec.from) : undefined;
    for (const warning of warnings) onWarning?.(warning);
    const run = this.#run(id);
    await run.drive({ spawn: { flow, file: resolve(file), cwd, inputs, reuse, from } }, spec);
    return run;
  }

  // deno-lint-ignore require-await
  async open(id: string): Promise<Run> {
    existingJournal(this.#dataDir, id);
    return this.#run(id);
  }

  async list(): Promise<RunSummary[]> {
    const found = new Map<string, { stamp: string; summary: RunSummary }>();
    for (const id of listRuns(this.#dataDir)) {
      const stamp = journalStamp(this.#dataDir, id);
      const known = this.#known.get(id);
      const isCurrent = known?.stamp === stamp && AT_REST.includes(known.summary.status);
      found.set(id, isCurrent ? known : { stamp, summary: await this.#summarise(id) });
      // Reading many journals must not hold up a server's other calls.
      if (!isCurrent) await yieldToEventLoop();
    }
    this.#known = found;
    return Array.from(found.values(), ({ summary }) => summary)
      .sort((a, b) => b.started_at_ms - a.started_at_ms);
  }

  watch(signal: AbortSignal = new AbortController().signal): AsyncIterable<RunSummary[]> {
    return polled(() => this.list(), { everyMs: LIST_POLL_MS, signal });
  }

  #run(id: string): LocalRun {
    return new LocalRun(this.#dataDir, id, this.#from);
  }

  /** One unreadable journal does not hide the other runs. */
  async #summarise(id: string): Promise<RunSummary> {
    try {
      return summaryOf(await this.#run(id).status());
    } catch (error) {
      return {
        run_id: id,
        file: "",
        status: "unreadable",
        started_at_ms: 0,
        needs_person: [],
        steps: 0,
        succeeded: 0,
        human_intervention: false,
        error: error instanceof Refusal ? error.reason : messageOf(error),
      };
    }
  }
}
