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
import { firstLine } from "../lines.ts";
import { sessionFile } from "../store/layout.ts";
import { connectSocket } from "../wire/socket.ts";
import { type Supervisor, WorkerRequest } from "./supervisor.ts";

const Answer = z.union([z.object({ name: z.string() }), z.object({ error: z.string() })]);
type Answer = z.infer<typeof Answer>;

/** A worker that has started. One that is `forOneCall` ends when this is disposed of, or lost. */
export interface Started extends Disposable {
  readonly name: string;
}

async function sendLine(connection: Deno.UnixConn, value: WorkerRequest | Answer): Promise<void> {
  let bytes = encode(`${JSON.stringify(value)}\n`);
  while (bytes.length > 0) bytes = bytes.subarray(await connection.write(bytes));
}

/** Asks the host in `dir` for a worker. */
export async function askHostForWorker(dir: string, request: WorkerRequest): Promise<Started> {
  const gone = new Failure("your session's host does not answer; ask the user to restart it");
  const connection = await connectSocket(sessionFile(dir, "workers.sock"))
    .catch(() => Promise.reject(gone));
  await sendLine(connection, request);
  const { line, rest } = await firstLine(connection.readable);
  const hangUp = (): void => void rest.cancel().catch(() => {});
  const answer = line === undefined ? undefined : Answer.parse(JSON.parse(line));
  if (answer && "name" in answer) return { name: answer.name, [Symbol.dispose]: hangUp };
  hangUp();
  throw answer ? new Failure(answer.error) : gone;
}

/** The host's side of one such request. */
export async function answerRequest(
  connection: Deno.UnixConn,
  supervisor: Supervisor,
): Promise<void> {
  const { line = "", rest } = await firstLine(connection.readable);
  try {
    const request = WorkerRequest.parse(JSON.parse(line));
    const worker = await supervisor.start(request);
    const told = await sendLine(connection, { name: worker.name }).then(() => true, () => false);
    await rest.read().catch(() => {});
    if (request.forOneCall || !told) await worker.stop();
  } catch (error) {
    await sendLine(connection, { error: messageOf(error) });
  } finally {
    await rest.cancel();
  }
}
