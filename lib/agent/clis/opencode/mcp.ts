/** Gives OpenCode MCP servers, through the variable that adds to its configuration. */
import { join } from "node:path";
import { parse } from "../../../deps/jsonc.ts";
import type { McpServer } from "../../../protocol/agent_spec.ts";
import type { LaunchExtras } from "../../launch/extras.ts";
import { textOfFiles, upwardsFrom, writeStarters } from "../../launch/mcp.ts";
import type { LaunchContext } from "../cli.ts";

export function addMcpServers(servers: readonly McpServer[], launch: LaunchContext): LaunchExtras {
  const { dir, cwd, env } = launch;
  const configHome = env.XDG_CONFIG_HOME || join(env.HOME ?? "/", ".config");
  const files = ["opencode.json", "opencode.jsonc"].flatMap((name) => [
    join(configHome, "opencode", name),
    ...upwardsFrom(cwd, name),
    ...upwardsFrom(cwd, join(".opencode", name)),
  ]);
  const content = env.OPENCODE_CONFIG_CONTENT ?? "{}";
  const config = textOfFiles(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG, ...files] : files);
  const own = parse(content);
  const mcp = { ...own?.mcp };
  for (
    const [name, { script, timeoutMs }] of writeStarters(dir, servers, `${config}\n${content}`)
  ) {
    mcp[name] = { type: "local", command: ["/bin/sh", script], timeout: timeoutMs };
  }
  return { env: { OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...own, mcp }) } };
}
