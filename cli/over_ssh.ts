/** `--ssh HOST`: logs in to reach that machine's sessions, or runs the command on an older one. */
import type { Sessions } from "../lib/client/session.ts";
import { connectOverSsh } from "../lib/client/ssh_sessions.ts";
import type { Actor } from "../lib/protocol/events.ts";
import type { RunRequest } from "../lib/ssh/remote_messages.ts";
import { Ssh } from "../lib/ssh/ssh.ts";
import { SSH_FAILED } from "../lib/ssh/ssh_failure.ts";
import { Failure } from "../lib/failure.ts";
import { printable, printableLines } from "../lib/terminal/printable.ts";
import { onAbort } from "../lib/wait.ts";
import { type Invocation, OlderFarSide } from "./command.ts";
import { note, write } from "./print.ts";
import { stdinText } from "./stdin.ts";
import { EndingSignals } from "../lib/signals.ts";

/** Three of these go unanswered before `ssh` gives up, so that a dead link ends a `send --wait`. */
const KEEP_ALIVE = "ServerAliveInterval=15";

const tell = (line: string): void => note(printable(line));

/** Logs in. A signal meanwhile ends this process, but only once `ssh` has restored the terminal. */
export async function logIn(
  host: string,
  dataDir: string | undefined,
  from: Actor,
): Promise<Sessions> {
  using signals = new EndingSignals();
  try {
    const { signal } = signals;
    return await connectOverSsh({ host, dataDir, from, mayPrompt: true, signal, tell });
  } catch (error) {
    if (signals.exitCode) Deno.exit(signals.exitCode);
    const older = error instanceof Failure && error.message.includes("request is not understood");
    throw older ? new OlderFarSide(error.message, "denied") : error;
  }
}

/** The first release takes no calls of `Sessions`, but runs these commands whole. */
export async function runOnFirstRelease(
  command: RunRequest["command"],
  invocation: Invocation,
): Promise<number> {
  const { ssh: host, ...flags } = invocation.flags;
  const [name, text] = invocation.operands;
  const operands = command === "send" ? [name, "-"] : invocation.operands;
  const stdin = command !== "send" ? undefined : text === "-" ? await stdinText() : text;
  const options = Object.entries(flags).filter(([, value]) => value)
    .map(([name, value]) => value === true ? `--${name}` : `--${name}=${value}`);
  const args = [...options, "--", ...operands];
  using signals = new EndingSignals();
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
