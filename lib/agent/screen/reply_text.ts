/** Turns rows of a screen back into the text of a reply. */

/** How much of a prompt's start identifies its echo. */
const HEAD_LENGTH = 24;
/** Frames that share fewer rows of text than this may share them by chance. */
const MIN_OVERLAP = 2;
/** What REPLs show when they want the rest of a statement. */
export const CONTINUATION = /^\s*\.{3}:?\s*$/;

/** `text` without white space, which is what wrapping and tabs change. */
export function squash(text: string): string {
  return text.replace(/\s+/g, "");
}

/** `lines` as one text, without blank lines at either end. */
export function joinLines(lines: readonly string[]): string {
  return lines.join("\n").replace(/^\s*\n/, "").trimEnd();
}

/** How many rows from `at` echo `typed`. Python's REPL breaks a long line with a backslash. */
function echoRows(lines: readonly string[], at: number, typed: string): number {
  for (let text = "", rows = 1; at + rows <= lines.length; rows++) {
    text += squash(lines[at + rows - 1]);
    if (text.endsWith(typed)) return rows;
    if (!text.endsWith("\\")) break;
    text = text.slice(0, -1);
  }
  return 0;
}

/**
 * Takes the echo of each line of `prompt` out of what a line-reading program showed, from the line
 * that starts with `sign`. It is `complete` once the last line has been echoed, or if none is.
 */
export function withoutEchoes(
  lines: readonly string[],
  sign: string,
  prompt: string,
): { output: string[]; complete: boolean } {
  const typed = `${prompt}\n`.split("\n").map(squash);
  let output: string[] = [];
  let next = 0;
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at];
    // The echo of a blank line is a bare continuation prompt, or is not there at all.
    const bare = typed[next] === "" && CONTINUATION.test(line);
    while (!bare && typed[next] === "") next++;
    const rows = bare ? 1 : next < typed.length ? echoRows(lines, at, typed[next]) : 0;
    // A resize in mid-echo makes readline draw its line again, below pieces of the first drawing.
    if (rows > 0 && next === 0 && sign && line.startsWith(sign)) {
      output = output.filter((row) => !squash(sign + prompt).includes(squash(row)));
    }
    if (rows > 0) [next, at] = [next + 1, at + rows - 1];
    else if (at === 0) output.push(line.slice(sign.length));
    else if (line !== sign.trimEnd()) output.push(line);
  }
  return { output, complete: next === 0 || typed.slice(next).join("") === "" };
}

/** Takes out the echo of what a person `typed` ahead, and the turn that the program made of it. */
export function withoutTypeAhead(output: readonly string[], sign: string, typed: string): string[] {
  const theirs = typed.split(/[\r\n]/).filter(Boolean);
  const next = output.findIndex((line) =>
    theirs.length > 0 && line.endsWith(sign + theirs[0].trimEnd())
  );
  const own = next < 0 || !sign ? output : output.slice(0, next);
  return own.flatMap((line) => {
    if (theirs.length === 0 || !line.startsWith(theirs[0].trimEnd())) return [line];
    return line.slice(theirs.shift()!.length) || [];
  });
}

/** The index of the line after the last echo of `prompt`, whose first line matches `echo`. */
export function echoEnd(
  lines: readonly string[],
  prompt: string,
  echo?: RegExp,
): number | undefined {
  const whole = squash(prompt);
  const head = squash(prompt.trim().split("\n", 1)[0]).slice(0, HEAD_LENGTH);
  const starts = (line: string): boolean =>
    (echo?.test(line) ?? true) && (squash(line).includes(head) || /\[Paste/.test(line));
  // With no pattern, a reply that quotes the prompt must not pass for the echo.
  let first = lines.findLastIndex((line) =>
    starts(line) && (echo !== undefined || /^\s*[^\s\p{L}\p{N}]/u.test(line) &&
        squash(line).slice(1).startsWith(head))
  );
  // An echo with no sign before it, as pi's, holds nothing else, and has a reply below it.
  if (first < 0 && !echo) {
    const isBare = (text: string): boolean => text.startsWith(head) && whole.startsWith(text);
    first = lines.slice(0, -1).findLastIndex((line) => isBare(squash(line)));
  }
  if (first < 0) return undefined;
  let end = first + 1;
  let offset = head.length;
  for (let at = end; at < lines.length; at++) {
    const text = squash(lines[at].replace(/^\s*[│┃]/, ""));
    if (text === "") continue;
    const found = whole.indexOf(text, offset);
    if (found < 0) break;
    [offset, end] = [found + text.length, at + 1];
  }
  return end;
}

/**
 * Where the reply to `prompt` starts in `all`, which grew from `before`. It `repeats` if the same
 * echo and reply ended the conversation before, so that they may be an earlier turn's.
 */
export function replyStart(
  before: readonly string[],
  all: readonly string[],
  prompt: string,
  echo?: RegExp,
): { from: number; repeats: boolean } {
  const differs = all.findIndex((line, at) => line !== before[at]);
  const changed = differs < 0 ? all.length : differs;
  const [start, oldStart] = [all, before].map((lines) => echoEnd(lines, prompt, echo));
  if (start === undefined || oldStart === undefined || start > oldStart) {
    return { from: start ?? changed, repeats: false };
  }
  const [reply, oldReply] = [all.slice(start), before.slice(oldStart)].map(joinLines);
  if (reply === oldReply) return { from: start, repeats: true };
  return { from: reply.startsWith(oldReply) ? Math.max(start, changed) : start, repeats: false };
}

/**
 * Brings `joined` up to date with the next `frame` of a scrolling screen. Returns false if they
 * share nothing, so that rows may have gone by unseen; `lastGap` is where that last happened.
 */
export function stitch(joined: string[], frame: readonly string[], lastGap = 0): boolean {
  if (frame.length === 0) return true;
  let best = { at: joined.length, skip: 0, score: 0 };
  // The first rows may be a header that stays while the rest scrolls under it.
  for (let skip = 0; skip < Math.min(3, frame.length); skip++) {
    for (
      let at = Math.max(lastGap, joined.length - 2 * frame.length - 8);
      at < joined.length;
      at++
    ) {
      let score = 0;
      for (let n = 0; at + n < joined.length && joined[at + n] === frame[skip + n]; n++) {
        if (joined[at + n] !== "") score++;
      }
      if (score > best.score) best = { at, skip, score };
    }
  }
  const seen = joined.slice(lastGap).filter((line) => line !== "").length;
  const overlaps = best.score >= Math.min(MIN_OVERLAP, seen);
  if (overlaps) joined.length = best.at;
  joined.push(...frame.slice(overlaps ? best.skip : 0));
  return overlaps;
}

/** Rejoins the lines that a program broke between words to fit `width`. */
export function unwrap(lines: readonly string[], width: number): string[] {
  const joined: string[] = [];
  for (const [at, line] of lines.entries()) {
    const [word] = line.trim().split(" ", 1);
    const previous = lines[at - 1] ?? "";
    const startsItem = /^([-*•●✦│┃]|\d+[.)])$/.test(word);
    const fitted = previous.length + 1 + word.length <= width;
    if (word === "" || previous.trim() === "" || startsItem || fitted) joined.push(line);
    else joined[joined.length - 1] += ` ${line.trim()}`;
  }
  return joined;
}
