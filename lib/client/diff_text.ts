/** A diff as lines for a person. What comes before the patch is a comment to `git apply`. */
import { describeActor } from "../protocol/events.ts";
import { printable, printableLines } from "../terminal/printable.ts";
import { timeOf } from "../turns/turn_text.ts";
import type { Diff, TurnSummary } from "./session.ts";

/** Who did what in each turn, and the notes. Nothing in it can steer a terminal or pass for a patch. */
export function diffHeading({ turns, files, notes }: Diff): string[] {
  const count = files.length === 1 ? "1 file" : `${files.length || "No"} files`;
  return [
    ...turns.flatMap(turnLines),
    ...notes.map((note) => `Note: ${printable(note)}`),
    `${count} changed`,
  ];
}

function turnLines(
  { number, at, from, result, prompt, commands, answers, typed }: TurnSummary,
): string[] {
  const indented = (mark: string, text: string): string[] =>
    printableLines(text).split("\n").map((line, index) => `  ${index === 0 ? mark : "|"} ${line}`);
  const who = `prompted by ${describeActor(from)}`;
  return [
    printable(`Turn ${number}, ${timeOf(at)}, ${who}, ${result ?? "in progress"}`),
    ...indented(">", prompt),
    ...commands.flatMap((command) => indented("$", command)),
    ...answers.flatMap(({ question, choice, from }) => {
      const how = choice === undefined ? "answered at the terminal" : `"${choice}"`;
      return indented("?", `${question} ${how}, by ${describeActor(from)}`);
    }),
    ...typed ? ["  A person typed during this turn."] : [],
    "",
  ];
}

/** The SGR parameter for a line of a patch, if it has a colour. */
export function patchStyle(line: string): string | undefined {
  if (/^(diff --git |--- |\+\+\+ )/.test(line)) return "1";
  return { "+": "32", "-": "31", "@": "36" }[line[0]];
}
