/** The routes of flow runs. */
import { statSync } from "node:fs";
import * as z from "zod";
import { Decision } from "../flows/journal/entries.ts";
import type { DriveOptions, Run } from "../flows/runs.ts";
import { CheckedFlow, RunStatus, RunSummary, StepDetail } from "../flows/views/types.ts";
import { refusal } from "./guards.ts";
import { type Call, type Route, route, typedPath } from "./route.ts";
import { Word } from "./schemas.ts";
import { respondWithStream } from "./streams.ts";

const Place = {
  file: Word.describe("A flow file, from `cwd`."),
  cwd: Word.optional().describe("Where its steps run. By default, the server's own directory."),
};
const Drive = {
  capacity: z.int().optional().describe("The most steps that run at once. By default, 4."),
  nonInteractive: z.boolean().optional().describe("Fail whatever would wait for a person."),
};
const StartRun = z.strictObject({
  ...Place,
  ...Drive,
  id: Word.optional().describe("By default, one made from the time."),
  inputs: z.record(z.string(), z.string()).optional(),
  reuse: Word.optional().describe("A run whose results are taken over, as far as they stand."),
  from: Word.optional().describe("With `reuse`, a step to run again."),
});
const ResumeRun = z.strictObject({
  ...Drive,
  decisions: z.record(z.string(), Decision).optional().describe("By the step's id."),
  allowHumanInfluenced: z.boolean().optional(),
});
const Begun = z.object({ run_id: z.string(), warnings: z.array(z.string()) });

function resolved(given: { file: string; cwd?: string }): { file: string; cwd: string } {
  const cwd = typedPath(given.cwd ?? ".");
  const file = typedPath(given.file, cwd);
  // Reading a pipe or a terminal would never end.
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw refusal(400, `there is no file ${file}`);
  }
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw refusal(400, `there is no directory ${cwd}`);
  }
  return { file, cwd };
}

function into(warnings: string[]): DriveOptions["onWarning"] {
  return (each) =>
    void warnings.push(typeof each === "string" ? each : `${each.field}: ${each.message}`);
}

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
    id: "checkFlow",
    method: "get",
    path: "/flow",
    summary: "What a flow file holds, such as its inputs, or what is wrong with it",
    query: z.strictObject(Place),
    gives: CheckedFlow,
    handle({ runs, query }): Promise<CheckedFlow> {
      const { file, cwd } = resolved(query);
      return runs.check(file, cwd);
    },
  }),
  route({
    id: "startRun",
    method: "post",
    path: "/runs",
    summary: "Start a run of a flow file. It outlives the server",
    body: StartRun,
    gives: Begun,
    as: "created",
    async handle({ context, runs, body }): Promise<Response> {
      const warnings: string[] = [];
      const run = await runs.start({ ...body, ...resolved(body), onWarning: into(warnings) });
      return context.json({ run_id: run.id, warnings }, 201);
    },
  }),
  route({
    id: "resumeRun",
    method: "post",
    path: "/runs/{run}/resume",
    summary: "Go on with a run, after deciding about the steps that hold it up",
    body: ResumeRun,
    gives: Begun,
    async handle(call): Promise<object> {
      const warnings: string[] = [];
      const run = await runOf(call);
      await run.resume({ ...call.body, onWarning: into(warnings) });
      return { run_id: run.id, warnings };
    },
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
