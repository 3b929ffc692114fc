/** Passes MCP messages between stdio and a server on HTTP. */
import process from "node:process";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { messageOf } from "../failure.ts";

const INTERNAL_ERROR = -32603;

/** Resolves when stdin closes. */
export async function bridgeTo(url: string, headers: Record<string, string>): Promise<void> {
  const cli = new StdioServerTransport(process.stdin, process.stdout);
  const server = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
  const closed = Promise.withResolvers<void>();
  cli.onclose = closed.resolve;
  cli.onmessage = (message) => {
    server.send(message).catch((cause) => {
      if (!("method" in message && "id" in message)) return;
      const error = {
        code: INTERNAL_ERROR,
        message: `the HTTP server failed: ${messageOf(cause)}`,
      };
      return cli.send({ jsonrpc: "2.0", id: message.id, error });
    });
  };
  server.onmessage = (message) => {
    // Each later request must name the version that the two ends have agreed on.
    const version = "result" in message && message.result.protocolVersion;
    if (typeof version === "string") server.setProtocolVersion(version);
    cli.send(message).catch(closed.resolve);
  };
  await server.start();
  await cli.start();
  await closed.promise;
  await server.close();
}
