/**
 * How `relaykit mcp` has the lead's host start a worker: one line of JSON each way, on a socket in
 * the lead's directory.
 *
 * A worker that the MCP server started itself would die whenever the lead's CLI does, and would get
 * whatever environment that CLI gives its servers: Codex drops API keys, and others add their own
 * settings. One that the host starts gets the environment in which the user started the lead.
 */
import { encode } from "../bytes.ts";
import * as z from "../deps/zod.ts";
import { Failure, messageOf } from "../failure.ts";
import { sessionFile } from "../store/layout.ts";
import { Channel, type Link } from "../wire/channel.ts";
import { connectSocket } from "../wire/socket.ts";
import { type Supervisor, WorkerRequest } from "./supervisor.ts";

/** Either line holds a few names, or one sentence. */
const MAX_LINE_BYTES = 64 << 10;

const Answer = z.union([z.object({ name: z.string() }), z.object({ error: z.string() })]);
type Answer = z.infer<typeof Answer>;

/** A worker that has started. One that is `forOneCall` ends when this is disposed of, or lost. */
export interface Started extends Disposable {
  readonly name: string;
}

function sendLine(channel: Channel, value: WorkerRequest | Answer): Promise<void> {
  return channel.write(encode(`${JSON.stringify(value)}\n`));
}

/** Asks the host in `dir` for a worker. */
export async function askHostForWorker(dir: string, request: WorkerRequest): Promise<Started> {
  const gone = new Failure("your session's host does not answer; ask the user to restart it");
  const link = await connectSocket(sessionFile(dir, "workers.sock")).catch(() => undefined);
  if (!link) throw gone;
  const channel = new Channel(link);
  await sendLine(channel, request);
  const line = await channel.readLine(MAX_LINE_BYTES);
  const answer = line === undefined ? undefined : Answer.parse(JSON.parse(line));
  if (answer && "name" in answer) {
    return { name: answer.name, [Symbol.dispose]: () => channel.close() };
  }
  channel.close();
  throw answer ? new Failure(answer.error) : gone;
}

/** The host's side of one such request. */
export async function serveWorkerRequest(link: Link, supervisor: Supervisor): Promise<void> {
  using channel = new Channel(link);
  try {
    const request = WorkerRequest.parse(JSON.parse(await channel.readLine(MAX_LINE_BYTES) ?? ""));
    const worker = await supervisor.start(request);
    await sendLine(channel, { name: worker.name });
    // Nothing more is sent, so this read ends when whoever asked hangs up or dies.
    await channel.readBytes();
    if (request.forOneCall || channel.writeError) await worker.stop();
  } catch (error) {
    await sendLine(channel, { error: messageOf(error) });
  }
}
