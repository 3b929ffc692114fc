import { launchHost, withHostSpec } from "../lib/client/starting/launch.ts";
import { Failure } from "../lib/failure.ts";
import type { HostSpec } from "../lib/protocol/host_spec.ts";
import type { StartSpec } from "../lib/protocol/start_spec.ts";
import { printable } from "../lib/terminal/printable.ts";
import { MAX_SIDE, parseSize, type Size } from "../lib/terminal/size.ts";
import { onAbort } from "../lib/wait.ts";
import { AGENT_FLAGS, agentSpecFrom } from "./agent_flags.ts";
import { defineCommand } from "./command.ts";
import { signalCode } from "./exit_codes.ts";
import { note, printJson, warn } from "./print.ts";
import { EndingSignals } from "../lib/signals.ts";

export default defineCommand({
  rest: "CMD...",
  details:
    "CMD is by default the agent's command, or an interrupted session's own, or else $SHELL.\n" +
    "Without --detach or --attach, the host stays in the foreground and exits with CMD's status.",
  flags: {
    name: { value: "NAME", help: "The session's name (default: after CMD or --socket)" },
    socket: { value: "PATH", help: "Listen here, not in the session's directory" },
    size: { value: "COLSxROWS", help: "The size until someone drives (default: 80x24)" },
    record: { value: "FILE", help: "Record the output as an asciicast" },
    ...AGENT_FLAGS,
    detach: { help: "Return once the socket accepts" },
    attach: { help: "Start in the background, and drive it from this terminal" },
    restart: { help: "Start CMD again when it crashes" },
    wake: { value: "TEXT", help: "Send this after a restart that finds no message waiting" },
    "require-key": { help: "Admit only clients that can read the connection file" },
    json: { help: "Also print the session's name, id and socket as JSON" },
  },
  examples: [
    "relaykit sidechannel serve --attach",
    "relaykit sidechannel serve --name work --detach --agent claude",
    "relaykit sidechannel serve --name logs --detach --restart -- tail -F app.log",
  ],
  async run({ flags, rest, dataDir }): Promise<number> {
    if (flags.detach && flags.attach) throw new Failure("choose --detach or --attach", "usage");
    if (flags.name?.includes("/")) throw new Failure("a session's name has no '/'", "usage");
    const agent = agentSpecFrom(flags);
    if (flags.delegate && !agent) throw new Failure("--delegate needs --agent", "usage");
    const spec: StartSpec = {
      name: flags.name,
      socket: flags.socket,
      command: rest,
      agent,
      size: flags.size ? sizeFlag(flags.size) : undefined,
      record: flags.record,
      restart: flags.restart,
      wake: flags.wake,
      requireKey: flags["require-key"],
    };
    const announce: Announce = ({ name, id, socket }) => {
      note(`PTY ${printable(socket)}`);
      if (flags.json) printJson({ name, id, socket });
    };
    return await withHostSpec(dataDir, spec, async (settled) => {
      if (flags.attach) {
        return (await import("./serve_attached.ts")).serveAttached(settled, announce);
      }
      if (!flags.detach) return serveInForeground(settled, announce);
      const host = await launchHost({ ...settled, watchStart: true });
      host.warnings.forEach(warn);
      if (host.hasEnded) {
        // Loading the client takes a third of this command's own time, so only a failure does it.
        const { LocalSessions } = await import("../lib/client/local/local_sessions.ts");
        const { refuseFailedStart } = await import("./early_end.ts");
        await refuseFailedStart(new LocalSessions(dataDir).at(host.name, host.id));
      }
      announce(host);
      return 0;
    });
  },
});

/** Tells the user that a host is listening. */
type Announce = (host: { name: string; id: string; socket: string }) => void;

function sizeFlag(text: string): Size {
  const size = parseSize(text);
  if (size) return size;
  throw new Failure(
    `--size is like 120x40, from 2x1 to ${MAX_SIDE}x${MAX_SIDE}, not "${text}"`,
    "usage",
  );
}

async function serveInForeground(spec: HostSpec, announce: Announce): Promise<number> {
  using signals = new EndingSignals();
  (await import("../lib/terminal/poller.ts")).allowBlocking();
  const host = await (await import("../lib/host/host.ts")).startHost(spec, warn);
  using _interruption = onAbort(signals.signal, host.interrupt);
  announce({ ...host, name: spec.name });
  const outcome = await host.done;
  if (!outcome) return signals.exitCode!;
  if (outcome.reason !== "exited") return 0;
  return outcome.signal ? signalCode(outcome.signal) : outcome.code ?? 1;
}
