import { PREDICT_MODES } from "../lib/attach/round_trip.ts";
import { LocalRoute, type Route, type Target } from "../lib/attach/route.ts";
import { Failure } from "../lib/failure.ts";
import { printable } from "../lib/terminal/printable.ts";
import { ATTACH_MODES } from "../lib/wire/messages.ts";
import { DEFAULT_RECONNECT_SECONDS, runAttached } from "./attached.ts";
import { defineCommand, numberFlag, SSH_FLAG } from "./command.ts";
import { note } from "./print.ts";
import { fleetOf } from "./switching.ts";

/** Three weeks, which is about the longest that a timer runs. */
const MAX_RECONNECT_SECONDS = 2_000_000;

export default defineCommand({
  operands: ["[SESSION]"],
  details: `SESSION is a name, or RUN/STEP for a flow step.

Modes:
  view         Watch (the default). Ctrl+C detaches
  drive        Type and resize, with a status line
  passthrough  Type and resize, with the whole terminal

Keys, after Ctrl+]:  d detaches, h holds the inbox, ? shows these, Ctrl+] sends itself;
n and p go to the next and the previous session, and a to the next that needs you.`,
  flags: {
    mode: { value: "MODE", choices: ATTACH_MODES, help: "What this terminal may do" },
    "external-pty": { value: "PATH", help: "Attach to the socket at PATH" },
    connection: { value: "FILE", help: "Attach through a session's connection file" },
    "reconnect-timeout": {
      value: "SECONDS",
      help: `How long to wait for a lost host (default: ${DEFAULT_RECONNECT_SECONDS})`,
    },
    ...SSH_FLAG,
    predict: {
      value: "WHEN",
      choices: PREDICT_MODES,
      help: "Show keys ahead of their echo (default: auto, on a slow link)",
    },
  },
  examples: [
    "relaykit attach work --mode drive",
    "relaykit attach work --mode drive --ssh me@server",
    "relaykit attach demo/ask",
    "relaykit attach --external-pty /tmp/work.sock | tee work.log",
  ],
  async run({ operands: [session], flags, dataDir }): Promise<number> {
    const { mode = "view", "external-pty": socket, connection: connectionFile } = flags;
    const targets: Target[] = [
      ...session === undefined ? [] : [{ session, dataDir }],
      ...socket ? [{ socket }] : [],
      ...connectionFile ? [{ connectionFile }] : [],
    ];
    if (targets.length !== 1) {
      throw new Failure("give one of SESSION, --external-pty and --connection", "usage");
    }
    const timeout = flags["reconnect-timeout"];
    const seconds = timeout
      ? numberFlag("reconnect-timeout", timeout, 0, MAX_RECONNECT_SECONDS)
      : undefined;
    const route = flags.ssh
      ? await sshRoute(flags.ssh, targets[0], flags["data-dir"])
      : new LocalRoute(targets[0]);
    const kept = Object.entries({ mode, predict: flags.predict, "reconnect-timeout": timeout })
      .flatMap(([flag, value]) => value === undefined ? [] : `--${flag}=${value}`);
    const where = { ssh: flags.ssh, dataDir: flags.ssh ? flags["data-dir"] : dataDir };
    const fleet = session === undefined ? undefined : fleetOf(session, where, kept);
    return runAttached(route, mode, seconds, flags.predict, fleet);
  },
});

/** Only a data directory that was given is meant for the far side, which has its own default. */
async function sshRoute(host: string, target: Target, dataDir?: string): Promise<Route> {
  const { SshRoute } = await import("../lib/attach/ssh_route.ts");
  const far = "session" in target ? { ...target, dataDir } : target;
  return new SshRoute(host, far, (line) => note(printable(line)));
}
