import { Failure } from "../lib/failure.ts";
import {
  type Diff,
  diffHeading,
  PATCH_STYLES,
  patchLines,
  statLines,
} from "../lib/turns/diff_text.ts";
import { defineCommand, JSON_FLAG, SSH_FLAG } from "./command.ts";
import { page } from "./pager.ts";
import { print, printJson, warn, write } from "./print.ts";
import { sessionsFor } from "./sessions.ts";
import { turnFlag } from "./turn_flag.ts";

export default defineCommand({
  operands: ["SESSION"],
  rest: "PATH...",
  details:
    "Includes new files and what the agent's shell commands changed, but no file that Git\n" +
    "ignores. Each PATH starts at the top of the checkout. On a terminal the output has colours and\n" +
    "goes to Git's pager. Anywhere else it is a patch that 'git apply' takes, binary files included.",
  flags: {
    turn: { value: "N", help: "Only its Nth turn, from 1, or the 'last'" },
    base: { help: "All that differs from the branch that it started from" },
    stat: { help: "Only the files, with their counts of lines" },
    ...JSON_FLAG,
    ...SSH_FLAG,
  },
  examples: [
    "relaykit diff work",
    "relaykit diff work --turn last -- src",
    "relaykit diff work --base --stat",
  ],
  async run(invocation): Promise<number> {
    const { operands: [name], flags, rest: paths } = invocation;
    const turn = turnFlag(flags.turn);
    if (flags.base && turn) throw new Failure("give --turn or --base, and not both", "usage");
    const isRead = Deno.stdout.isTerminal() && !flags.json;
    const form = flags.stat ? "none" : isRead ? "readable" : "exact";
    let diff;
    {
      await using sessions = await sessionsFor(invocation);
      diff = await (await sessions.open(name)).diff({ turn, base: flags.base, paths, form });
    }
    const heading = (flags.stat ? statLines : diffHeading)(diff).join("\n");
    if (flags.json) printJson(diff);
    else if (isRead) await page(`${heading}\n${diff.patch && `\n${coloured(diff)}`}`);
    else {
      print(diff.patch ? `${heading}\n` : heading);
      write(diff.patchBase64 ? Uint8Array.fromBase64(diff.patchBase64) : diff.patch);
    }
    if (!diff.cut || isRead) return 0;
    warn("the patch is too long, and lacks its last files; name fewer paths after --");
    return 1;
  },
});

function coloured({ patch }: Diff): string {
  return patchLines(patch).map(({ text, kind }) => {
    const style = Deno.noColor ? undefined : PATCH_STYLES[kind];
    return style ? `\x1b[${style}m${text}\x1b[0m\n` : `${text}\n`;
  }).join("");
}
