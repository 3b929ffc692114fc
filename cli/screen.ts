import { readScreen } from "../lib/client/read_screen.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { printJson, write } from "./print.ts";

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
    const lines = await readScreen(name, { ...flags, dataDir });
    if (flags.json) printJson({ lines });
    else write(lines.map((line) => `${line}\n`).join(""));
    return 0;
  },
});
