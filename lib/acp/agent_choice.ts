/** Which agent a session runs, and what that agent can be given. */
import type { McpServer as EditorServer, SessionConfigOption } from "@agentclientprotocol/sdk";
import type { Profile } from "../agent/profiles/profile.ts";
import { installedProfiles } from "../agent/profiles/installed.ts";
import type { McpServer } from "../protocol/agent_spec.ts";
import { selfCommand, selfVariables } from "../self.ts";

export const AGENT_OPTION = "agent";

/** The option that lets the user swap `current` for another installed agent. */
export function agentOption(current: string, cwd: string): SessionConfigOption {
  const options = installedProfiles(cwd)
    .map(({ name, description }) => ({ value: name, name: description || name }));
  if (!options.some(({ value }) => value === current)) {
    options.push({ value: current, name: current });
  }
  return {
    id: AGENT_OPTION,
    name: "Agent",
    description: "It can be changed until the first prompt.",
    type: "select",
    currentValue: current,
    options,
  };
}

function byName(pairs: readonly { name: string; value: string }[]): Record<string, string> {
  return Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
}

/**
 * `server` as one on stdio. An HTTP server is bridged, since its address and headers hold secrets
 * and some CLIs would take them only in their arguments.
 */
function onStdio(server: EditorServer): McpServer | undefined {
  const { name } = server;
  if ("command" in server) {
    return { name, command: server.command, args: server.args, env: byName(server.env) };
  }
  if (server.type !== "http") return undefined;
  const [command, ...args] = selfCommand();
  const bridge = JSON.stringify({ url: server.url, headers: byName(server.headers) });
  const env = { ...selfVariables(), RELAYKIT_BRIDGE: bridge };
  return { name, command, args: [...args, "sidechannel", "bridge"], env };
}

/** Those of an editor's servers that `profile` can be started with. */
export function serversFor(profile: Profile, servers: readonly EditorServer[]): McpServer[] {
  return profile.mcp ? servers.flatMap((server) => onStdio(server) ?? []) : [];
}

/** Says which `servers` the agent goes without. It has no `profile` if it was running already. */
export function missingServers(
  servers: readonly EditorServer[],
  profile: Profile | undefined,
): string | undefined {
  const missing = servers.filter((server) => !profile?.mcp || !onStdio(server));
  if (missing.length === 0) return undefined;
  const why = !profile
    ? "it was running already"
    : profile.mcp
    ? "only stdio and HTTP servers are passed on"
    : "it cannot be given any at launch";
  const names = missing.map(({ name }) => JSON.stringify(name)).join(", ");
  return `the agent does not have the editor's MCP servers ${names}, since ${why}; ` +
    "set them up in the CLI itself";
}
