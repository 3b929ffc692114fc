/** One start of an agent: its command line, and the source of evidence that goes with it. */
import { join, resolve } from "node:path";
import { Failure, messageOf } from "../../failure.ts";
import { makePrivateDir } from "../../store/layout.ts";
import type { AgentLaunch, AgentPort } from "../agent.ts";
import { BUILT_IN } from "../clis/built_in.ts";
import type { LaunchContext } from "../clis/cli.ts";
import { forkArgs, modelArgs, resumeArgs } from "../profiles/command.ts";
import type { Evidence } from "../evidence/evidence.ts";
import type { LaunchExtras } from "./extras.ts";
import type { Profile } from "../profiles/profile.ts";
import type { LaunchPlan } from "./resumption.ts";
import { directoryIn, restartArgs, withoutDirectory, withoutOptions } from "./user_args.ts";

export interface Launch extends AgentLaunch {
  /** Where its arguments tell it to work. */
  readonly worksIn: string;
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

/** The user's arguments, without those whose place `plan` takes. */
function usersArgs({ command }: AgentPort, profile: Profile, plan: LaunchPlan): readonly string[] {
  const grammar = profile.arguments;
  let args = command;
  if (plan.isRestart) args = restartArgs(args, grammar, plan.choosesConversation);
  if (plan.directory !== undefined) args = withoutDirectory(args, grammar);
  return plan.mode?.args ? withoutOptions(args, grammar, grammar.mode) : args;
}

/** The profile's command, without a mode of its own if `plan` has one. */
function profilesCommand({ command, arguments: grammar }: Profile, plan: LaunchPlan): string[] {
  // A short option there may be a wrapper's, as in `npx -y`.
  const longOptions = grammar.mode.filter((option) => option.startsWith("--"));
  return plan.mode?.args ? withoutOptions(command, grammar, longOptions) : command;
}

export function prepareLaunch(
  port: AgentPort,
  profile: Profile,
  plan: LaunchPlan,
  wake: () => void,
): Launch {
  const dir = join(port.dir, "agent");
  const env = { ...port.env, ...profile.env };
  const cwd = plan.directory ?? port.cwd;
  const { conversation } = plan;
  removeLaunchFiles(port.dir);
  try {
    makePrivateDir(dir);
    const start = profilesCommand(profile, plan).filter((word) =>
      !plan.unknownSwitches?.includes(word)
    );
    const rest = usersArgs(port, profile, plan);
    const [program, ...args] = [...start, ...rest];
    const context = { dir, cwd, program, args, env, conversation, wake };
    const evidence = BUILT_IN.get(profile.evidence ?? "")?.openEvidence(context);
    const mcp = mcpExtras(port, profile, context);
    const command = [
      ...start,
      ...resumeArgs(profile, conversation),
      ...forkArgs(profile, plan.fork),
      ...modelArgs(profile, port.spec.model),
      ...plan.mode?.args ?? [],
      ...evidence?.launch.args ?? [],
      ...mcp.args ?? [],
      ...rest,
    ];
    const worksIn = resolve(cwd, directoryIn(rest, profile.arguments) ?? ".");
    return {
      command,
      env: { ...env, ...evidence?.launch.env, ...mcp.env },
      cwd,
      worksIn,
      evidence,
    };
  } catch (error) {
    if (error instanceof Failure) throw error;
    throw new Failure(`cannot prepare the agent's files in ${dir}: ${messageOf(error)}`);
  }
}
