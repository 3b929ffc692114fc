import { Failure } from "../lib/failure.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG, timeoutFlag } from "./command.ts";
import { printJson, warn } from "./print.ts";
import { printReply } from "./reply.ts";
import { sessionsFor, whereabouts } from "./sessions.ts";
import { stdinText } from "./stdin.ts";

const ESCAPES: Readonly<Record<string, string>> = {
  r: "\r",
  n: "\n",
  t: "\t",
  e: "\x1b",
  "\\": "\\",
};

export default defineCommand({
  operands: ["SESSION", "TEXT"],
  details: "Returns once the message is on disk. It is typed, with Enter, when the program can\n" +
    "take it. With - for TEXT, it is read from stdin.",
  flags: {
    id: { value: "ID", help: "Name the message, so that sending it again does nothing" },
    command: { help: "TEXT is one of the CLI's own commands, such as /compact" },
    wait: { help: "Wait for the agent's reply, and print it" },
    timeout: {
      value: "SECONDS",
      help: "Wait no longer than this, then exit 124; the turn goes on",
    },
    raw: {
      help: "Type TEXT now, as a person's keys, with no Enter. It may hold \\r \\t \\e \\x03",
    },
    ...JSON_FLAG,
    ...SSH_FLAG,
  },
  examples: [
    "relaykit send work 'run the tests'",
    "git diff | relaykit send work - --wait",
    "relaykit send work --command /compact --wait",
    "relaykit send work --raw '\\e'",
  ],
  async run(invocation): Promise<number> {
    const { operands: [name, operand], flags: { id, json, raw, command, ...flags } } = invocation;
    const timeoutSeconds = timeoutFlag(flags.timeout);
    const wait = flags.wait || timeoutSeconds !== undefined;
    if (raw && (wait || command || id !== undefined)) {
      throw new Failure(
        "--raw skips the inbox, so it takes no --wait, --timeout, --command or --id",
        "usage",
      );
    }
    await using sessions = await sessionsFor(invocation);
    const session = await sessions.open(name);
    if (raw) {
      const keys = operand === "-" ? await stdinText("whole") : unescaped(operand);
      await session.type(keys);
      if (json) printJson({ typed: keys.length });
      return 0;
    }

    const { profile, state, agent } = await session.info();
    if (agent?.notice) warn(agent.notice);
    if (wait && !profile) {
      const needs = "a session started with --agent or --prompt-pattern";
      throw new Failure(`--wait needs ${needs}, and "${name}" was not`, "usage");
    }
    const text = operand === "-" ? await stdinText() : operand;
    const turn = await session.prompt(text, { id, command: command || undefined });
    if (!command && profile && profile !== "pattern" && /^\/[\w:-]+(\s|$)/.test(text)) {
      warn("this is sent as text; to run one of the CLI's own commands, add --command");
    }
    if (turn.state === "queued" && state === "interrupted") {
      warn(`the host of "${name}" is down; the message waits for its return`);
    }
    const where = whereabouts(invocation);
    if (wait) return await printReply(turn, { where, name, json, timeoutSeconds });
    if (json) printJson({ id: turn.id, state: turn.state, duplicate: turn.duplicate });
    return 0;
  },
});

/** Control keys are hard to put on a command line. Any other backslash stays as it is. */
function unescaped(text: string): string {
  return text.replace(
    /\\(?:x([0-7][0-9a-fA-F])|([rnte\\]))/g,
    (_, hex, letter) => hex ? String.fromCharCode(parseInt(hex, 16)) : ESCAPES[letter],
  );
}
