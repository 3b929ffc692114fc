import { hasCode } from "../lib/failure.ts";
import { defineCommand, SSH_FLAG } from "./command.ts";
import { printJson, warn } from "./print.ts";
import { sessionsFor } from "./sessions.ts";

/** As a shell exits for a command that it cannot find. */
const NOT_FOUND = 127;

export default defineCommand({
  operands: ["SESSION"],
  rest: "CMD...",
  details: "Runs CMD, or else $SHELL, with your own environment, and exits with its status.",
  flags: {
    json: { help: "Collect its output, and print that and its status as JSON" },
    ...SSH_FLAG,
  },
  examples: ["relaykit exec api -- npm test", "relaykit exec api"],
  async run(invocation): Promise<number> {
    const { operands: [name], flags: { json }, rest } = invocation;
    await using sessions = await sessionsFor(invocation);
    const session = await sessions.open(name);
    const ending = new AbortController();
    using listeners = new DisposableStack();
    for (const signal of ["SIGINT", "SIGQUIT", "SIGHUP", "SIGTERM"] as const) {
      // A key's signal reaches the command too, and it is for that to decide what it means.
      const isOfKey = Deno.stdin.isTerminal() && (signal === "SIGINT" || signal === "SIGQUIT");
      const listener = (): void => isOfKey ? undefined : ending.abort();
      Deno.addSignalListener(signal, listener);
      listeners.defer(() => Deno.removeSignalListener(signal, listener));
    }
    try {
      const executed = await session.exec(rest, { inherit: !json, signal: ending.signal });
      if (json) printJson(executed);
      return executed.code;
    } catch (error) {
      if (!hasCode(error, "no-such-command")) throw error;
      warn((error as Error).message);
      return NOT_FOUND;
    }
  },
});
