/** How a route of the API is declared. One declaration gives both its checks and its OpenAPI entry. */
import type { Context } from "hono";
import * as z from "zod";
import type { Session, Sessions } from "../client/session.ts";
import { messageOf } from "../failure.ts";
import type { Runs } from "../flows/runs.ts";
import { resolve } from "../path.ts";
import { refusal, smallBodyOf } from "./guards.ts";
import type { Pusher } from "./push/pusher.ts";
import type { OpenCalls } from "./streams.ts";

/** What a route has to work with. */
export interface Call<Query = unknown, Body = unknown> {
  readonly context: Context;
  readonly query: Query;
  readonly body: Body;
  readonly dataDir: string;
  readonly sessions: Sessions;
  readonly runs: Runs;
  readonly openCalls: OpenCalls;
  readonly pusher: Pusher;
}

export interface Route<Query = unknown, Body = unknown> {
  readonly id: string;
  readonly method: "get" | "post";
  /** Under `/api`, with parameters in braces. */
  readonly path: string;
  readonly summary: string;
  readonly query?: z.ZodType<Query> & Pick<z.ZodObject, "shape">;
  readonly body?: z.ZodType<Body>;
  /** What it gives; for a stream, each of its values. */
  readonly gives: z.core.$ZodType;
  readonly as?: "created" | "events" | "websocket";
  /** Gives a response, or a value to send as JSON. */
  handle(call: Call<Query, Body>): unknown;
}

/** Declares a route, typing `handle` by its schemas. */
export function route<Query, Body>(declared: Route<Query, Body>): Route {
  return declared as Route;
}

/** The query and the body of a request, checked against what `route` takes. */
export async function inputOf(
  { query, body }: Route,
  context: Context,
): Promise<Pick<Call, "query" | "body">> {
  return {
    query: checked(query ?? z.strictObject({}), context.req.query(), "the query"),
    body: body && checked(body, parseBody(await smallBodyOf(context)), "the body"),
  };
}

function parseBody(text: string): unknown {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw refusal(400, `the body is not JSON: ${messageOf(error)}`);
  }
}

function checked(schema: z.ZodType, value: unknown, what: string): unknown {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const [{ path, message }] = error.issues;
  throw refusal(400, `${path.length > 0 ? `"${path.join(".")}" in ` : ""}${what}: ${message}`);
}

/** The session that the path names. */
export async function sessionOf({ context, sessions }: Call): Promise<Session> {
  const name = context.req.param("name")!;
  const session = await sessions.find(name);
  if (session) return session;
  throw refusal(404, `there is no session "${name}"; GET /api/sessions lists them`);
}

/** A path in full. No shell has seen it, and people write it as they would for one. */
export function typedPath(path: string, from = "."): string {
  return resolve(from, path.replace(/^~(?=\/|$)/, () => Deno.env.get("HOME") ?? "~"));
}
