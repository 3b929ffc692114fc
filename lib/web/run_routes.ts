/** The routes of flow runs. */
import * as z from "zod";
import type { Run } from "../flows/runs.ts";
import { RunStatus, RunSummary, StepDetail } from "../flows/views/types.ts";
import { type Call, type Route, route } from "./route.ts";
import { respondWithStream } from "./streams.ts";

function runOf({ context, runs }: Call): Promise<Run> {
  return runs.open(context.req.param("run")!);
}

export const RUN_ROUTES: readonly Route[] = [
  route({
    id: "listRuns",
    method: "get",
    path: "/runs",
    summary: "Every flow run, newest first",
    gives: z.array(RunSummary),
    handle: ({ runs }) => runs.list(),
  }),
  route({
    id: "getRun",
    method: "get",
    path: "/runs/{run}",
    summary: "Where a run and each of its steps stand",
    gives: RunStatus,
    handle: async (call) => await (await runOf(call)).status(),
  }),
  route({
    id: "runEvents",
    method: "get",
    path: "/runs/{run}/events",
    summary: "The run now, and again whenever it changes",
    gives: RunStatus,
    as: "events",
    async handle(call): Promise<Response> {
      const run = await runOf(call);
      return respondWithStream(call.context, call.openCalls, (signal) => run.watch(signal));
    },
  }),
  route({
    id: "getStep",
    method: "get",
    path: "/runs/{run}/steps/{step}",
    summary: "What a step is to do, its gate, and the output of each attempt",
    gives: StepDetail,
    handle: async (call) => await (await runOf(call)).step(call.context.req.param("step")!),
  }),
  route({
    id: "cancelRun",
    method: "post",
    path: "/runs/{run}/cancel",
    summary: "End all the processes of a run. It can be resumed",
    gives: RunStatus,
    handle: async (call) => await (await runOf(call)).cancel(),
  }),
];
