/** The MCP server through which an agent delegates: its tools, as a model sees them. */
import process from "node:process";
import { type CallToolResult, McpServer, type ServerContext } from "@modelcontextprotocol/server";
import { serveStdio, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";
import { installedProfiles } from "../agent/profiles/installed.ts";
import { messageOf } from "../failure.ts";
import { VERSION } from "../version.ts";
import { onAbort } from "../wait.ts";
import { MAX_WAIT_SECONDS } from "../workers/tree.ts";
import * as actions from "./actions.ts";
import { LongCall } from "./call.ts";
import type { Team } from "./team.ts";

const DEFAULT_WAIT_SECONDS = 3600;

const Name = z.string().min(1).max(256);
const Worker = Name.describe("The worker's name");
const Timeout = z.number().positive().max(MAX_WAIT_SECONDS).default(DEFAULT_WAIT_SECONDS)
  .describe("How long to wait, in seconds");

/** Serves the CLI on stdio, until it hangs up or `signal` aborts. Then it ends the open calls. */
export async function serveMcp(team: Team, signal: AbortSignal): Promise<void> {
  const calls = new Set<Promise<unknown>>();
  const transport = new StdioServerTransport(process.stdin, process.stdout);
  const connection = serveStdio(() => buildServer(team, calls), { transport });
  const closed = Promise.withResolvers<void>();
  const { onclose } = transport;
  transport.onclose = (): void => {
    onclose?.();
    closed.resolve();
  };
  using _ = onAbort(signal, closed.resolve);
  await closed.promise;
  await connection.close();
  await Promise.all(calls);
}

function buildServer(team: Team, calls: Set<Promise<unknown>>): McpServer {
  const server = new McpServer({ name: "relaykit", version: VERSION });
  const answer = (work: Promise<string[]>): Promise<CallToolResult> => {
    const result = work.then(
      (texts) => ({ content: texts.map((text) => ({ type: "text" as const, text })) }),
      (error) => ({ content: [{ type: "text" as const, text: messageOf(error) }], isError: true }),
    );
    calls.add(result);
    return result.finally(() => calls.delete(result));
  };
  const during = async (
    context: ServerContext,
    seconds: number,
    work: (call: LongCall) => Promise<string[]>,
  ): Promise<string[]> => {
    using call = new LongCall(context, team.lead.session, seconds);
    return await work(call);
  };

  const agents = installedProfiles(team.lead.cwd).map(({ name }) => name).join(", ");
  const job = {
    agent: Name.describe(`Which agent is to do it. Installed here: ${agents || "none"}`),
    message: z.string().describe("The whole task. The worker sees nothing of your conversation"),
    model: Name.optional().describe("A model of that agent, if not its default"),
    worktree: z.boolean().optional().describe(
      "Work in a new Git worktree and branch, made from the last commit, and not in your directory",
    ),
  };

  server.registerTool(
    "handoff",
    {
      description: "Give a task to a new worker, which is another coding agent, and wait for its " +
        "reply. The worker then ends. The user answers its approvals; you cannot.",
      inputSchema: z.strictObject({ ...job, timeout: Timeout }),
    },
    ({ timeout, ...task }, context) =>
      answer(during(context, timeout, (call) => actions.handoff(team, task, call))),
  );

  server.registerTool("assign", {
    description: "Give a task to a new worker, which is another coding agent, and return at " +
      "once, so that several can work together. Its result comes to you later, once. The worker " +
      "stays for more tasks until you call stop_worker.",
    inputSchema: z.strictObject(job),
  }, (task) => answer(actions.assign(team, task)));

  server.registerTool("send_message", {
    description: "Queue a message for one of your workers, whose result then comes as for " +
      "assign; or for your lead, or another of its workers. The reply that ends your own turn " +
      "goes to your lead by itself, so do not send that.",
    inputSchema: z.strictObject({
      message: z.string(),
      to: Name.optional().describe("The name of who gets it. By default, your lead"),
    }),
  }, ({ message, to }) => answer(actions.sendMessage(team, message, to)));

  server.registerTool("list_workers", {
    description: "List your workers, and what each is doing.",
    inputSchema: z.strictObject({}),
    annotations: { readOnlyHint: true },
  }, () => answer(actions.listWorkers(team)));

  server.registerTool(
    "wait_for_workers",
    {
      description: "Wait until your workers have finished, and get the results that you have not " +
        "had yet. Those will then not come as messages. A timeout leaves the workers working.",
      inputSchema: z.strictObject({
        workers: z.array(Name).max(256).optional().describe(
          "Their names. By default, all of yours",
        ),
        any: z.boolean().default(false).describe("Return as soon as one has a result"),
        timeout: Timeout,
      }),
      annotations: { readOnlyHint: true },
    },
    ({ workers, any, timeout }, context) =>
      answer(during(context, timeout, (call) => actions.waitForWorkers(team, workers, any, call))),
  );

  server.registerTool("read_worker", {
    description:
      "Read a worker's latest reply, or the rest of one that was cut. It may have ended.",
    inputSchema: z.strictObject({
      worker: Worker,
      offset: z.int().min(0).default(0).describe("The character to start at"),
      task: Name.optional().describe("Which task's reply, as the note on a cut one says"),
    }),
    annotations: { readOnlyHint: true },
  }, ({ worker, offset, task }) => answer(actions.readWorker(team, worker, offset, task)));

  server.registerTool("cancel_worker", {
    description: "Interrupt a worker and drop the tasks that you have queued for it. It stays.",
    inputSchema: z.strictObject({ worker: Worker }),
  }, ({ worker }) => answer(actions.cancelWorker(team, worker)));

  server.registerTool("stop_worker", {
    description: "End a worker, with all its processes and its own workers.",
    inputSchema: z.strictObject({ worker: Worker }),
  }, ({ worker }) => answer(actions.stopWorker(team, worker)));
  return server;
}
