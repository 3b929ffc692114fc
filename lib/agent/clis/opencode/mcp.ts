/** Gives OpenCode MCP servers, through the variable that adds to its configuration. */
import { join } from "node:path";
import { parse } from "../../../deps/jsonc.ts";
import type { McpServer } from "../../../protocol/agent_spec.ts";
import type { LaunchExtras } from "../../launch/extras.ts";
import { textOfFiles, upwardsFrom, writeStarters } from "../../launch/mcp.ts";
import type { LaunchContext } from "../cli.ts";

export function addMcpServers(
  servers: readonly McpServer[],
  launch: LaunchContext,
  cli = "opencode",
): LaunchExtras {
  const prefix = cli.toUpperCase();
  const { dir, cwd, env } = launch;
  const configHome = env.XDG_CONFIG_HOME || join(env.HOME ?? "/", ".config");
  const files = [`${cli}.json`, `${cli}.jsonc`].flatMap((name) => [
    join(configHome, cli, name),
    ...upwardsFrom(cwd, name),
    ...upwardsFrom(cwd, join(`.${cli}`, name)),
  ]);
  const content = env[`${prefix}_CONFIG_CONTENT`] ?? "{}";
  const named = env[`${prefix}_CONFIG`];
  const config = textOfFiles(named ? [named, ...files] : files);
  const own = parse(content);
  const mcp = { ...own?.mcp };
  for (
    const [name, { script, timeoutMs }] of writeStarters(dir, servers, `${config}\n${content}`)
  ) {
    mcp[name] = { type: "local", command: ["/bin/sh", script], timeout: timeoutMs };
  }
  return { env: { [`${prefix}_CONFIG_CONTENT`]: JSON.stringify({ ...own, mcp }) } };
}
