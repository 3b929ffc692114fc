// deno-lint-ignore-file no-control-regex
/**
 * The questions that a program can ask its terminal. The host alone answers them, so the answer is
 * the same with no client, one or many, and clients keep them from their own terminals.
 */
import { VERSION } from "../version.ts";
import type { Modes } from "./modes.ts";
import type { Size } from "./size.ts";

/** The final bytes of the CSI sequences that may be queries. */
export const QUERY_FINALS = "cnpqtuxS";

const QUERY = new RegExp(
  "^\\x1b(?:" + [
    /\[[=>]?0?c$/, // device attributes
    /\[\??[\d;]+n$/, // status, cursor position, colour scheme
    /\[\??\d+\$p$/, // a mode's state
    /\[>0?q$/, // name and version
    /\[\?u$/, // keyboard flags
    /\[(?:1[1345689]|2[01])(?:;\d+)?t$/, // window and cell sizes, titles
    /\[[01]?x$/, // line parameters
    /\[\?[\d;]+S$/, // graphics limits
    /Z$/, // identify
    /\](?:4|5|1\d|52);(?:[^;]*;)*\?/, // colours, clipboard
    /\]99;[^;]*p=\?/, // notification support
    /\]1337;(?:Capabilities|ReportCellSize|ReportVariable)/,
    /P\d*[$+]q/, // settings, terminfo
    /_G[^;]*a=q/, // image support
  ].map(({ source }) => source).join("|") + ")",
);

/** No real terminal is behind the host, so it reports a common cell size and a dark theme. */
const CELL = { width: 8, height: 16 };
const BASIC_COLOURS = ("000000 cd0000 00cd00 cdcd00 0000ee cd00cd 00cdcd e5e5e5 " +
  "7f7f7f ff0000 00ff00 ffff00 5c5cff ff00ff 00ffff ffffff").split(" ");

export function isQuery(sequence: string): boolean {
  return QUERY.test(sequence);
}

/** What the answers depend on. */
export interface QueryContext {
  readonly size: Size;
  readonly modes: Modes;
  /** Whether to report dark text on a light background. */
  readonly light: boolean;
}

/** Answers a query that the emulator does not. Empty for features that relaykit does not offer. */
export function answerQuery(query: string, { size, modes, light }: QueryContext): string {
  const colours = /^\x1b\](4|1[012]);([^\x07\x1b]*)(.*)$/s.exec(query);
  if (colours) return answerColours(+colours[1], colours[2].split(";"), colours[3], modes, light);
  if (query.startsWith("\x1bP+q")) return "\x1bP0+r\x1b\\";
  switch (query.slice(1)) {
    case "[?u":
      return `\x1b[?${modes.keyboard.at(-1) ?? 0}u`;
    case "[>q":
    case "[>0q":
      return `\x1bP>|relaykit ${VERSION}\x1b\\`;
    case "[?996n":
      return `\x1b[?997;${light ? 2 : 1}n`;
    case "[14t":
      return `\x1b[4;${size.rows * CELL.height};${size.cols * CELL.width}t`;
    case "[16t":
      return `\x1b[6;${CELL.height};${CELL.width}t`;
    case "[18t":
      return `\x1b[8;${size.rows};${size.cols}t`;
    default:
      return "";
  }
}

function answerColours(
  code: number,
  words: string[],
  terminator: string,
  modes: Modes,
  light: boolean,
): string {
  return words.map((word, i) => {
    const index = code === 4 ? Number(words[i - 1]) : (code + i === 11) === light ? 15 : 0;
    if (word !== "?" || !Number.isInteger(index) || index < 0 || index > 255) return "";
    const slot = code === 4 ? `4;${index}` : `${code + i}`;
    return `\x1b]${slot};${modes.colour(slot) ?? paletteColour(index)}${terminator || "\x07"}`;
  }).join("");
}

/** xterm's palette: 16 basic colours, a cube of 6 x 6 x 6, and 24 greys. */
function paletteColour(index: number): string {
  const level = (step: number): number => step % 6 < 1 ? 0 : 55 + 40 * Math.floor(step % 6);
  const channels = index < 16
    ? Uint8Array.fromHex(BASIC_COLOURS[index])
    : index < 232
    ? Uint8Array.from([36, 6, 1], (unit) => level((index - 16) / unit))
    : new Uint8Array(3).fill(8 + 10 * (index - 232));
  return `rgb:${channels.toHex().replace(/../g, "$&$&/").slice(0, -1)}`;
}
