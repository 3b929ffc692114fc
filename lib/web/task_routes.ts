/** The routes by which a session's work is reviewed, taken back, forked and landed. */
import * as z from "zod";
import { describeFork, describeLanding } from "../client/summary.ts";
import { Failure } from "../failure.ts";
import { Destination, LandingPlan } from "../protocol/task_types.ts";
import { AgentsProblem } from "../tasks/land/context.ts";
import { type Route, route, sessionOf } from "./route.ts";
import * as schemas from "./schemas.ts";

/** The end of what a landing's hooks and check printed, where a failure is usually told. */
const KEPT_OUTPUT = 64 << 10;

const Word = z.string().min(1).max(100_000).refine((text) => !text.includes("\0"), "holds a NUL");
const Turn = z.union([z.int().min(1), z.literal("last")]).optional();
const Strings = z.array(z.string());

const Undone = z.object({
  turn: z.int(),
  redo: z.boolean(),
  files: z.array(z.object({ path: z.string(), change: z.enum(["added", "modified", "deleted"]) })),
  already: z.boolean().optional().describe("It had been done before, so nothing changed now."),
  notes: Strings,
});

const Forked = z.object({
  session: schemas.Session,
  turn: z.int().describe("How many turns of the other it goes on from."),
  conversation: z.enum(["forked", "account", "none"]),
  notes: Strings,
  summary: z.string(),
});

const Landed = z.object({
  ...Destination.shape,
  isNew: z.boolean().describe("False if the branch had all of the work already."),
  removed: z.object({
    path: z.string(),
    destroyed: Strings,
    trash: z.string().optional(),
    commits: Strings,
  })
    .optional(),
  kept: z.object({ name: z.string(), worktree: z.string().optional(), reason: z.string() })
    .optional(),
  summary: z.string(),
  output: z.string().describe("The last 64 KiB of its steps, its hooks and its check."),
});

export const TASK_ROUTES: readonly Route[] = [
  route({
    id: "diff",
    method: "get",
    path: "/sessions/{name}/diff",
    summary: "What it changed in its checkout",
    query: z.strictObject({
      turn: z.union([z.literal("last"), schemas.Count.pipe(z.number().min(1))]).optional()
        .describe("Only this turn, from 1."),
      base: schemas.Switch.describe("All that differs from where it left its base branch."),
      path: Word.optional().describe("Only this file, directory or pattern."),
      form: z.enum(["readable", "exact", "none"]).optional()
        .describe("`exact` is for 'git apply', and `none` gives only the list of files."),
    }),
    gives: schemas.Diff,
    async handle(call): Promise<object> {
      const { path, ...options } = call.query;
      return await (await sessionOf(call)).diff({ ...options, paths: path ? [path] : undefined });
    },
  }),
  route({
    id: "undo",
    method: "post",
    path: "/sessions/{name}/undo",
    summary: "Take back what a turn changed, or with `redo` bring it again",
    body: z.strictObject({
      turn: Turn.describe("By default, the last that changed files. Give it to make a retry safe."),
      redo: z.boolean().optional(),
      force: z.boolean().optional().describe("Also if other edits may count as the turn's."),
    }),
    gives: Undone,
    handle: async (call) => await (await sessionOf(call)).undo(call.body),
  }),
  route({
    id: "fork",
    method: "post",
    path: "/sessions/{name}/fork",
    summary: "Start a session in a new worktree, with this one's files and conversation",
    body: z.strictObject({
      name: Word.optional(),
      turn: Turn.describe("As it was after this turn. By default, as it is now."),
      agent: Word.optional().describe("A profile. By default, the same."),
      prompt: z.string().optional().describe("What it is to do next."),
    }),
    gives: Forked,
    as: "created",
    async handle(call): Promise<Response> {
      const source = await sessionOf(call);
      const forked = await source.fork(call.body);
      const { session, notes } = forked;
      return call.context.json({
        ...forked,
        session: await session.info(),
        notes: [...session.warnings, ...notes],
        summary: describeFork(source.name, forked),
      }, 201);
    },
  }),
  route({
    id: "planLanding",
    method: "get",
    path: "/sessions/{name}/land",
    summary: "What landing it would have to do",
    gives: LandingPlan,
    handle: async (call) => await (await sessionOf(call)).planLanding(),
  }),
  route({
    id: "land",
    method: "post",
    path: "/sessions/{name}/land",
    summary:
      "Bring its work to its base branch, or to a pull request. It goes on if the caller leaves. " +
      "An error also has `output`, and a `prompt` for the agent if that can mend it",
    body: z.strictObject({
      into: Word.optional().describe("By default, the branch that it started from."),
      squash: z.boolean().optional(),
      force: z.boolean().optional().describe("Also if its work is not whole."),
      message: Word.optional(),
      check: z.union([Word, z.literal("")]).optional()
        .describe("A shell command. By default 'git config relaykit.check'; empty for none."),
      pr: z.boolean().optional(),
      keep: z.boolean().optional().describe("Leave the agent running, in its worktree."),
    }),
    gives: Landed,
    async handle(call): Promise<object> {
      const session = await sessionOf(call);
      using _place = call.openCalls.admit();
      let output = "";
      const onProgress = (text: string): void =>
        void (output = (output + text).slice(-KEPT_OUTPUT));
      try {
        const landed = await session.land({ ...call.body, onProgress });
        return { ...landed, summary: describeLanding(session.name, landed), output };
      } catch (error) {
        if (!(error instanceof Failure) || error.kind !== "failed") throw error;
        // The message itself ends in a command line, for a person at a terminal.
        const problem = error.cause instanceof AgentsProblem ? error.cause : undefined;
        const message = problem
          ? `"${session.name}" has not landed: ${problem.message}`
          : error.message;
        return call.context.json({
          error: message,
          code: error.code,
          output,
          prompt: problem?.prompt,
        }, 409);
      }
    },
  }),
];
