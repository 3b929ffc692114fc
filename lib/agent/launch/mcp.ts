/** What several CLIs share in how they take MCP servers. */
import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Failure } from "../../failure.ts";
import type { McpServer } from "../../protocol/agent_spec.ts";
import { shellQuote } from "../../terminal/printable.ts";
import { writeLaunchFile } from "./files.ts";

/**
 * Writes `servers` as `{"mcpServers": {NAME: ...}}`, each with `fields` too, and gives the path.
 * A server's variables often hold tokens, which other users could read on a command line.
 */
export function writeMcpConfig(dir: string, servers: readonly McpServer[], fields = {}): string {
  const entries = servers.map((
    { name, timeoutMs: timeout, ...server },
  ) => [name, { ...fields, ...server, timeout }]);
  const config = { mcpServers: Object.fromEntries(entries) };
  return writeLaunchFile(dir, "mcp.json", JSON.stringify(config));
}

function starterOf({ command, args, env }: McpServer): string {
  const exports = Object.entries(env).map(([name, value]) => {
    if (!/^[A-Za-z_]\w*$/.test(name)) throw new Failure(`"${name}" is not a variable's name`);
    return `export ${name}=${shellQuote(value)}\n`;
  });
  return `${exports.join("")}exec ${[command, ...args].map(shellQuote).join(" ")}\n`;
}

/** A server as a script to run. */
export interface Starter extends Pick<McpServer, "timeoutMs"> {
  readonly script: string;
}

/**
 * Writes a shell script that starts each server, for a CLI that takes servers only in its arguments
 * or its environment. Other users can read the first, and the model's shell inherits the second.
 *
 * Such a CLI also merges a server with the user's own of the same name, and can then fail to start.
 * So a name that occurs anywhere in `userConfig` gets a number after it. Gives the scripts by name.
 */
export function writeStarters(
  dir: string,
  servers: readonly McpServer[],
  userConfig: string,
): Map<string, Starter> {
  const taken = new Set(userConfig.match(/[\w-]+/g));
  const starters = new Map<string, Starter>();
  for (const server of servers) {
    const wanted = server.name.replace(/[^\w-]/g, "_") || "server";
    let name = wanted;
    for (let number = 2; taken.has(name) || starters.has(name); number++) {
      name = `${wanted}_${number}`;
    }
    const script = writeLaunchFile(dir, `mcp-${starters.size}.sh`, starterOf(server));
    starters.set(name, { script, timeoutMs: server.timeoutMs });
  }
  return starters;
}

/** `name` in `dir` and in each directory above it, which is where CLIs look for a project's files. */
export function upwardsFrom(dir: string, name: string): string[] {
  return [join(dir, name), ...dirname(dir) === dir ? [] : upwardsFrom(dirname(dir), name)];
}

/** The text of those of `paths` that exist. */
export function textOfFiles(paths: readonly string[]): string {
  return paths.filter(existsSync).map((path) => readFileSync(path, "utf8")).join("\n");
}
