import { messageOf } from "../lib/failure.ts";
import { EMPTY_INBOX, Inbox } from "../lib/store/inbox.ts";
import { type Listed, listSessions } from "../lib/client/listing.ts";
import { shellQuote } from "../lib/terminal/printable.ts";
import type { AgentStatus } from "../lib/protocol/agent_messages.ts";
import { describeEnding, describeInbox } from "../lib/wire/messages.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { note, print, printJson, table, warn } from "./print.ts";

const COMMAND_WIDTH = 60;

export default defineCommand({
  details: "Lists every session, and the flow steps that are running.",
  flags: { ...JSON_FLAG, ...SSH_FLAG },
  examples: ["relaykit ls", "relaykit ls --json"],
  async run({ flags, dataDir }): Promise<number> {
    if (flags.ssh) return (await import("./over_ssh.ts")).runOverSsh("ls", flags, []);
    const sessions = listSessions(dataDir);
    for (const session of sessions) if (session.state === "damaged") warn(session.error);
    if (flags.json) printJson(sessions.map(toJson));
    else if (sessions.length === 0) note("No sessions. 'relaykit sidechannel serve' starts one.");
    else print(table([["NAME", "STATE", "INBOX", "COMMAND"], ...sessions.map(toRow)]));
    return 0;
  },
});

function inboxOf(dir: string): typeof EMPTY_INBOX | undefined {
  try {
    using inbox = Inbox.existing(dir);
    return inbox?.summary() ?? EMPTY_INBOX;
  } catch (error) {
    warn(messageOf(error));
    return undefined;
  }
}

function toJson(session: Listed): unknown {
  if (session.state === "damaged") return session;
  const { record: { agent: profile, ...record }, ...rest } = session;
  return { ...record, profile, ...rest, inbox: inboxOf(session.dir) };
}

function toRow(session: Listed): string[] {
  if (session.state === "damaged") return [session.name, "damaged", "", ""];
  const inbox = inboxOf(session.dir);
  const command = [...session.record.command.map(shellQuote).join(" ")];
  return [
    session.name,
    session.state === "ended"
      ? describeEnding(session.outcome).replace(/^was /, "")
      : session.state === "running" && session.agent
      ? describeAgent(session.agent)
      : session.state,
    inbox ? describeInbox(inbox) || "-" : "damaged",
    command.slice(0, COMMAND_WIDTH).join("") + (command.length > COMMAND_WIDTH ? "…" : ""),
  ];
}

function describeAgent({ state }: AgentStatus): string {
  return state === "attention" ? "needs attention" : state;
}
