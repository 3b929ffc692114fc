/** One start of an agent: its command line, and the source of evidence that goes with it. */
import { join } from "node:path";
import { Failure, messageOf } from "../failure.ts";
import { makePrivateDir } from "../store/layout.ts";
import type { AgentPort } from "./agent.ts";
import { BUILT_IN } from "./clis/built_in.ts";
import type { LaunchContext } from "./clis/cli.ts";
import { modelArgs, resumeArgs } from "./command.ts";
import type { Evidence } from "./evidence/evidence.ts";
import type { LaunchExtras } from "./launch_extras.ts";
import type { Profile } from "./profile.ts";
import { restartArgs } from "./restart_args.ts";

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

function mcpExtras({ spec }: AgentPort, profile: Profile, context: LaunchContext): LaunchExtras {
  if (!spec.mcpServers?.length) return {};
  const extras = BUILT_IN.get(profile.mcp ?? "")?.addMcpServers?.(spec.mcpServers, context);
  if (extras) return extras;
  throw new Failure(`${profile.name} cannot take MCP servers at launch; set them up in the CLI`);
}

export function prepareLaunch(
  port: AgentPort,
  profile: Profile,
  { conversation, isRestart }: { conversation: string | undefined; isRestart: boolean },
  wake: () => void,
): Launch {
  const dir = join(port.dir, "agent");
  const env = { ...port.env, ...profile.env };
  removeLaunchFiles(port.dir);
  try {
    makePrivateDir(dir);
    const usersArgs = isRestart
      ? restartArgs(port.command, profile.arguments, conversation !== undefined)
      : port.command;
    const [program, ...args] = [...profile.command, ...usersArgs];
    const context = { dir, cwd: port.cwd, program, args, env, conversation, wake };
    const evidence = BUILT_IN.get(profile.evidence ?? "")?.openEvidence(context);
    const mcp = mcpExtras(port, profile, context);
    const command = [
      ...profile.command,
      ...resumeArgs(profile, conversation),
      ...modelArgs(profile, port.spec.model),
      ...evidence?.launch.args ?? [],
      ...mcp.args ?? [],
      ...usersArgs,
    ];
    return { command, env: { ...env, ...evidence?.launch.env, ...mcp.env }, evidence };
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure(`cannot prepare the agent's files in ${dir}: ${messageOf(error)}`);
  }
}
