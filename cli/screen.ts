import { Failure } from "../lib/failure.ts";
import { connectSession } from "../lib/session/connect.ts";
import { readLastScreen } from "../lib/session/last_screen.ts";
import { isHostAlive } from "../lib/session/lock.ts";
import { findSession } from "../lib/session/record.ts";
import { pollUntil, within } from "../lib/wait.ts";
import { readFromHost } from "../lib/wire/client.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { printJson, write } from "./print.ts";

/** A host that has not sent the next part of its screen in this time is frozen. */
const ANSWER_MS = 10_000;
/** A host closes its socket a moment before it lets go of its lock. */
const LEAVING_MS = 500;
/** The only sequences in a saved screen: colours, links and the erasing of a row's end. */
// deno-lint-ignore no-control-regex
const STYLES = /\x1b\[[\d;:]*[mK]|\x1b\]8;[^\x1b]*\x1b\\/g;

interface View {
  readonly scrollback: boolean;
  readonly ansi: boolean;
}

export default defineCommand({
  operands: ["SESSION"],
  details: "A session that has ended shows its last screen.",
  flags: {
    scrollback: { help: "Print the history too" },
    ansi: { help: "Keep the colours" },
    ...JSON_FLAG,
    ...SSH_FLAG,
  },
  examples: ["relaykit screen work", "relaykit screen work --scrollback | grep error"],
  async run({ operands: [name], flags, dataDir }): Promise<number> {
    if (flags.ssh) return (await import("./over_ssh.ts")).runOverSsh("screen", flags, [name]);
    const { dir, record } = findSession(dataDir, name);
    const lines = await liveLines(dir, flags).catch(async (error) => {
      if (!await pollUntil(() => !isHostAlive(dir), LEAVING_MS)) throw error;
      return savedLines(dir, record.id, flags);
    });
    if (!lines) throw new Failure(`the host of "${name}" was killed, and its screen with it`);
    while (lines.at(-1) === "") lines.pop();
    if (flags.json) printJson({ lines });
    else write(lines.map((line) => `${line}\n`).join(""));
    return 0;
  },
});

async function liveLines(dir: string, { scrollback, ansi }: View): Promise<string[]> {
  using channel = (await connectSession(dir, { mode: "view" })).channel;
  channel.send({ type: "read", scrollback, ansi });
  let text = "";
  for (let message; (message = await within(ANSWER_MS, readFromHost(channel)));) {
    if (message.type !== "screen") continue;
    text += message.text;
    if (!message.more) return text.split("\n");
  }
  throw new Failure(`the host in ${dir} did not send its screen; try again`);
}

function savedLines(dir: string, id: string, { scrollback, ansi }: View): string[] | undefined {
  const screen = readLastScreen(dir, id);
  const lines = screen?.lines.slice(scrollback ? 0 : -screen.rows);
  return ansi ? lines : lines?.map((line) => line.replace(STYLES, "").trimEnd());
}
