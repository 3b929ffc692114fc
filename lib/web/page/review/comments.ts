/** A reviewer's comments on lines, and the one prompt that they become. */
import type { NumberedLine } from "./patch_files.ts";

/** Of a longer range, the prompt quotes the two ends. */
const QUOTED_LINES = 40, QUOTED_LENGTH = 400;

export interface Comment {
  readonly id: string;
  readonly path: string;
  /** The turn whose diff it was made on. Without one, the numbers are of the files at the time. */
  readonly turn?: number;
  readonly lines: readonly NumberedLine[];
  readonly text: string;
}

/** Whether the comment belongs under `line` of `path`, in whichever diff that is shown. */
export function endsAt({ path, lines }: Comment, file: string, line: NumberedLine): boolean {
  const last = lines.at(-1)!;
  return path === file && last.number === line.number && last.text === line.text;
}

/** Such as `line 4`, `lines 4-9` or `removed line 2`. */
export function describeLines(lines: readonly NumberedLine[]): string {
  const kept = lines.filter(({ kind }) => kind !== "removed");
  const numbers = (kept.length > 0 ? kept : lines).map(({ number }) => number);
  const range = numbers.length === 1
    ? `line ${numbers[0]}`
    : `lines ${numbers[0]}-${numbers.at(-1)}`;
  return kept.length > 0 ? range : `removed ${range}`;
}

export function reviewPrompt(comments: readonly Comment[]): string {
  const items = comments.map(({ path, turn, lines, text }, at) => {
    const quotes = lines.map((line) =>
      `> ${line.text.slice(0, QUOTED_LENGTH).toWellFormed()}${
        line.text.length > QUOTED_LENGTH ? "…" : ""
      }`
    );
    if (quotes.length > QUOTED_LINES) {
      quotes.splice(QUOTED_LINES / 2, quotes.length - QUOTED_LINES, "> …");
    }
    const when = turn === undefined ? "" : ` in the diff of turn ${turn}`;
    const name = path.replace(/\p{Cc}/gu, "?");
    return `${at + 1}. ${name}, ${describeLines(lines)}${when}:\n${
      quotes.join("\n")
    }\n\n${text.trim()}`;
  });
  return ["I have reviewed your changes. Address each of these comments.", ...items].join("\n\n");
}
