/** Rules for shell commands: `npm test` allows that command, and `git diff *` also any more words. */
import { Failure } from "../failure.ts";
import { commandsIn, NotForRules, type ShellWord } from "./command_line.ts";

interface Pattern {
  readonly words: readonly string[];
  readonly takesMore: boolean;
}

function patternOf(rule: string): Pattern {
  const [words, ...others] = commandsIn(rule);
  if (others.length > 0) throw new NotForRules("it has several commands; give a rule for each");
  const takesMore = words.at(-1)!.value === "*" && !words.at(-1)!.literal;
  const fixed = takesMore ? words.slice(0, -1) : words;
  if (fixed.length === 0) throw new NotForRules("it names no program");
  if (!fixed.every(({ literal }) => literal)) {
    throw new NotForRules("its only wildcard can be a * as the last word");
  }
  return { words: fixed.map(({ value }) => value), takesMore };
}

/** Throws if `rule` could never allow anything. */
export function checkRunRule(rule: string): void {
  try {
    patternOf(rule);
  } catch (error) {
    if (!(error instanceof NotForRules)) throw error;
    throw new Failure(`"${rule}" cannot be a rule for commands: ${error.message}`, "usage");
  }
}

function matches({ words, takesMore }: Pattern, command: readonly ShellWord[]): boolean {
  return (takesMore || command.length === words.length) &&
    words.every((word, index) => command[index]?.literal && command[index].value === word);
}

/** The rule for each command of `line`. Throws `NotForRules` if any has none. */
export function rulesForLine(line: string, rules: readonly string[]): string[] {
  return commandsIn(line).map((command) => {
    const rule = rules.find((each) => matches(patternOf(each), command));
    if (rule !== undefined) return rule;
    throw new NotForRules(`no rule names ${command.map(({ value }) => value).join(" ")}`);
  });
}
