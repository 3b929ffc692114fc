/** `--ssh HOST` on `ls`, `screen`, `send` and `stop`: runs the same command on that machine. */
import type { RunRequest } from "../lib/ssh/remote_messages.ts";
import { Ssh } from "../lib/ssh/ssh.ts";
import { SSH_FAILED } from "../lib/ssh/ssh_failure.ts";
import { Failure } from "../lib/failure.ts";
import { printable, printableLines } from "../lib/terminal/printable.ts";
import { onAbort } from "../lib/wait.ts";
import { note, write } from "./print.ts";
import { EndingSignals } from "../lib/signals.ts";

/** Three of these go unanswered before `ssh` gives up, so that a dead link ends a `send --wait`. */
const KEEP_ALIVE = "ServerAliveInterval=15";

export async function runOverSsh(
  command: RunRequest["command"],
  { ssh: host, ...flags }: Readonly<Record<string, string | boolean | undefined>>,
  operands: readonly string[],
  stdin?: string,
): Promise<number> {
  const options = Object.entries(flags).filter(([, value]) => value)
    .map(([name, value]) => value === true ? `--${name}` : `--${name}=${value}`);
  const args = [...options, "--", ...operands];
  using signals = new EndingSignals();
  const tell = (line: string): void => note(printable(line));
  using ssh = new Ssh(`${host}`, { mayPrompt: true, settings: [KEEP_ALIVE], tell });
  using _interruption = onAbort(signals.signal, () => ssh.channel.close());
  try {
    await ssh.ask({ type: "run", command, args, stdin }, signals.signal);
    // The far side sees a pipe, to which it gives an agent's reply unchanged.
    await printOutput(ssh, command === "send" && Deno.stdout.isTerminal());
    const code = await ssh.exit(signals.signal);
    if (code !== SSH_FAILED) return signals.exitCode ?? code;
    const next = command === "send" ? "the message may be queued, so look first" : "try again";
    throw new Failure(`the link to ${host} broke; ${next}`, "unreachable");
  } catch (error) {
    if (signals.exitCode) return signals.exitCode;
    throw error;
  }
}

async function printOutput({ channel }: Ssh, harmless: boolean): Promise<void> {
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  for (let bytes; (bytes = await channel.readBytes());) {
    const text = decoder.decode(bytes, { stream: true });
    write(harmless ? printableLines(text) : text);
  }
}
