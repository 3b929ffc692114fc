import type { Sessions } from "../lib/client/session.ts";
import { Failure, messageOf } from "../lib/failure.ts";
import type { Outcome } from "../lib/protocol/outcome.ts";
import { describeEnding } from "../lib/protocol/session_info.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { note, printJson, warn } from "./print.ts";
import { sessionsFor } from "./sessions.ts";

export default defineCommand({
  operands: ["[SESSION...]"],
  details: "Processes get SIGHUP and SIGTERM, and SIGKILL after 2 s. Returns when they are gone.",
  flags: {
    all: { help: "Every session that has not ended, but no flow's step" },
    ...JSON_FLAG,
    ...SSH_FLAG,
  },
  examples: ["relaykit stop api docs", "relaykit stop --all"],
  async run(invocation): Promise<number> {
    const { operands, flags: { all, json } } = invocation;
    if (all === operands.length > 0) throw new Failure("give SESSION or --all", "usage");
    await using sessions = await sessionsFor(invocation);
    if (operands.length === 1) {
      const stopped = await stop(sessions, operands[0], json);
      if (json) printJson(stopped);
      return 0;
    }
    const names = !all ? [...new Set(operands)] : (await sessions.list())
      .filter((row) => (row.state === "running" || row.state === "interrupted") && !row.step)
      .map((row) => row.name);
    // The session that this command runs in would end it before the others had their turn.
    const own = names.filter((each) => each === Deno.env.get("RELAYKIT_SESSION"));
    const stopped = [];
    for (const group of [names.filter((each) => !own.includes(each)), own]) {
      const attempts = group.map((each) =>
        stop(sessions, each, json).catch((error) => warn(`${each}: ${messageOf(error)}`))
      );
      stopped.push(...(await Promise.all(attempts)).filter(Boolean));
    }
    if (json) printJson(stopped);
    return stopped.length === names.length ? 0 : 1;
  },
});

async function stop(
  sessions: Sessions,
  name: string,
  quietly: boolean,
): Promise<{ name: string } & Outcome> {
  const outcome = await (await sessions.open(name)).stop();
  if (!quietly) note(`${name} ${describeEnding(outcome)}`);
  return { name, ...outcome };
}
