/** One start of an agent: its command line, and the source of evidence that goes with it. */
import { join } from "node:path";
import { Failure, messageOf } from "../failure.ts";
import { makePrivateDir } from "../store/layout.ts";
import type { AgentPort } from "./agent.ts";
import { modelArgs, resumeArgs } from "./command.ts";
import type { Evidence } from "./evidence/evidence.ts";
import { SOURCES } from "./evidence/sources.ts";
import { mcpExtras } from "./mcp.ts";
import type { Profile } from "./profile.ts";

export interface Launch {
  readonly command: string[];
  /** The child's whole environment. */
  readonly env: Record<string, string>;
  readonly evidence?: Evidence;
}

/** Removes what a launch wrote in the session directory: hooks, their payloads, MCP settings. */
export function removeLaunchFiles(dir: string): void {
  try {
    Deno.removeSync(join(dir, "agent"), { recursive: true });
  } catch {
    // There are none, or the disk is read-only and the next launch will say so.
  }
}

export function prepareLaunch(
  port: AgentPort,
  profile: Profile,
  conversation: string | undefined,
  ring: () => void,
): Launch {
  const dir = join(port.dir, "agent");
  const env = { ...port.env, ...profile.env };
  removeLaunchFiles(port.dir);
  try {
    makePrivateDir(dir);
    const args = [...profile.command.slice(1), ...port.command];
    const context = { dir, args, env, conversation, ring };
    const evidence = profile.evidence && SOURCES[profile.evidence](context);
    const mcp = mcpExtras(profile, port.spec.mcpServers ?? [], dir, env);
    const command = [
      ...profile.command,
      ...resumeArgs(profile, conversation),
      ...modelArgs(profile, port.spec.model),
      ...evidence?.launch.args ?? [],
      ...mcp.args ?? [],
      ...port.command,
    ];
    return { command, env: { ...env, ...evidence?.launch.env, ...mcp.env }, evidence };
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure(`cannot prepare the agent's files in ${dir}: ${messageOf(error)}`);
  }
}
