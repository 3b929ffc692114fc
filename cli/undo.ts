import { shellQuote } from "../lib/terminal/printable.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { print, printJson, table, warn } from "./print.ts";
import { sessionsFor } from "./sessions.ts";
import { turnFlag } from "./turn_flag.ts";

export default defineCommand({
  operands: ["SESSION"],
  details:
    "It changes only files: no commit, and nothing that is staged. Later turns' work and your own\n" +
    "edits stay. If they conflict, nothing changes. The agent is told with its next prompt.",
  flags: {
    turn: { value: "N", help: "Its Nth turn, from 1. By default the last that changed files" },
    redo: { help: "Take an undo back" },
    force: { help: "Go on although edits of yours may count as the turn's, as after a crash" },
    ...JSON_FLAG,
    ...SSH_FLAG,
  },
  examples: ["relaykit undo work", "relaykit undo work --turn 2", "relaykit undo work --redo"],
  async run(invocation): Promise<number> {
    const { operands: [name], flags } = invocation;
    const wanted = { turn: turnFlag(flags.turn), redo: flags.redo, force: flags.force };
    await using sessions = await sessionsFor(invocation);
    const result = await (await sessions.open(name)).undo(wanted);
    const { turn, redo, files, already, notes } = result;
    if (flags.json) printJson(result);
    else if (already) print(`Turn ${turn} is ${redo ? "redone" : "undone"} already.`);
    else {
      const did = `${redo ? "Redid" : "Undid"} turn ${turn}`;
      const rows = files.map(({ change, path }) => [`  ${change}`, path]);
      print(rows.length > 0 ? `${did}:\n${table(rows)}` : `${did}; its files were so already.`);
      const where = flags.ssh ? ` --ssh ${shellQuote(flags.ssh)}` : "";
      if (!redo) print(`'relaykit undo ${name} --redo${where}' takes this back.`);
    }
    for (const note of notes) warn(note);
    return 0;
  },
});
