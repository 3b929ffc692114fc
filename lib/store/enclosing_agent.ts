/**
 * Whether a process runs inside a hosted agent. Whatever an agent runs has that agent's session in
 * its environment. This keeps a model from answering for its user; it is no wall against one that
 * sets out to hide, since both are the same user to the system.
 */
import { decode } from "../bytes.ts";
import type { Actor } from "../protocol/actor.ts";
import { sessionDir } from "./layout.ts";
import { readRecord } from "./record.ts";

/** Far more parents than any process has. */
const MAX_ANCESTORS = 64;

/** Whether the session `name` follows an agent, if there is such a session. */
function hasAgent(dataDir: string | undefined, name: string): boolean | undefined {
  try {
    const record = dataDir ? readRecord(sessionDir(dataDir, name)) : undefined;
    return record && record.agent !== undefined;
  } catch {
    return undefined;
  }
}

/** The agent that this process runs in, if it runs in one. */
export function enclosingAgent(): Actor | undefined {
  const name = Deno.env.get("RELAYKIT_SESSION");
  if (!name) return undefined;
  // Where the session cannot be read, as from a sandbox: an agent's shell tool has no terminal.
  const isAgent = hasAgent(Deno.env.get("RELAYKIT_DATA_DIR"), name) ?? !Deno.stdin.isTerminal();
  return isAgent ? { kind: "agent", name } : undefined;
}

/**
 * The agent of `dataDir` in which the process `pid` runs, going by the nearest of it and its parents
 * that was started in a session. Only Linux tells.
 */
export function agentAround(pid: number, dataDir: string): Actor | undefined {
  try {
    for (let steps = 0; pid > 1 && steps < MAX_ANCESTORS; steps++) {
      const variables = decode(Deno.readFileSync(`/proc/${pid}/environ`)).split("\0");
      const name = variables.find((each) => each.startsWith("RELAYKIT_SESSION="))?.split("=")[1];
      if (name) {
        const isHere = variables.includes(`RELAYKIT_DATA_DIR=${dataDir}`);
        return isHere && hasAgent(dataDir, name) ? { kind: "agent", name } : undefined;
      }
      const stat = Deno.readTextFileSync(`/proc/${pid}/stat`);
      pid = Number(stat.slice(stat.lastIndexOf(")") + 2).split(" ")[1]);
    }
  } catch {
    // It has ended, or belongs to another user, as a login's first process does.
  }
  return undefined;
}
