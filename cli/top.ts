import type { Whereabouts } from "../lib/client/command_line.ts";
import { LocalSessions } from "../lib/client/local/local_sessions.ts";
import { Failure } from "../lib/failure.ts";
import { selfCommand } from "../lib/self.ts";
import { EndingSignals } from "../lib/signals.ts";
import { Machine } from "../lib/top/machine.ts";
import { Top } from "../lib/top/top.ts";
import { onAbort } from "../lib/wait.ts";
import { defineCommand } from "./command.ts";
import { note } from "./print.ts";

const from = { kind: "person" } as const;

export default defineCommand({
  details:
    "Shows every session, with the screen of the selected one. Enter drives it, a answers,\n" +
    "p prompts, c cancels, d shows a diff, s opens a shell, u undoes, f forks, l lands,\n" +
    "n starts an agent, x stops one, and ? lists the keys.",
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
        const { connectOverSsh } = await import("../lib/client/ssh/ssh_sessions.ts");
        return await connectOverSsh({ host, from, mayPrompt: false, signal });
      })
    );
    using signals = new EndingSignals();
    const { signal } = signals;
    let driving: Promise<string | undefined> | undefined;
    await new Top({
      machines: [here, ...others],
      handOver: (args, where) => driving = handOver(args, where, signal),
      signal,
    }).run();
    // After a signal, the other command has the terminal to restore.
    await driving?.catch(() => {});
    return signals.exitCode ?? 0;
  },
});

/** Runs `attach`, `exec` or `land` as a process of its own. Gives its last words, if they are news. */
async function handOver(
  args: readonly string[],
  { ssh, dataDir }: Whereabouts,
  signal: AbortSignal,
): Promise<string | undefined> {
  const [program, ...prefix] = selfCommand();
  const where = ssh === undefined ? `--data-dir=${dataDir}` : `--ssh=${ssh}`;
  const [command] = args;
  const ran = await new Deno.Command(program, {
    args: [...prefix, ...args, where],
    stdin: "inherit",
    stdout: command === "land" ? "piped" : "inherit",
    stderr: command === "attach" ? "piped" : "inherit",
    signal,
  }).output();
  const linesOf = (bytes: Uint8Array): string[] =>
    new TextDecoder().decode(bytes).trim().split("\n");
  if (command === "attach") return ran.success ? undefined : linesOf(ran.stderr).at(-1);
  if (!ran.success && !signal.aborted) {
    // What went wrong is on the screen, which `top` is about to cover.
    note("Press Enter to go back to top.");
    const over = Promise.withResolvers<unknown>();
    using _signalled = onAbort(signal, () => over.resolve(undefined));
    await Promise.race([Deno.stdin.read(new Uint8Array(4096)), over.promise]);
  }
  return command === "land" && ran.success ? linesOf(ran.stdout).join("; ") : undefined;
}
