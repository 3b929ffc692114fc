/** Continue adds each file that `--mcp` names to the user's configuration, for that launch. */
import { join } from "node:path";
import type { McpServer } from "../../../protocol/agent_spec.ts";
import type { LaunchExtras } from "../../launch/extras.ts";
import { textOfFiles, writeStarters } from "../../launch/mcp.ts";
import type { LaunchContext } from "../cli.ts";
import { homeOf } from "./home.ts";

export function addMcpServers(servers: readonly McpServer[], launch: LaunchContext): LaunchExtras {
  const userConfig = textOfFiles([join(homeOf(launch), "config.yaml")]);
  const args = [...writeStarters(launch.dir, servers, userConfig)].map(([name, { script }]) => {
    const mcpServers = [{ name, command: "sh", args: [script] }];
    const path = `${script}.yaml`;
    const block = JSON.stringify({ name, version: "1.0.0", schema: "v1", mcpServers });
    Deno.writeTextFileSync(path, block, { mode: 0o600 });
    return `--mcp=${path}`;
  });
  return { args };
}
