import { describeFork } from "../lib/client/summary.ts";
import { readSettings } from "../lib/store/settings.ts";
import { printable } from "../lib/terminal/printable.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { refuseFailedStart } from "./early_end.ts";
import { note, print, printJson, warn } from "./print.ts";
import { sessionsFor, whereabouts } from "./sessions.ts";
import { drives, noteWhereItWorks, showSetup } from "./started.ts";
import { stdinText } from "./stdin.ts";
import { turnFlag } from "./turn_flag.ts";

export default defineCommand({
  operands: ["SESSION", "[NAME]"],
  details:
    "Starts an agent in a new worktree, with the files and the conversation of SESSION. That is\n" +
    "the CLI's own fork where it has one, and otherwise a written account of the turns.",
  flags: {
    turn: { value: "N", help: "As it was after this turn (default: as it is now)" },
    agent: { value: "PROFILE", help: "By default, the same agent" },
    prompt: { value: "TEXT", help: "What it is to do next; - reads it from stdin" },
    detach: { help: "Print its name and return, instead of driving it" },
    ...JSON_FLAG,
    ...SSH_FLAG,
  },
  examples: [
    "relaykit fork login-bug --agent codex --prompt 'Finish this'",
    "relaykit fork login-bug other-way --turn 2 --detach",
  ],
  async run(invocation): Promise<number> {
    const { operands: [source, name], flags } = invocation;
    const turn = turnFlag(flags.turn);
    const prompt = flags.prompt === "-" ? await stdinText() : flags.prompt;
    // Bad settings must not leave behind a session that nobody has seen.
    await readSettings();
    const where = whereabouts(invocation);
    let started;
    {
      await using sessions = await sessionsFor(invocation);
      const forked = await (await sessions.open(source)).fork({
        name,
        turn,
        prompt,
        agent: flags.agent,
      });
      const { session, ...how } = forked;
      [...session.warnings, ...how.notes].forEach(warn);
      await refuseFailedStart(session).catch(async (error) => {
        await sessions.prune({ names: [session.name], force: true });
        throw error;
      });
      note(printable(describeFork(source, forked)));
      if (drives(flags)) await showSetup(session, where);
      started = await session.info();
      if (flags.json) printJson({ ...started, fork: how });
    }
    if (drives(flags)) return await (await import("./drive.ts")).drive(started.name, where);
    if (!flags.json) print(started.name);
    noteWhereItWorks(started, where);
    return 0;
  },
});
