/** How a command reaches the sessions that its flags ask for. */
import type { Whereabouts } from "../lib/client/command_line.ts";
import { LocalSessions } from "../lib/client/local_sessions.ts";
import type { Sessions } from "../lib/client/session.ts";
import type { Actor } from "../lib/protocol/events.ts";

/** The part of an invocation that says where. */
export interface Where {
  readonly flags: { readonly ssh?: string; readonly "data-dir"?: string };
  readonly dataDir: string;
}

/** Only a data directory that was given is meant for the far side, which has its own default. */
export function whereabouts({ flags, dataDir }: Where): Whereabouts {
  return { ssh: flags.ssh, dataDir: flags.ssh ? flags["data-dir"] : dataDir };
}

/** Who runs this command, for the log. An agent's shell tool has no terminal, and names its session. */
export function caller(): Actor {
  if (Deno.stdin.isTerminal()) return { kind: "person" };
  const name = Deno.env.get("RELAYKIT_SESSION");
  return name ? { kind: "agent", name } : { kind: "script" };
}

export async function sessionsFor({ flags, dataDir }: Where): Promise<Sessions> {
  if (flags.ssh === undefined) return new LocalSessions(dataDir, caller());
  return await (await import("./over_ssh.ts")).logIn(flags.ssh, flags["data-dir"], caller());
}
