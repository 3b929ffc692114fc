/** The routes that concern all sessions at once. */
import * as z from "zod";
import { installedProfiles } from "../agent/profiles/installed.ts";
import { defaultProfile, readableName, ROOMY_SIZE } from "../client/starting/new_agent.ts";
import { type OpenRequest, openRequests, stepRequest } from "../client/requests.ts";
import { refuseUsedName } from "../client/starting/same_session.ts";
import type { Sessions } from "../client/session.ts";
import { Failure } from "../failure.ts";
import type { Listed } from "../protocol/session_info.ts";
import type { StartSpec } from "../protocol/start_spec.ts";
import { within } from "../wait.ts";
import { merged, polled } from "../polling.ts";
import { type Route, route, typedPath } from "./route.ts";
import type { Runs } from "../flows/runs.ts";
import type { RunSummary } from "../flows/views/types.ts";
import * as schemas from "./schemas.ts";
import { respondWithStream } from "./streams.ts";

const QUESTIONS_POLL_MS = 150;

/** A change in the fleet. `sessions`, `questions` and `runs` each replace all that came before. */
export type FleetNews =
  | { type: "sessions"; sessions: Listed[] }
  | { type: "session"; session: Listed }
  | { type: "removed"; name: string }
  | { type: "questions"; questions: OpenRequest[] }
  | { type: "runs"; runs: RunSummary[] };

export const FLEET_ROUTES: readonly Route[] = [
  route({
    id: "listSessions",
    method: "get",
    path: "/sessions",
    summary: "Every session, and every flow step that is running",
    gives: z.array(schemas.Listed),
    handle: ({ sessions }) => sessions.list(),
  }),
  route({
    id: "start",
    method: "post",
    path: "/sessions",
    summary: "Start an agent, or any program",
    body: schemas.Start,
    gives: schemas.Started,
    as: "created",
    async handle({ context, sessions, body }): Promise<Response> {
      const spec = await startSpecOf(body);
      if (spec.agent) await refuseUsedName(sessions, spec.name);
      const session = await sessions.start(spec);
      if (body.prompt !== undefined) await session.prompt(body.prompt);
      return context.json({ ...await session.info(), warnings: session.warnings }, 201);
    },
  }),
  route({
    id: "listRequests",
    method: "get",
    path: "/requests",
    summary: "All that waits for an answer, oldest first",
    gives: z.array(schemas.Request),
    handle: ({ sessions }) => openRequests(sessions),
  }),
  route({
    id: "listAgents",
    method: "get",
    path: "/agents",
    summary: "The agents that can be started",
    gives: schemas.Agents,
    async handle(): Promise<schemas.Agents> {
      const cwd = Deno.cwd();
      const agents = installedProfiles(cwd).map(({ name }) => name);
      return { agents, default: agents.length > 0 ? await defaultProfile(cwd) : undefined, cwd };
    },
  }),
  route({
    id: "fleetEvents",
    method: "get",
    path: "/events",
    summary: "The sessions, human steps and runs as they are, and then each change",
    gives: schemas.FleetNews,
    as: "events",
    handle: ({ context, openCalls, sessions, runs }) =>
      respondWithStream(context, openCalls, (signal) => fleetNews(sessions, runs, signal)),
  }),
];

async function startSpecOf(start: schemas.Start): Promise<StartSpec> {
  const { name, model, command, promptPattern, branch } = start;
  if (name?.includes("/")) throw new Failure("a session's name has no '/'", "usage");
  const cwd = typedPath(start.cwd ?? ".");
  const profile = start.agent ?? (command?.length ? undefined : await defaultProfile(cwd));
  if (profile && promptPattern) throw new Failure("promptPattern is not for an agent", "usage");
  if (!profile && model) throw new Failure("model needs an agent", "usage");
  return {
    name,
    nameAfter: profile && readableName(profile, cwd, branch),
    agent: profile ? { profile, model } : promptPattern ? { promptPattern } : undefined,
    command,
    cwd,
    worktree: start.worktree || branch ? { branch } : undefined,
    size: ROOMY_SIZE,
  };
}

function fleetNews(
  sessions: Sessions,
  runs: Runs,
  signal: AbortSignal,
): AsyncIterable<FleetNews> {
  const readQuestions = async (): Promise<FleetNews> => (
    { type: "questions", questions: (await sessions.questions()).map(stepRequest) }
  );
  return merged<FleetNews>(signal, [
    (signal) => sessionNews(sessions, signal),
    (signal) => polled(readQuestions, { everyMs: QUESTIONS_POLL_MS, signal }),
    async function* (signal): AsyncIterable<FleetNews> {
      for await (const listed of runs.watch(signal)) yield { type: "runs", runs: listed };
    },
  ]);
}

async function* sessionNews(sessions: Sessions, signal: AbortSignal): AsyncIterable<FleetNews> {
  const rows = sessions.watch(signal)[Symbol.asyncIterator]();
  try {
    // The first list is what the watch gives at once. One read apart from it could differ.
    const first: Listed[] = [];
    let next = rows.next();
    for (let row; (row = await within(0, next)) && !row.done; next = rows.next()) {
      if (row.value.state === "removed") break;
      first.push(row.value);
    }
    yield { type: "sessions", sessions: first };
    for (let row; !(row = await next).done; next = rows.next()) {
      if (row.value.state === "removed") yield { type: "removed", name: row.value.name };
      else yield { type: "session", session: row.value };
    }
  } finally {
    await rows.return?.();
  }
}
