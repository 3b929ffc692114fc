/** `serve --attach`: a host in the background, driven from this terminal. */
import { LocalRoute } from "../lib/attach/route.ts";
import { readSettings } from "../lib/store/settings.ts";
import { windowOf } from "../lib/attach/terminal_display.ts";
import { describeOwnTerminal } from "../lib/attach/terminal_probe.ts";
import type { HostSpec } from "../lib/protocol/host_spec.ts";
import { readLastScreen } from "../lib/store/last_screen.ts";
import { type LaunchedHost, launchHost } from "../lib/client/starting/launch.ts";
import { dataDirOf, sessionFile } from "../lib/store/layout.ts";
import { hostHasLeft } from "../lib/store/lock.ts";
import { readOutcome } from "../lib/store/outcome.ts";
import { terminalSize } from "../lib/terminal/own_terminal.ts";
import { describeEnding } from "../lib/wire/messages.ts";
import { runAttached } from "./attached.ts";
import { attachCode } from "./exit_codes.ts";
import { print, warn } from "./print.ts";
import { fleetOf } from "./switching.ts";

export async function serveAttached(
  spec: HostSpec,
  announce: (host: LaunchedHost) => void,
): Promise<number> {
  const { dir, name } = spec;
  // Bad settings must not leave behind a session that nobody has seen.
  await readSettings();
  const own = Deno.stdout.isTerminal() ? windowOf(terminalSize(), "drive", true).wants : undefined;
  const host = await launchHost({
    ...spec,
    size: spec.size ?? own,
    terminal: describeOwnTerminal(),
  });
  host.warnings.forEach(warn);
  announce(host);
  try {
    const fleet = fleetOf(name, { dataDir: dataDirOf(dir, name) }, ["--mode=drive"]);
    const connectionFile = sessionFile(dir, "connection.json");
    return await runAttached(
      new LocalRoute({ connectionFile }),
      "drive",
      undefined,
      undefined,
      fleet,
    );
  } catch (error) {
    // A quick program is over before anyone can attach.
    const ending = await hostHasLeft(dir) &&
      readOutcome(dir, host.id);
    if (!ending) throw error;
    const output = readLastScreen(dir, host.id)?.lines.join("\n").trimEnd();
    if (output) print(output);
    warn(`"${name}" ${describeEnding(ending)}`);
    return attachCode({ reason: "ended", ending });
  }
}
