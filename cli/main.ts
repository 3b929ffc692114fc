/** The executable: finds the command, runs it, and turns any error into one line and a code. */
import "../lib/deno_version.ts";
import { forgetGitHook } from "../lib/environment.ts";
import { Failure, messageOf } from "../lib/failure.ts";
import { didYouMean } from "../lib/suggest.ts";
import { VERSION } from "../lib/version.ts";
import { parseInvocation } from "./command.ts";
import { COMMANDS } from "./commands.ts";
import { FAILURE_CODES, signalCode } from "./exit_codes.ts";
import { commandHelp, overview } from "./help.ts";
import { note, print, warn } from "./print.ts";

/** What other tools call a command. */
const SYNONYMS = new Map([["list", "ls"], ["kill", "stop"], ["start", "new"]]);

function findCommand(args: string[]): string | undefined {
  return [args.slice(0, 2).join(" "), args[0]].find((name) => Object.hasOwn(COMMANDS, name));
}

/** Answers a command line that names no command. */
function withoutCommand(args: string[]): number {
  if (["--version", "-V", "-v"].includes(args[0])) {
    print(`relaykit ${VERSION}`);
    return 0;
  }
  const isGroup = Object.keys(COMMANDS).some((name) => name.startsWith(`${args[0]} `));
  const [group, word] = isGroup ? args : ["", args[0]];
  if (word === undefined) {
    note(overview(group));
    return FAILURE_CODES.usage;
  }
  if (["--help", "-h", "help"].includes(word)) {
    print(overview(group));
    return 0;
  }
  if (word.startsWith("-")) throw new Failure(`the command comes before ${word}`, "usage");
  const typed = `${group} ${word}`.trim();
  const names = Object.keys(COMMANDS).filter((name) => COMMANDS[name].summary);
  const meant = names.find((name) => name.endsWith(` ${word}`)) ?? SYNONYMS.get(word) ?? typed;
  throw new Failure(`unknown command "${typed}"${didYouMean(meant, names)}`, "usage");
}

async function main(args: string[]): Promise<number> {
  if (args[0] === "help" && args.length > 1) args = [...args.slice(1), "--help"];
  const name = findCommand(args);
  try {
    if (!name) return withoutCommand(args);
    const command = (await COMMANDS[name].load()).default;
    const invocation = parseInvocation(command, args.slice(name.split(" ").length));
    if (invocation !== "help") return await command.run(invocation);
    print(commandHelp(name, command));
    return 0;
  } catch (error) {
    if (error instanceof Deno.errors.BrokenPipe) return signalCode("SIGPIPE");
    const kind = error instanceof Failure ? error.kind : "failed";
    const help = ["relaykit", name, "--help"].filter(Boolean).join(" ");
    warn(
      kind === "usage"
        ? `${messageOf(error)}; see '${help}'`.replace("?; see", "? See")
        : messageOf(error),
    );
    return FAILURE_CODES[kind];
  }
}

forgetGitHook();
// A pending read of stdin would keep the process alive, so the exit is explicit.
Deno.exit(await main(Deno.args));
