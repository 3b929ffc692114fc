/** The routes that look back over all sessions. */
import * as z from "zod";
import { Recap } from "../history/recap.ts";
import { Found, MAX_HITS } from "../history/search.ts";
import { type Route, route } from "./route.ts";
import { Count } from "./schemas.ts";

export const HISTORY_ROUTES: readonly Route[] = [
  route({
    id: "recap",
    method: "get",
    path: "/recap",
    summary: "What each session was asked, how that ended, what changed and what it cost",
    query: z.strictObject({
      since: Count.optional().describe("Only turns that ended after this, in ms since 1970."),
      session: z.string().optional().describe("Only this session and its workers, or this run."),
    }),
    gives: Recap,
    handle: ({ sessions, query: { since, session } }) =>
      sessions.recap({ since, names: session === undefined ? undefined : [session] }),
  }),
  route({
    id: "search",
    method: "get",
    path: "/search",
    summary: "The turns whose prompt, reply, commands or file names have a phrase",
    query: z.strictObject({
      text: z.string(),
      limit: Count.pipe(z.number().min(1).max(MAX_HITS)).optional(),
    }),
    gives: Found,
    handle: ({ sessions, query: { text, limit } }) => sessions.search(text, { limit }),
  }),
];
