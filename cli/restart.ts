import { Failure, messageOf } from "../lib/failure.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { refuseFailedStart } from "./early_end.ts";
import { note, print, printJson, warn } from "./print.ts";
import { sessionsFor } from "./sessions.ts";

export default defineCommand({
  operands: ["[SESSION...]"],
  details: "Each gets its stored directory, program, arguments, account, conversation and mode,\n" +
    "and the rest of this command's environment. One that is running is left alone.",
  flags: {
    all: { help: "Every session that was interrupted, as by a reboot" },
    ...JSON_FLAG,
    ...SSH_FLAG,
  },
  examples: ["relaykit restart --all", "relaykit restart work"],
  async run(invocation): Promise<number> {
    const { operands, flags } = invocation;
    if (flags.all === operands.length > 0) throw new Failure("give SESSION or --all", "usage");
    await using sessions = await sessionsFor(invocation);
    const names = flags.all
      ? (await sessions.list()).filter(({ state }) => state === "interrupted").map(({ name }) =>
        name
      )
      : [...new Set(operands)];
    const restarted = [], failed = [];
    for (const name of names) {
      try {
        const session = await sessions.restart(name);
        session.warnings.forEach(warn);
        await refuseFailedStart(session);
        restarted.push(name);
        if (!flags.json) print(`restarted ${name}`);
      } catch (error) {
        failed.push({ name, error: messageOf(error) });
        warn(names.length > 1 ? `${name}: ${messageOf(error)}` : messageOf(error));
      }
    }
    if (flags.json) printJson({ restarted, failed });
    else if (names.length === 0) note("No session was interrupted.");
    return failed.length > 0 ? 1 : 0;
  },
});
