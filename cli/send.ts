import { Failure } from "../lib/failure.ts";
import { MAX_MESSAGE_BYTES } from "../lib/protocol/session_info.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { printJson, warn } from "./print.ts";
import { printReply } from "./reply.ts";
import { sessionsFor, whereabouts } from "./sessions.ts";

export default defineCommand({
  operands: ["SESSION", "TEXT"],
  details: "Returns once the message is on disk. It is typed, with Enter, when the program can\n" +
    "take it. With - for TEXT, it is read from stdin.",
  flags: {
    id: { value: "ID", help: "Name the message, so that sending it again does nothing" },
    wait: { help: "Wait for the agent's reply, and print it" },
    ...JSON_FLAG,
    ...SSH_FLAG,
  },
  examples: [
    "relaykit send work 'run the tests'",
    "git diff | relaykit send work - --wait",
  ],
  async run(invocation): Promise<number> {
    const { operands: [name, operand], flags, stdin } = invocation;
    const { id, wait, json } = flags;
    if (flags.ssh) {
      const text = operand === "-" ? await stdinText() : operand;
      return (await import("./over_ssh.ts")).runOverSsh("send", flags, [name, "-"], text);
    }
    await using sessions = await sessionsFor(invocation);
    const session = await sessions.open(name);
    const { profile, state } = await session.info();
    if (wait && !profile) {
      const needs = "a session started with --agent or --prompt-pattern";
      throw new Failure(`--wait needs ${needs}, and "${name}" was not`, "usage");
    }
    const text = operand === "-" ? stdin ?? await stdinText() : operand;
    const turn = await session.prompt(text, { id });
    if (turn.state === "queued" && state === "interrupted") {
      warn(`the host of "${name}" is down; the message waits for its return`);
    }
    if (wait) return await printReply(turn, { where: whereabouts(invocation), name, json });
    if (json) printJson({ id: turn.id, state: turn.state, duplicate: turn.duplicate });
    return 0;
  },
});

/** All of stdin but its last line end. Reading stops once that is too long to be a message. */
async function stdinText(): Promise<string> {
  let text = "";
  for await (const part of Deno.stdin.readable.pipeThrough(new TextDecoderStream())) {
    if ((text += part).length > MAX_MESSAGE_BYTES + 2) break;
  }
  return text.replace(/\r?\n$/, "");
}
