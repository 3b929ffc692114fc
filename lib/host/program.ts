/** Which program a starting host runs, and where. A session is one program in one directory. */
import { Failure, NameTaken } from "../failure.ts";
import type { HostSpec } from "../protocol/host_spec.ts";
import { readLaunch, type StoredLaunch } from "../store/launch_file.ts";
import { readOutcome } from "../store/outcome.ts";
import { readRecord } from "../store/record.ts";
import { withSameAgent } from "./same_agent.ts";

/** Completes `given` from the interrupted session that it carries on, if there is one. */
export async function settleProgram(
  given: HostSpec,
  warn: (message: string) => void,
): Promise<HostSpec> {
  const { dir, name } = given;
  const last = given.id === undefined ? readRecord(dir) : undefined;
  if (last && given.fresh) {
    throw new NameTaken(`session "${name}" has just been started by someone else`);
  }
  const namesProgram = given.command.length > 0 || given.agent?.profile !== undefined;
  if (!last || readOutcome(dir, last.id)) {
    const spec = namesProgram ? given : { ...given, command: [Deno.env.get("SHELL") || "/bin/sh"] };
    const resumed = given.agent?.resume ? readRecord(dir) : undefined;
    return await withSameAgent(spec, resumed && await readLaunch(dir, resumed), warn);
  }
  const stored = await readLaunch(dir, last);
  return await withSameAgent(carryOn(given, stored, namesProgram, warn), stored, warn);
}

function carryOn(
  given: HostSpec,
  { id: _, ...stored }: StoredLaunch,
  namesProgram: boolean,
  warn: (message: string) => void,
): HostSpec {
  const { name } = given;
  const { cwd } = stored;
  if (cwd !== given.cwd) warn(`"${name}" carries on in its own directory, ${cwd}`);
  const labels = given.labels ?? stored.labels;
  if (!namesProgram) {
    const agent = given.agent ? { ...stored.agent, ...withValues(given.agent) } : stored.agent;
    return { ...stored, ...withValues(given), command: stored.command, agent, cwd };
  }
  if (stored.agent && programOf(stored) !== programOf(given)) {
    throw new Failure(
      `"${name}" is an interrupted session of ${programOf(stored)}, whose prompts are not for ` +
        `another program; 'relaykit restart ${name}' carries it on, and 'relaykit stop' ends it`,
    );
  }
  // Its turns are still followed, although the pattern was left out this time.
  return { ...given, agent: given.agent ?? stored.agent, cwd, labels };
}

function programOf({ agent, command }: Pick<StoredLaunch, "agent" | "command">): string {
  return agent?.profile ? `the agent ${agent.profile}` : command[0];
}

/** `fields` without those that were not given. A switch that is off was not given. */
function withValues<Fields extends object>(fields: Fields): Fields {
  const given = Object.entries(fields).filter(([, value]) =>
    value !== undefined && value !== false
  );
  return Object.fromEntries(given) as Fields;
}
