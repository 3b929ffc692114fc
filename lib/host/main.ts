/**
 * The two processes that relaykit starts for itself: a host, and the reaper of a killed host's
 * child. This file can be run alone, since a project that uses the library has no `relaykit` command.
 */
import { encode } from "../bytes.ts";
import { forgetGitHook } from "../environment.ts";
import { Failure, messageOf, NameTaken } from "../failure.ts";
import { readHostMessage } from "../host_message.ts";
import { HostSpec, type LaunchReport } from "../protocol/host_spec.ts";
import { EndingSignals } from "../signals.ts";
import { sessionFile } from "../store/layout.ts";
import { allowBlocking } from "../terminal/poller.ts";
import { onAbort } from "../wait.ts";
import { type Host, startHost } from "./host.ts";
import { reap } from "./reap.ts";

/** A child that cannot be restarted would otherwise fill the disk with warnings. */
const MAX_LOGGED_WARNINGS = 1000;

/** Runs the host whose spec comes on stdin, with its report on stdout. Gives the exit code. */
export async function runHostProcess(): Promise<number> {
  using signals = new EndingSignals();
  forgetGitHook();
  allowBlocking();
  const { text, rest } = await readHostMessage(Deno.stdin.readable);
  const spec = HostSpec.parse(JSON.parse(text));
  const warnings: string[] = [];
  let host: Host;
  try {
    host = await startHost(spec, (message) => {
      if (warnings.length < MAX_LOGGED_WARNINGS && warnings.push(message)) log(spec.dir, message);
    });
  } catch (error) {
    const kind = error instanceof Failure ? error.kind : "failed";
    report({ error: messageOf(error), kind, taken: error instanceof NameTaken });
    return 1;
  }
  // The launcher then finds the outcome on disk.
  if (spec.watchStart && await host.endsAtOnce()) await host.done;
  report({ id: host.id, socket: host.socket, warnings });
  using _interruption = onAbort(signals.signal, host.interrupt);
  if (spec.tethered) rest.read().then(host.stop, host.stop);
  await host.done;
  return 0;
}

/** Runs `sidechannel host ...` or `sidechannel reap PID --data-dir DIR`, and exits. */
export async function runHelper([, role, pid, , dir]: readonly string[]): Promise<never> {
  if (role === "host") Deno.exit(await runHostProcess());
  if (role !== "reap" || !(Number(pid) > 1)) throw new Failure("relaykit starts this by itself");
  await reap(Number(pid), dir);
  Deno.exit(0);
}

function report(answer: LaunchReport): void {
  try {
    let bytes = encode(`${JSON.stringify(answer)}\n`);
    while (bytes.length > 0) bytes = bytes.subarray(Deno.stdout.writeSync(bytes));
  } catch {
    // The launcher has died. A flow's next runner adopts this host.
  }
}

function log(dir: string, message: string): void {
  try {
    const line = `${new Date().toISOString()} ${message}\n`;
    Deno.writeTextFileSync(sessionFile(dir, "host.log"), line, { append: true, mode: 0o600 });
  } catch {
    // The disk is full, which may be the very thing to tell.
  }
}

if (import.meta.main && !import.meta.url.endsWith(".js")) await runHelper(Deno.args);
