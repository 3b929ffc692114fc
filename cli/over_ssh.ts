/** `--ssh HOST`: logs in to reach that machine's sessions. */
import type { Sessions } from "../lib/client/session.ts";
import { connectOverSsh } from "../lib/client/ssh/ssh_sessions.ts";
import type { Actor } from "../lib/protocol/events.ts";
import { EndingSignals } from "../lib/signals.ts";
import { printable } from "../lib/terminal/printable.ts";
import { note } from "./print.ts";

/** Logs in. A signal meanwhile ends this process, but only once `ssh` has restored the terminal. */
export async function logIn(
  host: string,
  dataDir: string | undefined,
  from: Actor,
): Promise<Sessions> {
  using signals = new EndingSignals();
  const tell = (line: string): void => note(printable(line));
  try {
    const { signal } = signals;
    return await connectOverSsh({ host, dataDir, from, mayPrompt: true, signal, tell });
  } catch (error) {
    if (signals.exitCode) Deno.exit(signals.exitCode);
    throw error;
  }
}
