import { bridgeTo } from "../lib/mcp/http_bridge.ts";
import { defineCommand } from "./command.ts";

export default defineCommand({
  details: "Serves on stdio the HTTP MCP server that RELAYKIT_BRIDGE describes, as `acp` sets it.",
  flags: {},
  examples: [],
  async run(): Promise<number> {
    const { url, headers } = JSON.parse(Deno.env.get("RELAYKIT_BRIDGE") ?? "{}");
    await bridgeTo(url, headers);
    return 0;
  },
});
