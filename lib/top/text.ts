/** Fits text into the cells of a terminal. Nothing that passes through here can steer one. */
import stringWidth from "string-width";
import { printable } from "../terminal/printable.ts";

const ASCII = /^[ -~]*$/;
let segmenter: Intl.Segmenter | undefined;

export function widthOf(text: string): number {
  return ASCII.test(text) ? text.length : stringWidth(text);
}

/** `line` in pieces of at most `width` cells. */
function* pieces(line: string, width: number): Generator<string> {
  if (ASCII.test(line)) {
    for (let at = 0; at === 0 || at < line.length; at += width) yield line.slice(at, at + width);
    return;
  }
  let piece = "", used = 0;
  for (const { segment } of (segmenter ??= new Intl.Segmenter()).segment(line)) {
    const cells = widthOf(segment);
    if (used + cells > width && piece !== "") {
      yield piece;
      piece = "";
      used = 0;
    }
    piece += segment;
    used += cells;
  }
  yield piece;
}

/** `text` on one line of exactly `width` cells. A cut is marked. */
export function fit(text: string, width: number): string {
  if (width < 1) return "";
  const [shown, more] = pieces(printable(text), width);
  const [start] = more === undefined ? [] : pieces(shown, Math.max(1, width - 1));
  const kept = start === undefined ? shown : `${widthOf(start) < width ? start : ""}…`;
  return kept + " ".repeat(Math.max(0, width - widthOf(kept)));
}

/** All of `text`, in lines of at most `width` cells. */
export function wrap(text: string, width: number): string[] {
  return text.replaceAll("\t", "    ").split(/\r?\n/)
    .flatMap((line) => [...pieces(printable(line), Math.max(1, width))]);
}
