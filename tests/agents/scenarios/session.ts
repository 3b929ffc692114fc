/** Starts the sessions that the scenarios run in. */
import { join } from "node:path";
import { FEATURES } from "../features.ts";
import { realCli } from "../real_cli.ts";

/** A CLI that is set up for the scenarios, and not yet started. */
export async function prepared(name) {
  const cli = await realCli(name);
  cli.features = FEATURES[name];
  cli.secret = crypto.randomUUID();
  cli.features.prepare?.(cli);
  return cli;
}

export function probeServer(cli, env = {}) {
  return {
    name: "probe",
    command: "node",
    args: [join(import.meta.dirname, "../mcp_server.cjs")],
    env: { TOOL: "probe_tool", PROBE_TOKEN: cli.secret, ...env },
  };
}

/** Starts the session as an editor's would be, with `servers` given at launch where it can. */
export async function startSession(cli, command = [], servers = [], more = {}) {
  const { box, name, cwd, features } = cli;
  for (const server of servers) features.addServer?.(cli, server);
  const agent = { profile: name, mcpServers: features.addServer ? [] : servers, ...more.agent };
  const spec = { dir: box.sessionDir(name), name, command, cwd, ...more, agent };
  const host = box.spawn(["sidechannel", "host"]);
  await host.write(`${JSON.stringify(spec)}\n`);
  await host.waitFor("socket");
  cli.client = await cli.connect();
}

/** The one session for all scenarios but the launches: with the user's hooks, and MCP servers. */
export async function startEverydaySession(cli) {
  const { hooks, ownServer, everydayArgs = [] } = cli.features;
  if (typeof ownServer === "function") ownServer(cli, `${cli.model.url}/no-such-server`);
  const args = typeof hooks === "function" ? hooks(cli) : everydayArgs;
  await startSession(cli, args, [probeServer(cli)]);
  await cli.client.idle();
}
