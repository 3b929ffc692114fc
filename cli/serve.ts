import { resolve } from "node:path";
import { Failure } from "../lib/failure.ts";
import type { HostSpec } from "../lib/protocol/host_spec.ts";
import { nameFromSocket, sessionDir } from "../lib/store/layout.ts";
import { freshName } from "../lib/client/listing.ts";
import { printable } from "../lib/terminal/printable.ts";
import { MAX_SIDE, parseSize, type Size } from "../lib/terminal/size.ts";
import { onAbort } from "../lib/wait.ts";
import { AGENT_FLAGS, agentSpecFrom } from "./agent_flags.ts";
import { defineCommand } from "./command.ts";
import { signalCode } from "./exit_codes.ts";
import { note, printJson, warn } from "./print.ts";
import { EndingSignals } from "./signals.ts";

export default defineCommand({
  rest: "CMD...",
  details:
    "CMD is by default the agent's command, or else $SHELL. Without --detach or --attach,\n" +
    "the host stays in the foreground and exits with CMD's status.",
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
    const command = rest.length > 0 || agent?.profile ? rest : [Deno.env.get("SHELL") || "/bin/sh"];
    const socket = flags.socket && resolve(flags.socket);
    const name = flags.name ??
      (socket ? await nameFromSocket(socket) : freshName(dataDir, agent?.profile ?? command[0]));
    const spec: HostSpec = {
      ...{ dir: sessionDir(dataDir, name), name, socket, command, agent, cwd: Deno.cwd() },
      size: flags.size ? sizeFlag(flags.size) : undefined,
      record: flags.record && resolve(flags.record),
      restart: flags.restart,
      wake: flags.wake,
      requireKey: flags["require-key"],
    };
    const announce = ({ id, socket }: { id: string; socket: string }): void => {
      note(`PTY ${printable(socket)}`);
      if (flags.json) printJson({ name, id, socket });
    };
    if (flags.attach) return (await import("./serve_attached.ts")).serveAttached(spec, announce);
    if (!flags.detach) return serveInForeground(spec, announce);
    const host = await (await import("../lib/client/launch.ts")).launchHost(spec);
    host.warnings.forEach(warn);
    announce(host);
    return 0;
  },
});

/** Tells the user that a host is listening. */
export type Announce = (host: { id: string; socket: string }) => void;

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
  const host = await (await import("../lib/host/host.ts")).startHost(spec, warn);
  using _interruption = onAbort(signals.signal, host.interrupt);
  announce(host);
  const outcome = await host.done;
  if (!outcome) return signals.exitCode!;
  if (outcome.reason !== "exited") return 0;
  return outcome.signal ? signalCode(outcome.signal) : outcome.code ?? 1;
}
