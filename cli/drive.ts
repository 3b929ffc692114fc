/** Drives a session by name from this terminal, as `attach --mode drive` does. */
import type { Whereabouts } from "../lib/client/command_line.ts";
import attach from "./attach.ts";
import { type Invocation, parseInvocation } from "./command.ts";

export async function drive(name: string, { ssh, dataDir }: Whereabouts): Promise<number> {
  const args = ["--mode=drive", ssh && `--ssh=${ssh}`, dataDir && `--data-dir=${dataDir}`, name];
  return await attach.run(
    parseInvocation(attach, args.filter((arg) => !!arg) as string[]) as Invocation,
  );
}
