import { join } from "node:path";
import { Failure } from "../lib/failure.ts";
import { subdirectories } from "../lib/store/layout.ts";
import { listSessions } from "../lib/client/local/listing.ts";
import { defineCommand, flagsOf } from "./command.ts";
import { COMMANDS } from "./commands.ts";
import { print } from "./print.ts";

/** Each script hands the words so far to `completions words`, and offers files if none come back. */
const SCRIPTS: Readonly<Record<string, string>> = {
  bash: `_relaykit() {
  local IFS=$'\\n'
  COMPREPLY=($("$1" completions words -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _relaykit relaykit`,
  zsh: `#compdef relaykit
_relaykit() {
  local -a found
  found=(\${(f)"$(relaykit completions words -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _relaykit ]]; then _relaykit "$@"; return; fi
(( $+functions[compdef] )) || { autoload -U compinit && compinit -i; }
compdef _relaykit relaykit`,
  fish: `function __relaykit_words
  set -l current (commandline -ct)
  relaykit completions words -- (commandline -opc)[2..] "$current" 2>/dev/null | string match '*'
  or __fish_complete_path "$current"
end
complete -c relaykit -f -a '(__relaykit_words)'`,
};

export default defineCommand({
  operands: ["SHELL"],
  rest: "WORDS...",
  details: "SHELL is bash, zsh or fish. The scripts call 'completions words -- WORDS...'.",
  flags: {},
  examples: [
    "source <(relaykit completions bash)",
    "relaykit completions fish > ~/.config/fish/completions/relaykit.fish",
  ],
  async run({ operands: [shell], rest, dataDir }): Promise<number> {
    if (shell === "words") {
      // bash gives `--mode=d` as three words.
      const [before, current = ""] = [
        rest.slice(0, -1).filter((word) => word !== "="),
        rest.at(-1),
      ];
      const offers = await candidates(before, current, dataDir);
      for (const word of new Set(offers)) if (word.startsWith(current)) print(word);
    } else if (Object.hasOwn(SCRIPTS, shell)) print(SCRIPTS[shell]);
    else throw new Failure(`SHELL is bash, zsh or fish, not "${shell}"`, "usage");
    return 0;
  },
});

async function candidates(before: string[], current: string, dataDir: string): Promise<string[]> {
  const names = Object.keys(COMMANDS).filter((name) => COMMANDS[name].summary)
    .map((name) => name.split(" "));
  const longer = names.filter((name) => before.every((word, i) => name[i] === word))
    .flatMap((name) => name[before.length] ?? []);
  const name = names.findLast((name) => name.every((word, i) => before[i] === word));
  if (!name || before.includes("--")) return longer;

  const command = (await COMMANDS[name.join(" ")].load()).default;
  const flags = flagsOf(command);
  const previous = flags[before.at(-1)!.replace(/^--/, "")];
  if (previous?.value && before.at(-1)!.startsWith("--")) return [...previous.choices ?? []];
  if (current.startsWith("-")) return Object.keys(flags).map((flag) => `--${flag}`);
  if (name[0] === "completions") return Object.keys(SCRIPTS);
  const given = before.slice(name.length)
    .filter((word, i, all) => !word.startsWith("-") && !flags[all[i - 1]?.slice(2)]?.value);
  const operand = command.operands?.[given.length] ??
    command.operands?.find((each) => each.includes("...")) ?? "";
  if (/SESSION|NAME/.test(operand)) return listSessions(dataDir).map(({ name }) => name);
  if (operand.includes("RUN")) return subdirectories(join(dataDir, "runs"));
  return operand.includes("ACTION") ? ["hold", "auto", "flush", "retry", "drop"] : longer;
}
