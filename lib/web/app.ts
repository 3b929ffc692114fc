/** The guards, the API and the page, as one handler of requests. */
import { type Context, Hono } from "hono";
import { compress } from "hono/compress";
import { HTTPException } from "hono/http-exception";
import * as z from "zod";
import { LocalSessions } from "../client/local/local_sessions.ts";
import { Failure, type FailureKind, hasCode, messageOf } from "../failure.ts";
import { Refusal } from "../flows/file/fault.ts";
import { LocalRuns } from "../flows/local_runs.ts";
import { BLAME_ROUTES } from "./blame_routes.ts";
import { FLEET_ROUTES } from "./fleet_routes.ts";
import { ownSiteOnly, refusal, securityHeaders, tokenOnly } from "./guards.ts";
import { HISTORY_ROUTES } from "./history_routes.ts";
import { describeApi } from "./openapi.ts";
import type { PageFiles } from "./page_files.ts";
import type { Pusher } from "./push/pusher.ts";
import { PUSH_ROUTES } from "./push/routes.ts";
import { inputOf, type Route, route } from "./route.ts";
import { RUN_ROUTES } from "./run_routes.ts";
import { SESSION_ROUTES } from "./session_routes.ts";
import { OpenCalls } from "./streams.ts";
import { TASK_ROUTES } from "./task_routes.ts";

export interface AppOptions {
  readonly dataDir: string;
  readonly token: string;
  /** The host names to answer to, besides those of loopback. */
  readonly hostNames: readonly string[];
  readonly page: PageFiles;
  readonly pusher: Pusher;
}

export const ROUTES: readonly Route[] = [
  ...FLEET_ROUTES,
  ...SESSION_ROUTES,
  ...TASK_ROUTES,
  ...RUN_ROUTES,
  ...BLAME_ROUTES,
  ...HISTORY_ROUTES,
  ...PUSH_ROUTES,
  route({
    id: "describe",
    method: "get",
    path: "/openapi.json",
    summary: "This description",
    gives: z.looseObject({ openapi: z.string() }),
    handle: () => describeApi(ROUTES),
  }),
];

const STATUS_OF: Readonly<Record<FailureKind, HTTPException["status"]>> = {
  usage: 400,
  denied: 403,
  failed: 409,
  unreachable: 502,
};

export function createApp({ dataDir, token, hostNames, page, pusher }: AppOptions): Hono {
  const app = new Hono();
  const openCalls = new OpenCalls();
  app.use(securityHeaders, ownSiteOnly(hostNames));
  // The page's files hold no secret, and a browser fetches them before it has read the token.
  for (const [path, { type, text }] of Object.entries(page)) {
    app.get(path, compress(), (context) => context.body(text, 200, { "Content-Type": type }));
  }
  app.use(tokenOnly(token));

  for (const each of ROUTES) {
    app.on(each.method, `/api${each.path.replace(/{(\w+)}/g, ":$1")}`, async (context) => {
      // Only a browser says where it comes from, and the guard has seen to it that that is our page.
      const kind = context.req.header("Origin") ? "person" : "script";
      const sessions = new LocalSessions(dataDir, { kind });
      const runs = new LocalRuns({ dataDir, from: { kind } });
      const input = await inputOf(each, context);
      const result = await each.handle({
        context,
        ...input,
        dataDir,
        sessions,
        runs,
        openCalls,
        pusher,
      });
      return result instanceof Response ? result : context.json(result as object);
    });
  }
  app.notFound((context) =>
    respondWithError(refusal(404, "there is no such route; see /api/openapi.json"), context)
  );
  app.onError(respondWithError);
  return app;
}

function respondWithError(error: Error, context: Context): Response {
  const message = messageOf(error).replace(/^REFUSED \S+ /, "");
  const code = error instanceof Failure ? error.code : undefined;
  return context.json({ error: message, code }, statusOf(error));
}

function statusOf(error: Error): HTTPException["status"] {
  if (error instanceof HTTPException) return error.status;
  if (error instanceof Refusal) return error.refused === "run_not_found" ? 404 : 409;
  if (hasCode(error, "no-such-step")) return 404;
  return error instanceof Failure ? STATUS_OF[error.kind] : 500;
}
