/** Reads the user's arguments for a CLI, and leaves out those that a restart must not repeat. */
import type { Profile } from "../profiles/profile.ts";

type Grammar = Profile["arguments"];

/** An option with its values, or the words that belong to no option. */
interface Group {
  readonly option?: string;
  readonly words: string[];
}

function groupsOf(args: readonly string[], { switches, lists }: Grammar): Group[] {
  const groups: Group[] = [];
  let valuesLeft = 0;
  for (const [at, word] of args.entries()) {
    if (word === "--") return [...groups, { words: args.slice(at) }];
    if (/^--?[^\s=]+(=|$)|^-[a-z]/i.test(word)) {
      const [option] = word.split("=", 1);
      // A short option may have its value attached, as in `-mNAME`.
      const isWhole = option !== word || /^-[^-]./.test(word) || switches.includes(option);
      valuesLeft = isWhole ? 0 : lists.includes(option) ? Infinity : 1;
      groups.push({ option, words: [word] });
    } else if (valuesLeft-- > 0) groups.at(-1)!.words.push(word);
    else groups.push({ words: [word] });
  }
  return groups;
}

/**
 * `args` without the first prompt. When relaykit `resumes` the conversation, they also lose the
 * user's own choice of one.
 */
export function restartArgs(args: readonly string[], grammar: Grammar, resumes: boolean): string[] {
  const groups = groupsOf(args, grammar);
  const { once, conversation } = grammar;
  // Codex chooses a conversation by a subcommand, whose words are no prompt.
  const firstWord = groups.find(({ option }) => !option)?.words[0] ?? "";
  const keepsWords = !grammar.wordsArePrompt || (!resumes && conversation.includes(firstWord));
  const isKept = ({ option }: Group): boolean =>
    option ? !once.includes(option) && !(resumes && conversation.includes(option)) : keepsWords;
  return groups.filter(isKept).flatMap(({ words }) => words);
}

/** Those of `args` that are one of `options`, with their values. */
export function onlyOptions(
  args: readonly string[],
  grammar: Grammar,
  options: readonly string[],
): string[] {
  return groupsOf(args, grammar).filter((group) => isOneOf(group, options))
    .flatMap(({ words }) => words);
}

/** `args` without `options` and their values. */
export function withoutOptions(
  args: readonly string[],
  grammar: Grammar,
  options: readonly string[],
): string[] {
  return groupsOf(args, grammar).filter((group) => !isOneOf(group, options))
    .flatMap(({ words }) => words);
}

/** The directory in which `args` tell the CLI to work, as they give it. */
export function directoryIn(args: readonly string[], grammar: Grammar): string | undefined {
  const group = groupsOf(args, grammar).findLast((group) => namesDirectory(group, grammar));
  if (!group) return undefined;
  const [first, value] = group.words;
  return group.option ? value ?? first.replace(/^(--[^=]+|-.)=?/, "") : first;
}

/** `args` without those that choose a directory or make a worktree. */
export function withoutDirectory(args: readonly string[], grammar: Grammar): string[] {
  return groupsOf(args, grammar)
    .filter((group) => !namesDirectory(group, grammar) && !isOneOf(group, grammar.worktree))
    .flatMap(({ words }) => words);
}

function namesDirectory(group: Group, { directory, wordIsDirectory }: Grammar): boolean {
  return group.option ? isOneOf(group, directory) : wordIsDirectory;
}

function isOneOf({ option }: Group, options: readonly string[]): boolean {
  if (option === undefined) return false;
  return options.includes(option.startsWith("--") ? option : option.slice(0, 2));
}
