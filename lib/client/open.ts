/** Chooses the kind of `Sessions`. */
import type { Actor } from "../protocol/events.ts";
import { enclosingAgent } from "../store/enclosing_agent.ts";
import { resolveDataDir } from "../store/layout.ts";
import { LocalSessions } from "./local/local_sessions.ts";
import type { Sessions } from "./session.ts";

/** Which sessions to open, and as whom. */
export interface OpenOptions {
  /** By default, the one that the command line uses on that machine. */
  readonly dataDir?: string;
  /** Another machine that has relaykit, as `ssh` names it. Logging in must need no password. */
  readonly ssh?: string;
  /** Who the log names for prompts, answers and cancels. By default, a script, or the agent that runs this. */
  readonly from?: Actor;
}

/**
 * Opens the sessions of this machine, or of another. Disposing of the result leaves them running.
 *
 * @example Ask a Python REPL, and get the reply to that very prompt.
 * ```ts
 * import { openSessions } from "@relaykit/relaykit";
 *
 * await using sessions = await openSessions();
 * const session = await sessions.start({ command: ["python3"], agent: { promptPattern: ">>> $" } });
 * const turn = await session.prompt("6 * 7");
 * console.log((await turn.ended).reply); // 42
 * await session.stop();
 * ```
 */
export async function openSessions(options: OpenOptions = {}): Promise<Sessions> {
  const { dataDir, ssh: host, from = enclosingAgent() ?? { kind: "script" } } = options;
  if (host === undefined) return new LocalSessions(resolveDataDir(dataDir), from);
  const { connectOverSsh } = await import("./ssh/ssh_sessions.ts");
  return await connectOverSsh({ host, dataDir, from: enclosingAgent() ?? from, mayPrompt: false });
}
