/** `relaykit acp --cao`. */
import { serveAcp } from "../lib/acp/server.ts";
import { caoAddress } from "../lib/cao/address.ts";
import { Failure } from "../lib/failure.ts";
import { EndingSignals } from "../lib/signals.ts";
import { note } from "./print.ts";

const LOCAL_ONLY = ["join", "prompt-pattern", "stream-screen", "delegate"] as const;

type Flags =
  & Partial<Record<"agent" | "provider" | "model", string>>
  & Partial<Record<typeof LOCAL_ONLY[number], unknown>>;

export async function serveCao(
  url: string,
  flags: Flags,
  command: string[],
  dataDir: string,
): Promise<number> {
  const local = LOCAL_ONLY.find((name) => flags[name]);
  if (local || command.length > 0) {
    const what = local ? `--${local}` : "arguments after --";
    throw new Failure(`a CAO server starts its agents itself, so --cao takes no ${what}`, "usage");
  }
  const { agent: profile, provider, model } = flags;
  const cao = { address: caoAddress(url), profile, provider, model };
  if (Deno.stdin.isTerminal()) note("This command is for an editor to start. Ctrl+D ends it.");
  // The server's sessions do not end with this process, so a signal is taken as a hang-up.
  using signals = new EndingSignals();
  const input = Deno.stdin.readable.pipeThrough(
    new TransformStream({
      start: (stream) => signals.signal.addEventListener("abort", () => stream.terminate()),
    }),
  );
  await serveAcp({ dataDir, command, streamScreen: false, cao }, input, Deno.stdout.writable);
  return signals.exitCode ?? 0;
}
