/** What `new` and `fork` show of a session that they have started. */
import { commandLine, remedyFor, type Whereabouts } from "../lib/client/command_line.ts";
import type { Session } from "../lib/client/session.ts";
import { Failure, hasCode, messageOf } from "../lib/failure.ts";
import type { SessionInfo } from "../lib/protocol/session_info.ts";
import { printable } from "../lib/terminal/printable.ts";
import { note, passOn } from "./print.ts";

/** Shows the output of a set-up that is under way, until it has passed. */
export async function showSetup(session: Session, where: Whereabouts): Promise<void> {
  const { name, task } = await session.info();
  if (!task?.setup) return;
  note(printable(`Setting up "${name}": ${task.setup}`));
  note("Ctrl+C stops watching it; the set-up goes on, and then any prompt.");
  await session.followSetup({ onProgress: passOn }).catch((error) => {
    if (!hasCode(error, "setup-failed")) throw error;
    const remedy = remedyFor(where, name, { kind: "failed", text: "" });
    const shell = commandLine(where, "exec", name);
    throw new Failure(`${messageOf(error)}. ${remedy}, and ${shell} opens a shell there`);
  });
}

export function noteWhereItWorks(
  { name, cwd, branch, task }: SessionInfo,
  where: Whereabouts,
): void {
  const place = branch ? `${cwd} (${branch})` : cwd;
  const attach = commandLine(where, "attach", name, "--mode", "drive");
  note(printable(`It works in ${place}. To drive it: ${attach}`));
  if (task?.setup) note(printable(`Prompts wait for its set-up, which 'ls' shows: ${task.setup}`));
}

/** A prompt that was piped in leaves no keyboard to drive with. */
export function drives({ detach, prompt }: { detach: boolean; prompt?: string }): boolean {
  return !detach && (prompt !== "-" || Deno.stdin.isTerminal());
}
