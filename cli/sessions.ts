/** How a command reaches the sessions that its flags ask for. */
import type { Whereabouts } from "../lib/client/command_line.ts";
import { LocalSessions } from "../lib/client/local/local_sessions.ts";
import type { Sessions } from "../lib/client/session.ts";
import type { Actor } from "../lib/protocol/events.ts";
import { enclosingAgent } from "../lib/store/enclosing_agent.ts";

/** The part of an invocation that says where. */
export interface Where {
  readonly flags: { readonly ssh?: string; readonly "data-dir"?: string };
  readonly dataDir: string;
}

/** Only a data directory that was given is meant for the far side, which has its own default. */
export function whereabouts({ flags, dataDir }: Where): Whereabouts {
  return { ssh: flags.ssh, dataDir: flags.ssh ? flags["data-dir"] : dataDir };
}

/** Who runs this command, for the log and for the gate that answers pass. */
export function caller(): Actor {
  return enclosingAgent() ?? { kind: Deno.stdin.isTerminal() ? "person" : "script" };
}

export async function sessionsFor({ flags, dataDir }: Where): Promise<Sessions> {
  if (flags.ssh === undefined) return new LocalSessions(dataDir, caller());
  return await (await import("./over_ssh.ts")).logIn(flags.ssh, flags["data-dir"], caller());
}
