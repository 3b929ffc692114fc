/** The process that `launchHost` starts. Its spec comes on stdin, and its report goes to stdout. */
import { Failure, messageOf } from "../lib/failure.ts";
import { type Host, startHost } from "../lib/host/host.ts";
import { HostSpec } from "../lib/protocol/host_spec.ts";
import { firstLine, type LaunchReport } from "../lib/client/launch.ts";
import { sessionFile } from "../lib/store/layout.ts";
import { onAbort } from "../lib/wait.ts";
import { defineCommand } from "./command.ts";
import { printJson } from "./print.ts";
import { EndingSignals } from "./signals.ts";

/** A child that cannot be restarted would otherwise fill the disk with warnings. */
const MAX_LOGGED_WARNINGS = 1000;

export default defineCommand({
  flags: {},
  examples: [],
  async run(): Promise<number> {
    using signals = new EndingSignals();
    const { line = "", rest } = await firstLine(Deno.stdin.readable);
    const spec = HostSpec.parse(JSON.parse(line));
    const warnings: string[] = [];
    let host: Host;
    try {
      host = await startHost(spec, (message) => {
        if (warnings.length < MAX_LOGGED_WARNINGS && warnings.push(message)) log(spec.dir, message);
      });
    } catch (error) {
      report({ error: messageOf(error), kind: error instanceof Failure ? error.kind : "failed" });
      return 1;
    }
    report({ id: host.id, socket: host.socket, warnings });
    using _interruption = onAbort(signals.signal, host.interrupt);
    if (spec.tethered) rest.read().then(host.stop, host.stop);
    await host.done;
    return 0;
  },
});

function report(answer: LaunchReport): void {
  try {
    printJson(answer);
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
