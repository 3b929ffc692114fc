import { diffHeading, patchStyle } from "../lib/client/diff_text.ts";
import { Failure } from "../lib/failure.ts";
import { printableLines } from "../lib/terminal/printable.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { print, printJson, write } from "./print.ts";
import { sessionsFor } from "./sessions.ts";

export default defineCommand({
  operands: ["SESSION"],
  details:
    "Includes new files and what the agent's shell commands changed, but no file that Git\n" +
    "ignores. The output is a patch that 'git apply' takes.",
  flags: { turn: { value: "N", help: "Only its Nth turn, from 1" }, ...JSON_FLAG, ...SSH_FLAG },
  examples: ["relaykit diff work", "relaykit diff work --turn 2"],
  async run(invocation): Promise<number> {
    const { operands: [name], flags } = invocation;
    if (flags.turn !== undefined && !/^[1-9]\d*$/.test(flags.turn)) {
      throw new Failure(`--turn takes a number from 1, not "${flags.turn}"`, "usage");
    }
    await using sessions = await sessionsFor(invocation);
    const session = await sessions.open(name);
    const diff = await session.diff(flags.turn === undefined ? undefined : Number(flags.turn));
    if (flags.json) printJson(diff);
    else {
      print(diffHeading(diff).join("\n"));
      if (diff.patch) write(`\n${Deno.stdout.isTerminal() ? forTerminal(diff.patch) : diff.patch}`);
    }
    return 0;
  },
});

/** A file's contents must not steer the terminal. A pipe gets them unchanged. */
function forTerminal(patch: string): string {
  return printableLines(patch).split("\n").map((line) => {
    const style = Deno.noColor ? undefined : patchStyle(line);
    return style ? `\x1b[${style}m${line}\x1b[0m` : line;
  }).join("\n");
}
