/** The routes that read and steer one session. */
import * as z from "zod";
import { encode } from "../bytes.ts";
import { answerRequest, openRequest } from "../client/requests.ts";
import type { Turn } from "../client/session.ts";
import { Failure, messageOf } from "../failure.ts";
import { Allowance } from "../protocol/allowance.ts";
import { MAX_MESSAGE_BYTES } from "../protocol/session_info.ts";
import { refusal, wantsWebSocket } from "./guards.ts";
import { type Route, route, sessionOf } from "./route.ts";
import * as schemas from "./schemas.ts";
import { respondLater, respondWithSocket, respondWithStream } from "./streams.ts";
import { relayTerminal } from "./terminal.ts";

/** Three weeks, about the longest that a timer runs. */
const MAX_TIMEOUT_SECONDS = 2_000_000;

const After = z.union([schemas.Count, z.enum(["conversation", "last-turn"])]);

export const SESSION_ROUTES: readonly Route[] = [
  route({
    id: "getSession",
    method: "get",
    path: "/sessions/{name}",
    summary: "Where a session stands. A flow's step is named RUN%2FSTEP",
    gives: schemas.Session,
    handle: async (call) => await (await sessionOf(call)).info(),
  }),
  route({
    id: "prompt",
    method: "post",
    path: "/sessions/{name}/turns",
    summary: "Queue a prompt, and with `wait` get its reply",
    query: z.strictObject({
      wait: schemas.Switch.describe("Answer once the turn has ended."),
      timeout: schemas.Count.pipe(z.number().max(MAX_TIMEOUT_SECONDS)).optional()
        .describe("Wait this many seconds at most. The turn goes on."),
    }),
    body: schemas.Prompt,
    gives: z.union([schemas.Reply, schemas.Receipt]),
    async handle(call): Promise<object> {
      const { body: { text, id }, query: { timeout, wait = timeout !== undefined } } = call;
      if (encode(text).length > MAX_MESSAGE_BYTES) {
        throw refusal(413, "a message may have 1 MiB; send a path");
      }
      const session = await sessionOf(call);
      if (wait && !(await session.info()).profile) {
        throw refusal(400, `"${session.name}" is not an agent, so it has no reply to wait for`);
      }
      using held = new DisposableStack();
      if (wait) held.use(call.openCalls.admit());
      const turn = await session.prompt(text, { id });
      if (wait) return respondLater(held.move(), (left) => replyTo(turn, left, timeout));
      return { id: turn.id, state: turn.state, duplicate: turn.duplicate };
    },
  }),
  route({
    id: "answer",
    method: "post",
    path: "/sessions/{name}/answer",
    summary: "Answer an agent's request, or a flow's human step",
    body: schemas.Answer,
    gives: schemas.Answered,
    async handle(call): Promise<object> {
      const { sessions, body: { request, option, text } } = call;
      const name = call.context.req.param("name")!;
      // A human step has no session.
      if (!name.includes("/")) await sessionOf(call);
      const open = await openRequest(sessions, name);
      if (open?.request !== request) {
        // Neither call can answer anything now. Each throws what became of that request.
        const session = await sessions.find(name);
        if (session) await session.answer(request, option, { text });
        else await sessions.answerQuestion(name, { request, option, text });
        throw new Failure(`that request of "${name}" is no longer open, so nothing was answered`);
      }
      return { name, request, ...await answerRequest(sessions, open, option, text) };
    },
  }),
  route({
    id: "listTurns",
    method: "get",
    path: "/sessions/{name}/turns",
    summary: "The record of each turn of its present conversation, oldest first",
    query: z.strictObject({
      after: schemas.Count.optional().describe("Only those after the turn of this number."),
      first: schemas.Count.optional().describe("Only this many, from the start."),
      last: schemas.Count.optional().describe("Only this many, from the end."),
    }),
    gives: z.array(schemas.TurnRecord),
    handle: async (call) => await (await sessionOf(call)).turns(call.query),
  }),
  route({
    id: "getInbox",
    method: "get",
    path: "/sessions/{name}/inbox",
    summary: "The messages that wait, and the prompt of a turn that failed",
    gives: schemas.Inbox,
    handle: async (call) => await (await sessionOf(call)).inbox(),
  }),
  route({
    id: "steerInbox",
    method: "post",
    path: "/sessions/{name}/inbox",
    summary: "Hold or release the inbox, or send one message again or drop it",
    body: schemas.InboxAction,
    gives: schemas.Inbox,
    handle: async (call) => await (await sessionOf(call)).inbox(call.body),
  }),
  route({
    id: "allow",
    method: "post",
    path: "/sessions/{name}/allow",
    summary: "Add rules, which also answer the open request, or set the budget",
    body: z.strictObject(Allowance.shape),
    gives: Allowance,
    async handle(call): Promise<object> {
      await (await sessionOf(call)).allow(call.body);
      return call.body;
    },
  }),
  route({
    id: "cancel",
    method: "post",
    path: "/sessions/{name}/cancel",
    summary:
      "Interrupt or unqueue a turn, or end the wait at a usage limit. Its `end` event follows",
    body: schemas.Cancel,
    gives: z.object({ turn: z.string().nullable() }),
    async handle(call): Promise<object> {
      const session = await sessionOf(call);
      const { profile, agent, inbox } = await session.info();
      if (!profile) throw new Failure(`"${session.name}" is not an agent, so it has no turns`);
      const limited = agent?.state === "limited" ? inbox?.failed?.id : undefined;
      const turn = call.body.turn ?? agent?.turn ?? limited ?? null;
      if (turn !== null) await session.cancel(turn);
      return { turn };
    },
  }),
  route({
    id: "stop",
    method: "post",
    path: "/sessions/{name}/stop",
    summary: "End a session and all its processes",
    gives: schemas.Outcome,
    handle: async (call) => await (await sessionOf(call)).stop(),
  }),
  route({
    id: "restart",
    method: "post",
    path: "/sessions/{name}/restart",
    summary: "Start a session that is not running as it was started before",
    gives: schemas.Session,
    async handle(call): Promise<object> {
      const { name } = await sessionOf(call);
      return await (await call.sessions.restart(name)).info();
    },
  }),
  route({
    id: "screen",
    method: "get",
    path: "/sessions/{name}/screen",
    summary: "The rows of its screen, or of its last one",
    query: z.strictObject({
      scrollback: schemas.Switch.describe("Put the history first."),
      ansi: schemas.Switch.describe("Keep the colours."),
    }),
    gives: z.object({ lines: z.array(z.string()) }),
    handle: async (call) => ({ lines: await (await sessionOf(call)).screen(call.query) }),
  }),
  route({
    id: "sessionEvents",
    method: "get",
    path: "/sessions/{name}/events",
    summary: "Its log, then each event as it happens, until it ends. Resumes from Last-Event-ID",
    query: z.strictObject({
      after: After.optional().describe("A `seq`, or the start of a part of the log."),
      follow: schemas.Switch.describe("With `false`, stop at what is logged now."),
    }),
    gives: schemas.Event,
    as: "events",
    async handle(call): Promise<Response> {
      const { context, openCalls, query } = call;
      const lastSeen = context.req.header("Last-Event-ID");
      const after = lastSeen ? schemas.Count.safeParse(lastSeen).data : query.after;
      if (lastSeen && after === undefined) throw refusal(400, "Last-Event-ID is not an event's id");
      const until = query.follow === false ? "now" : "end";
      const session = await sessionOf(call);
      return respondWithStream(
        context,
        openCalls,
        (signal) => session.events({ after, until, signal }),
      );
    },
  }),
  route({
    id: "terminal",
    method: "get",
    path: "/sessions/{name}/terminal",
    summary: "Its terminal, as a WebSocket. Binary messages are output, and a driver's are keys",
    query: z.strictObject({
      mode: z.enum(["view", "drive"]).default("view"),
      cols: schemas.Side.describe("With `rows`, the size that a driver gives it."),
      rows: schemas.Side,
    }),
    gives: schemas.TerminalNews,
    as: "websocket",
    async handle(call): Promise<Response> {
      const { context, openCalls, query: { mode, cols, rows } } = call;
      const size = cols && rows ? { cols, rows } : undefined;
      if ((cols || rows) && (!size || mode === "view")) {
        throw refusal(400, "a size takes both cols and rows, and mode=drive");
      }
      const info = await (await sessionOf(call)).info();
      if (!wantsWebSocket(context)) throw refusal(426, "this takes a WebSocket");
      if (info.state !== "running") throw new Failure(`"${info.name}" is not running`);
      return respondWithSocket(
        context,
        openCalls,
        (socket, signal) => relayTerminal(socket, info, { mode, size, signal }),
      );
    },
  }),
];

/** What `send --wait --json` prints. A caller that leaves ends the wait, and not the turn. */
async function replyTo(turn: Turn, left: AbortSignal, timeout?: number): Promise<object> {
  const deadline = timeout === undefined ? [] : [AbortSignal.timeout(1000 * timeout)];
  try {
    const ended = await turn.wait({
      signal: AbortSignal.any([left, ...deadline]),
    });
    const { type: _type, seq: _seq, at: _at, from: _from, typed: _typed, ...reply } = ended;
    return reply;
  } catch (cause) {
    const lack = deadline[0]?.aborted
      ? { error: `no reply in ${timeout} s; the turn goes on`, timedOut: true }
      : { error: messageOf(cause), interrupted: true };
    return { turn: turn.id, result: "failed", reply: "", ...lack };
  }
}
