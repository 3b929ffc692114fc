import { ConversationText } from "../lib/client/conversation_text.ts";
import type { EventOptions } from "../lib/client/session.ts";
import { Failure } from "../lib/failure.ts";
import { defineCommand, JSON_FLAG, numberFlag, SSH_FLAG } from "./command.ts";
import { note, printJson, write } from "./print.ts";
import { sessionsFor } from "./sessions.ts";

export default defineCommand({
  operands: ["SESSION"],
  details: "Also of an ended session, and of earlier ones of the same name, until 'prune'.\n" +
    "--json gives one event a line, each with its seq and who it is from.",
  flags: {
    last: { help: "Only the last turn" },
    after: { value: "SEQ", help: "Only what comes after this event" },
    follow: { help: "Go on as more happens, until the session ends" },
    ...JSON_FLAG,
    ...SSH_FLAG,
  },
  examples: ["relaykit log work --last", "relaykit log work --json --follow --after 5120"],
  async run(invocation): Promise<number> {
    const { operands: [name], flags } = invocation;
    if (flags.last && flags.after) throw new Failure("choose --last or --after", "usage");
    const after: EventOptions["after"] = flags.last
      ? "last-turn"
      : numberFlag("after", flags.after ?? "0", 0, Number.MAX_SAFE_INTEGER);
    await using sessions = await sessionsFor(invocation);
    const session = await sessions.open(name);
    const { profile, seq } = await session.info();
    if (!profile && seq === 0) {
      throw new Failure(`"${name}" has no turns; 'relaykit screen --scrollback' shows its output`);
    }
    const text = new ConversationText();
    for await (const event of session.events({ after, until: flags.follow ? "end" : "now" })) {
      if (flags.json) printJson(event);
      // What is already logged is shown a turn at a time, so that dropped text can be left out.
      else write(text.add(event, event.seq >= seq));
    }
    write(text.finish());
    if (!flags.json && text.empty) note("No turns yet.");
    return 0;
  },
});
