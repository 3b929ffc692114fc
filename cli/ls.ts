import { remedyFor } from "../lib/client/command_line.ts";
import { describeEnding, describeInbox, type Listed } from "../lib/protocol/session_info.ts";
import { shellQuote } from "../lib/terminal/printable.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { note, print, printJson, table, warn } from "./print.ts";
import { sessionsFor, whereabouts } from "./sessions.ts";

const COMMAND_WIDTH = 60;

export default defineCommand({
  details: "Lists every session, and the flow steps that are running.",
  flags: { ...JSON_FLAG, ...SSH_FLAG },
  examples: ["relaykit ls", "relaykit ls --json"],
  async run(invocation): Promise<number> {
    const { flags } = invocation;
    if (flags.ssh) return (await import("./over_ssh.ts")).runOverSsh("ls", flags, []);
    await using sessions = await sessionsFor(invocation);
    const rows = await sessions.list();
    for (const row of rows) {
      const error = row.state === "damaged" ? row.error : row.inboxError;
      if (error) warn(error);
    }
    if (flags.json) printJson(rows);
    else if (rows.length === 0) note("No sessions. 'relaykit sidechannel serve' starts one.");
    else {
      print(table([["NAME", "STATE", "INBOX", "COMMAND"], ...rows.map(toRow)]));
      for (const row of rows) {
        if (row.state !== "running" || !row.obstacle) continue;
        const remedy = remedyFor(whereabouts(invocation), row.name, row.obstacle);
        print(table([[`${row.name}: ${row.obstacle.text} (${remedy})`]]));
      }
    }
    return 0;
  },
});

function toRow(session: Listed): string[] {
  if (session.state === "damaged") return [session.name, "damaged", "", ""];
  const { name, outcome, agent, state, inbox } = session;
  const command = [...session.command.map(shellQuote).join(" ")];
  return [
    name,
    outcome
      ? describeEnding(outcome).replace(/^was /, "")
      : agent?.state.replace("attention", "needs attention") ?? state,
    inbox ? describeInbox(inbox) || "-" : "damaged",
    command.slice(0, COMMAND_WIDTH).join("") + (command.length > COMMAND_WIDTH ? "…" : ""),
  ];
}
