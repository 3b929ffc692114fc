/** Gives MCP servers to a CLI for one launch, leaving the user's configuration alone. */
import { join } from "node:path";
import { parse } from "../deps/jsonc.ts";
import { Failure } from "../failure.ts";
import type { LaunchExtras } from "./command.ts";
import type { Profile } from "./profile.ts";
import type { McpServer } from "../protocol/agent_spec.ts";

function byName(servers: readonly McpServer[], entry: (server: McpServer) => object): object {
  return Object.fromEntries(servers.map((server) => [server.name, entry(server)]));
}

/** A server's variables often hold tokens, which other users could read on a command line. */
function privateFile(dir: string, name: string, text: string): string {
  const path = join(dir, name);
  Deno.writeTextFileSync(path, text, { mode: 0o600 });
  return path;
}

/** Codex takes servers only as arguments, so it is told the variables' names, not their values. */
function forCodex(servers: readonly McpServer[]): LaunchExtras {
  const env: Record<string, string> = {};
  const args = servers.flatMap((server, index) => {
    const names = Object.entries(server.env).map(([name, value], at) => {
      if (!/^[A-Za-z_]\w*$/.test(name)) throw new Failure(`"${name}" is not a variable's name`);
      env[`RELAYKIT_MCP_${index}_${at}`] = value;
      return [name, `RELAYKIT_MCP_${index}_${at}`];
    });
    const exports = names.map(([name, carrier]) => `export ${name}="$${carrier}"; `).join("");
    const shell = JSON.stringify([
      "-c",
      `${exports}exec "$@"`,
      "sh",
      server.command,
      ...server.args,
    ]);
    const carriers = JSON.stringify(names.map(([, carrier]) => carrier));
    const key = server.name.replace(/[^\w-]/g, "_");
    return ["-c", `mcp_servers.${key}={command="/bin/sh",args=${shell},env_vars=${carriers}}`];
  });
  return { args, env };
}

/** What to add to a launch for `servers`. Files go in `dir`; `env` is the child's so far. */
export function mcpExtras(
  profile: Profile,
  servers: readonly McpServer[],
  dir: string,
  env: Readonly<Record<string, string>>,
): LaunchExtras {
  if (servers.length === 0) return {};
  const config = (more: object): string => {
    const mcpServers = byName(servers, ({ name: _, ...server }) => ({ ...more, ...server }));
    return privateFile(dir, "mcp.json", JSON.stringify({ mcpServers }));
  };
  switch (profile.mcp) {
    case "claude":
      return { args: [`--mcp-config=${config({})}`] };
    case "copilot":
      return { args: [`--additional-mcp-config=@${config({ type: "local", tools: ["*"] })}`] };
    case "codex":
      return forCodex(servers);
    case "opencode": {
      const own = parse(env.OPENCODE_CONFIG_CONTENT ?? "{}");
      const added = byName(servers, ({ command, args, env }) => ({
        type: "local",
        command: [command, ...args],
        environment: env,
      }));
      const content = JSON.stringify({ ...own, mcp: { ...own?.mcp, ...added } });
      return { env: { OPENCODE_CONFIG_CONTENT: content } };
    }
    case undefined:
      throw new Failure(
        `${profile.name} cannot take MCP servers at launch; set them up in the CLI`,
      );
  }
}
