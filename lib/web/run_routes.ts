/** The routes that read flow runs. */
import * as z from "zod";
import { polled } from "./polling.ts";
import { type Route, route } from "./route.ts";
import { readRun, readStep, type RunGraph, RunList } from "./runs.ts";
import * as schemas from "./schemas.ts";
import { respondWithStream } from "./streams.ts";

const RUN_POLL_MS = 150;

/** The time of a step that is under way grows at every reading, so only whole seconds count. */
function fingerprint(run: RunGraph): string {
  const steps = run.steps.map((step) => ({ ...step, elapsed_ms: 0 }));
  const isTicking = run.steps.some(({ status }) => status === "running" || status === "waiting");
  return JSON.stringify([{ ...run, steps }, isTicking && Math.floor(Date.now() / 1000)]);
}

export const RUN_ROUTES: readonly Route[] = [
  route({
    id: "listRuns",
    method: "get",
    path: "/runs",
    summary: "Every flow run, newest first",
    gives: z.array(schemas.RunSummary),
    handle: ({ dataDir }) => new RunList(dataDir).read(),
  }),
  route({
    id: "getRun",
    method: "get",
    path: "/runs/{run}",
    summary: "Where a run and each of its steps stand",
    gives: schemas.Run,
    handle: ({ context, dataDir }) => readRun(dataDir, context.req.param("run")!),
  }),
  route({
    id: "runEvents",
    method: "get",
    path: "/runs/{run}/events",
    summary: "The run now, and again whenever it changes",
    gives: schemas.Run,
    as: "events",
    async handle({ context, dataDir, openCalls }): Promise<Response> {
      const id = context.req.param("run")!;
      const read = (): Promise<RunGraph> => readRun(dataDir, id);
      // A run that does not exist is refused before the stream begins.
      await read();
      return respondWithStream(
        context,
        openCalls,
        (signal) => polled(read, { everyMs: RUN_POLL_MS, signal, fingerprint }),
      );
    },
  }),
  route({
    id: "getStep",
    method: "get",
    path: "/runs/{run}/steps/{step}",
    summary: "What a step is to do, its gate, and its latest output",
    gives: schemas.StepDetail,
    handle: ({ context: { req }, dataDir }) =>
      readStep(dataDir, req.param("run")!, req.param("step")!),
  }),
];
