import { commandLine } from "../lib/client/command_line.ts";
import { Failure } from "../lib/failure.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { note, printJson } from "./print.ts";
import { sessionsFor, whereabouts } from "./sessions.ts";

/** Longer than any CLI takes to stop for its interrupt key. */
const STOPPING_MS = 10_000;

export default defineCommand({
  operands: ["SESSION"],
  details: "Returns once the turn has ended. Messages in the inbox still follow; see 'inbox'.",
  flags: { ...JSON_FLAG, ...SSH_FLAG },
  examples: ["relaykit cancel work"],
  async run(invocation): Promise<number> {
    const { operands: [name], flags: { json } } = invocation;
    await using sessions = await sessionsFor(invocation);
    const session = await sessions.open(name);
    const { profile, state, agent } = await session.info();
    if (!profile) {
      throw new Failure(`"${name}" has no turns; 'send --raw' can type Ctrl+C as \\x03`);
    }
    if (state !== "running") throw new Failure(`"${name}" is not running`);
    // A prompt that a person types can overtake the one before it, which is then still open.
    const running = (await session.turns({ last: 2 })).findLast(({ result }) => !result);
    if (!running && agent?.state === "limited") {
      await session.cancel();
      if (json) printJson({ name, turn: null, wait: "cancelled" });
      else note(`${name} no longer waits for its usage limit; see 'relaykit inbox ${name}'`);
      return 0;
    }
    if (!running) {
      if (json) printJson({ name, turn: null });
      else note(`${name} is in no turn`);
      return 0;
    }
    const { id: turn, seq } = running;
    await session.cancel(turn);
    const signal = AbortSignal.timeout(STOPPING_MS);
    for await (const event of session.events({ after: seq, until: "host", signal })) {
      if (event.type !== "end" || event.turn !== turn) continue;
      const how = event.result === "cancelled" ? "was cancelled" : `had ${event.result}`;
      if (json) printJson({ name, turn, result: event.result });
      else note(`the turn of ${name} ${how}`);
      return 0;
    }
    const attach = commandLine(whereabouts(invocation), "attach", name, "--mode", "drive");
    throw new Failure(`the agent has not stopped; see it with '${attach}'`);
  },
});
