import type { EventOptions, Session } from "../lib/client/session.ts";
import { Failure } from "../lib/failure.ts";
import { ConversationText } from "../lib/turns/conversation_text.ts";
import { summaryLines } from "../lib/turns/turn_text.ts";
import { defineCommand, JSON_FLAG, numberFlag, SSH_FLAG } from "./command.ts";
import { note, print, printJson, write } from "./print.ts";
import { sessionsFor } from "./sessions.ts";

export default defineCommand({
  operands: ["SESSION"],
  details: "Also of an ended session, and of earlier ones of the same name, until 'prune'.\n" +
    "--json gives one event a line, each with its seq and who it is from; with --turns, one\n" +
    "record a line. For a flow's command or model call, RUN/STEP, it is what that has printed.",
  flags: {
    turns: { help: "Each turn of the present conversation: who asked, what ran, who approved" },
    last: { help: "Only the last turn" },
    after: { value: "SEQ", help: "Only what comes after this event; with --turns, this turn" },
    follow: { help: "Go on as more happens, until the session ends" },
    ...JSON_FLAG,
    ...SSH_FLAG,
  },
  examples: [
    "relaykit log work --last",
    "relaykit log work --turns",
    "relaykit log work --json --follow --after 5120",
  ],
  async run(invocation): Promise<number> {
    const { operands: [name], flags } = invocation;
    if (flags.last && flags.after) throw new Failure("choose --last or --after", "usage");
    if (flags.turns && flags.follow) throw new Failure("choose --turns or --follow", "usage");
    const after = numberFlag("after", flags.after ?? "0", 0, Number.MAX_SAFE_INTEGER);
    await using sessions = await sessionsFor(invocation);
    if (name.includes("/") && !await sessions.find(name)) {
      if (flags.turns || flags.after || flags.ssh) {
        throw new Failure(
          `"${name}" has no session, which --turns, --after and --ssh need`,
          "usage",
        );
      }
      const { printStepOutput } = await import("./flows/step_output.ts");
      const code = await printStepOutput(invocation.dataDir, name, flags);
      if (code !== "agent") return code;
    }
    const session = await sessions.open(name);
    const { profile, seq } = await session.info();
    if (!profile && seq === 0) {
      throw new Failure(`"${name}" has no turns; 'relaykit screen --scrollback' shows its output`);
    }
    const range: EventOptions = {
      after: flags.last ? "last-turn" : after,
      until: flags.follow ? "end" : "now",
    };
    if (flags.turns) {
      const turns = await session.turns(flags.last ? { last: 1 } : { after });
      if (flags.json) turns.forEach(printJson);
      else if (turns.length === 0) note("No turns yet.");
      else print(turns.map((turn) => summaryLines(turn).join("\n")).join("\n\n"));
    } else if (flags.json) {
      for await (const event of session.events(range)) printJson(event);
    } else await printConversation(session, range, seq);
    return 0;
  },
});

/** What is logged up to `seq` is shown a turn at a time, so that dropped text can be left out. */
async function printConversation(
  session: Session,
  range: EventOptions,
  seq: number,
): Promise<void> {
  const text = new ConversationText();
  for await (const event of session.events(range)) {
    if (event.seq > seq) write(text.goLive());
    write(text.add(event));
    if (event.seq === seq) write(text.goLive());
  }
  write(text.finish());
  if (text.empty) note("No turns yet.");
}
