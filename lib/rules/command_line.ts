/** Reads a shell's command line, as far as it is simple enough for a rule to vouch for. */
import {
  type Command,
  parse,
  type Redirection,
  type SyntaxNode,
  type Word,
} from "../deps/unbash.ts";

/** A longer line is a script, and a person should read it. */
const MAX_LENGTH = 16 << 10;
/** Shells differ over these, and a terminal hides some of them. Tabs and line feeds are fine. */
const ODD_CHARACTER = /[^\P{C}\t\n]|[^\S \t\n]/u;
/** All that may stand between the words of a list or a pipeline. A comment is not among it. */
const BETWEEN_WORDS = /^[ \t\n;&|]*$/;

/** Why a rule cannot allow something, as a clause such as "it has a substitution". */
export class NotForRules extends Error {}

/** One word of a command. Unless it is `literal`, the shell may make other words of it. */
export interface ShellWord {
  readonly value: string;
  readonly literal: boolean;
}

/** The words of each command of a list or pipeline. Throws if `line` holds anything else. */
export function commandsIn(line: string): ShellWord[][] {
  const commands = simpleCommands(line);
  for (const { redirects } of commands) redirects.forEach(checkRedirection);
  let end = 0;
  for (const piece of commands.flatMap(({ name, suffix }) => [name!, ...suffix])) {
    if (!BETWEEN_WORDS.test(line.slice(end, piece.pos))) throw notUnderstood();
    end = piece.end;
  }
  if (!BETWEEN_WORDS.test(line.slice(end))) throw notUnderstood();
  return commands.map(({ name, args }) => {
    return [name!, ...args].map((word) => {
      if (word.type !== "Word") throw new NotForRules("it has an assignment");
      return { value: word.value, literal: isLiteral(word) };
    });
  });
}

/** Whether `line` only feeds `program` a here-document, in which the shell expands nothing. */
export function onlyFeeds(line: string, program: string): boolean {
  const { commands: [statement, ...others], errors } = parse(line);
  const command = statement?.command;
  if (errors?.length || others.length > 0 || statement?.background) return false;
  if (command?.type !== "Command" || command.name?.text !== program) return false;
  const [document, ...rest] = [...command.prefix, ...command.suffix];
  return rest.length === 0 && document?.type === "HereDoc" && document.delimiter?.quoted === true;
}

function notUnderstood(): NotForRules {
  return new NotForRules("it is more than a list or a pipeline of plain commands");
}

function simpleCommands(line: string): Command[] {
  if (line.length > MAX_LENGTH) throw new NotForRules(`it is over ${MAX_LENGTH >> 10} KiB`);
  if (ODD_CHARACTER.test(line)) throw new NotForRules("it has an invisible character");
  // A shell joins such lines before it reads them, which can make a `$(` of two harmless halves.
  if (line.includes("\\\n")) throw new NotForRules("it has a continued line");
  const { commands, errors } = parse(line);
  if (errors?.length || commands.length === 0) throw notUnderstood();
  return commands.flatMap(commandsUnder);
}

function commandsUnder(node: SyntaxNode): Command[] {
  if (node.type === "Statement" && !node.background) return commandsUnder(node.command);
  if (node.type === "AndOr" || (node.type === "Pipeline" && node.prefixes.length === 0)) {
    return node.commands.flatMap(commandsUnder);
  }
  if (node.type !== "Command") throw notUnderstood();
  if (node.prefix.some(({ type }) => type === "Assignment")) {
    throw new NotForRules("it has an assignment");
  }
  if (!node.name || node.prefix.length > 0) throw notUnderstood();
  return [node];
}

/** Output may be joined, as by `2>&1`, or thrown away. */
function checkRedirection(redirection: Redirection): void {
  if (
    redirection.type === "Redirect" && redirection.descriptor?.type !== "FileDescriptorVariable"
  ) {
    const { operator, target } = redirection;
    if (operator === ">&" && /^[12]$/.test(target?.text ?? "")) return;
    if (operator === ">" && target?.text === "/dev/null") return;
  }
  throw new NotForRules("it has a redirection");
}

/** Throws if the shell would substitute anything in `word`. */
function isLiteral(word: Word): boolean {
  const parts = (word.parts ?? [{ type: "Literal", text: word.text }])
    .flatMap((part): { type: string; text: string }[] =>
      part.type === "DoubleQuoted" ? [...part.parts] : [part]
    );
  for (const { type, text } of parts) {
    if (type === "SingleQuoted") continue;
    // The parser's word for it is not enough: shells know more kinds of `$` than Bash does.
    const isPlain = ["Literal", "Glob", "BraceExpansion"].includes(type) && !/[$`]/.test(text);
    if (!isPlain) throw new NotForRules("it has a substitution");
  }
  const isPattern = parts.some(({ type }) => type === "Glob" || type === "BraceExpansion");
  return !isPattern && !/^[~=]/.test(word.text);
}
