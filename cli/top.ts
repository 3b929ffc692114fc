import type { Whereabouts } from "../lib/client/command_line.ts";
import { LocalSessions } from "../lib/client/local_sessions.ts";
import { Failure } from "../lib/failure.ts";
import { selfCommand } from "../lib/self.ts";
import { EndingSignals } from "../lib/signals.ts";
import { Machine } from "../lib/top/machine.ts";
import { Top } from "../lib/top/top.ts";
import { defineCommand } from "./command.ts";

const from = { kind: "person" } as const;

export default defineCommand({
  details:
    "Shows every session, with the screen of the selected one. Enter drives it, a answers,\n" +
    "p prompts, c cancels, d shows a diff, n starts an agent, x stops one, and ? lists the keys.",
  flags: {
    ssh: {
      value: "HOST",
      repeat: true,
      help: "Also show the sessions of HOST; give it for each machine",
    },
  },
  examples: ["relaykit top", "relaykit top --ssh build --ssh me@gpu"],
  async run({ flags, dataDir }): Promise<number> {
    if (!Deno.stdin.isTerminal() || !Deno.stdout.isTerminal()) {
      throw new Failure("top needs a terminal; 'relaykit ls' and 'wait' are for scripts", "usage");
    }
    const here = new Machine({ dataDir }, () => Promise.resolve(new LocalSessions(dataDir, from)));
    const others = [...new Set(flags.ssh)].map((host) =>
      new Machine({ ssh: host }, async (signal) => {
        const { connectOverSsh } = await import("../lib/client/ssh_sessions.ts");
        return await connectOverSsh({ host, from, mayPrompt: false, signal });
      })
    );
    using signals = new EndingSignals();
    const { signal } = signals;
    let driving: Promise<string | undefined> | undefined;
    await new Top({
      machines: [here, ...others],
      drive: (name, where) => driving = drive(name, where, signal),
      signal,
    }).run();
    // After a signal, the attach has the terminal to restore.
    await driving?.catch(() => {});
    return signals.exitCode ?? 0;
  },
});

/** Runs `attach` as a process of its own. Gives its last words, unless it simply detached. */
async function drive(
  name: string,
  { ssh, dataDir }: Whereabouts,
  signal: AbortSignal,
): Promise<string | undefined> {
  const [program, ...prefix] = selfCommand();
  const where = ssh === undefined ? `--data-dir=${dataDir}` : `--ssh=${ssh}`;
  const { success, stderr } = await new Deno.Command(program, {
    args: [...prefix, "attach", "--mode=drive", where, name],
    stdin: "inherit",
    stdout: "inherit",
    signal,
  }).output();
  return success ? undefined : new TextDecoder().decode(stderr).trim().split("\n").at(-1);
}
