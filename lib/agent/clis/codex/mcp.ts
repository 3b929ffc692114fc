/** Gives Codex MCP servers, which it takes only as arguments. */
import { join } from "node:path";
import type { McpServer } from "../../../protocol/agent_spec.ts";
import type { LaunchExtras } from "../../launch/extras.ts";
import { textOfFiles, upwardsFrom, writeStarters } from "../../launch/mcp.ts";
import type { LaunchContext } from "../cli.ts";

export function addMcpServers(servers: readonly McpServer[], launch: LaunchContext): LaunchExtras {
  const { dir, cwd, env, args } = launch;
  const config = textOfFiles([
    "/etc/codex/config.toml",
    join(env.CODEX_HOME || join(env.HOME ?? "/", ".codex"), "config.toml"),
    ...upwardsFrom(cwd, ".codex/config.toml"),
  ]);
  const starters = writeStarters(dir, servers, [config, ...args].join("\n"));
  return {
    args: [...starters].flatMap(([name, { script, timeoutMs }]) => {
      const fields = ['command="/bin/sh"', `args=[${JSON.stringify(script)}]`];
      if (timeoutMs) fields.push(`tool_timeout_sec=${Math.ceil(timeoutMs / 1000)}`);
      return ["-c", `mcp_servers.${name}={${fields.join(",")}}`];
    }),
  };
}
