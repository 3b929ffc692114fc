/** Passes MCP messages between stdio and a server on HTTP. */
import process from "node:process";
import {
  isJSONRPCRequest,
  type JSONRPCMessage,
  type JSONRPCRequest,
  type RequestId,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { Failure, messageOf } from "../failure.ts";
import { within } from "../wait.ts";

const INTERNAL_ERROR = -32603;
/** How long the server gets to hear that its session is over. */
const GOODBYE_MS = 2000;

/** Resolves when stdin closes. */
export async function bridgeTo(url: string, headers: Record<string, string>): Promise<void> {
  const cli = new StdioServerTransport(process.stdin, process.stdout);
  const server = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
  const closed = Promise.withResolvers<void>();
  const awaited = new Map<RequestId | undefined, (response: JSONRPCMessage) => void>();
  /** The CLI's own `initialize`, and the latest time that it was made again. */
  let handshake: JSONRPCRequest | undefined;
  let renewal: { of: string; done: Promise<void> } | undefined;

  /** Gives the response. It throws if the stream ends without one, and cannot be taken up. */
  function ask(request: JSONRPCRequest): Promise<JSONRPCMessage> {
    return new Promise<JSONRPCMessage>((resolve, reject) => {
      awaited.set(request.id, resolve);
      const onRequestStreamEnd = (): void => reject(new Failure("its answer was cut off"));
      server.send(request, { onRequestStreamEnd }).catch(reject);
    }).finally(() => awaited.delete(request.id));
  }

  async function initializeAgain(): Promise<void> {
    await ask({ ...handshake!, id: crypto.randomUUID() });
    await server.send({ jsonrpc: "2.0", method: "notifications/initialized" });
  }

  /** A 404 says that the server has forgotten the session, and has done nothing. */
  async function askInSession(request: JSONRPCRequest): Promise<JSONRPCMessage> {
    await renewal?.done.catch(() => renewal = undefined);
    const session = server.sessionId;
    try {
      return await ask(request);
    } catch (error) {
      const isForgotten = error instanceof SdkHttpError && error.status === 404;
      if (!isForgotten || session === undefined || request === handshake) throw error;
      if (renewal?.of !== session) renewal = { of: session, done: initializeAgain() };
      await renewal.done;
      return await ask(request);
    }
  }

  cli.onclose = closed.resolve;
  cli.onmessage = (message) => {
    // Nothing waits for a notification or a response, so nobody can be told that one was lost.
    if (!isJSONRPCRequest(message)) return void server.send(message).catch(() => {});
    if (message.method === "initialize") handshake = message;
    askInSession(message).catch((cause): JSONRPCMessage => ({
      jsonrpc: "2.0",
      id: message.id,
      error: { code: INTERNAL_ERROR, message: `the HTTP server failed: ${messageOf(cause)}` },
    })).then((response) => cli.send(response)).catch(closed.resolve);
  };
  server.onmessage = (message) => {
    // Each later request must name the version that the two ends have agreed on.
    const version = "result" in message && message.result.protocolVersion;
    if (typeof version === "string") server.setProtocolVersion(version);
    if ("method" in message) cli.send(message).catch(closed.resolve);
    else awaited.get(message.id)?.(message);
  };
  await server.start();
  await cli.start();
  await closed.promise;
  await within(GOODBYE_MS, server.terminateSession().catch(() => {}));
  await server.close();
}
